// A grid that draws only the cells in sight. It is one stop for Tab: arrows move within it,
// Enter opens, Space selects, and Shift extends the selection.

import { count } from "../core/format.js";
import { keyName } from "../core/keys.js";
import { openOver, go, recall, remember } from "../core/router.js";
import { h, useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { Layout, TITLE_HEIGHT } from "./grid-layout.js";

const DRAWN_BEYOND = 200; // pixels above and below the window
const TOOLBAR_HEIGHT = 56;
const CALM_AFTER_MS = 120; // No picture is asked for while the scroll bar is being dragged.

/**
 * @template T
 * @typedef {{title?: string, note?: string, items: T[], isApart?: boolean}} Section
 * "Select all" leaves out a section that is apart.
 */

/** The grid's width, which of its heights the window shows, and whether it is rushing past. */
function useSight() {
  const element = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [sight, setSight] = useState({ width: 0, from: 0, to: 0, isRushing: false });
  useLayoutEffect(() => {
    let [lastScroll, calming] = [scrollY, 0];
    const measure = () => {
      const box = element.current?.getBoundingClientRect();
      const isRushing = Math.abs(scrollY - lastScroll) > innerHeight;
      lastScroll = scrollY;
      clearTimeout(calming);
      if (isRushing) calming = setTimeout(measure, CALM_AFTER_MS);
      if (box) setSight({ width: box.width, from: -box.top, to: innerHeight - box.top, isRushing });
    };
    const done = new AbortController();
    const sizes = new ResizeObserver(() => requestAnimationFrame(measure));
    sizes.observe(document.body);
    for (const change of ["scroll", "resize"])
      addEventListener(change, measure, { signal: done.signal });
    measure();
    return () => (done.abort(), sizes.disconnect());
  }, []);
  return { element, ...sight };
}

/**
 * @param {object} props
 * @param {string} props.label
 * @param {Section<any>[]} props.sections None may be empty.
 * @param {import("./selection.js").Selection<any>} props.selection
 * @param {(item: any, section: Section<any>, number: number) => {href: string, label: string, content: Children}} props.draw
 * @param {number} props.leastSide
 * @param {number} [props.caption] The height under each square.
 * @param {boolean} [props.opensOver] Its links open a screen over the view.
 * @param {number} [props.shown] A cell to move to.
 * @param {{section: number}} [props.jump] A section to bring to the top of the window.
 */
export function Grid({
  label,
  sections,
  selection,
  draw,
  leastSide,
  caption = 0,
  opensOver,
  shown = -1,
  jump,
}) {
  const { element, width, from, to, isRushing } = useSight();
  const layout = useMemo(
    () => new Layout(sections, width, leastSide, caption),
    [sections, width, leastSide, caption],
  );
  const [wanted, setWanted] = useState(recall().cell ?? 0);
  const active = Math.min(wanted, layout.count - 1);
  const anchor = useRef(-1); // where a range that is selected with Shift begins
  const [reveal, setReveal] = useState({ cell: -1, takesFocus: false });
  const returning = useRef(0); // the frame in which a closed screen's cell is brought into sight
  const { items } = selection;

  /** @param {number} cell */
  function activate(cell) {
    setWanted(cell);
    remember({ cell });
  }
  /** @param {number} cell @param {boolean} takesFocus */
  function moveTo(cell, takesFocus) {
    cancelAnimationFrame(returning.current);
    activate(cell);
    setReveal({ cell, takesFocus });
  }
  useLayoutEffect(() => {
    const link = element.current?.querySelector("[data-home]");
    if (reveal.cell < 0 || !(link instanceof HTMLElement)) return;
    if (reveal.takesFocus) link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "nearest" });
  }, [reveal]);
  useLayoutEffect(() => {
    const block = jump && layout.blocks[jump.section];
    if (!block || !element.current) return;
    cancelAnimationFrame(returning.current);
    activate(block.first);
    const { top } = element.current.getBoundingClientRect(); // `from` can be a frame behind
    scrollBy(0, top + block.top - TITLE_HEIGHT - TOOLBAR_HEIGHT);
  }, [jump]);
  // Back and reload return the focus to the cell that had it.
  useLayoutEffect(() => {
    const link = element.current?.querySelector("[data-home]");
    const isUnclaimed = document.activeElement?.matches("body, main");
    if (link instanceof HTMLElement && isUnclaimed && "cell" in recall())
      link.focus({ preventScroll: true });
  }, [width > 0]);
  // Closing a screen goes back in history, to the old scroll position, so this acts then too.
  const lastShown = useRef(-1);
  useLayoutEffect(() => {
    if (shown >= 0) activate(shown);
    else if (lastShown.current >= 0)
      returning.current = requestAnimationFrame(() => moveTo(active, false));
    lastShown.current = shown;
  }, [shown]);

  /** @param {number} cell @param {boolean} isRange */
  function toggle(cell, isRange) {
    const start = isRange && anchor.current >= 0 ? anchor.current : cell;
    selection.set(
      items.slice(Math.min(start, cell), Math.max(start, cell) + 1),
      isRange || !selection.has(items[cell]),
    );
    anchor.current = cell;
    activate(cell);
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: Math.max(active - 1, 0),
      ArrowRight: Math.min(active + 1, layout.count - 1),
      ArrowUp: layout.inNextRow(active, -1),
      ArrowDown: layout.inNextRow(active, 1),
      Home: 0,
      End: layout.count - 1,
    };
    const next = moves[keyName(event)];
    if (next !== undefined) {
      anchor.current = active;
      if (event.shiftKey) toggle(next, true);
      moveTo(next, true);
    } else if (event.key === " " && event.target instanceof HTMLAnchorElement)
      toggle(active, event.shiftKey);
    else return;
    event.preventDefault();
  }

  /** @param {number} cell */
  function drawCell(cell) {
    const number = layout.sectionOf(cell);
    const { href, label, content } = draw(
      items[cell],
      sections[number],
      cell - layout.blocks[number].first + 1,
    );
    const { left, top } = layout.placeOf(cell);
    const checked = selection.has(items[cell]);
    /** Once anything is selected, a click selects. Enter still opens. @param {MouseEvent} event */
    const onClick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (event.detail && (event.shiftKey || selection.chosen.length))
        return toggle(cell, event.shiftKey);
      activate(cell); // Safari does not focus a link that is clicked.
      (opensOver ? openOver : go)(href);
    };
    const style = {
      left: `${left}px`,
      top: `${top}px`,
      width: `${layout.side}px`,
      height: `${layout.cellHeight}px`,
    };
    const stop = cell === active ? { tabIndex: 0, "data-home": "" } : { tabIndex: -1 };
    return h(
      "div",
      { key: selection.keyOf(items[cell]), class: checked ? "cell selected" : "cell", style },
      h(
        "a",
        { href, onClick, onFocus: () => activate(cell), ...stop },
        isRushing && cell !== active ? h("span", { class: "thumbnail absent" }) : content,
        checked && h("span", { class: "unseen" }, "selected"),
      ),
      h("input", {
        type: "checkbox",
        class: "tick",
        tabIndex: -1,
        checked,
        "aria-label": `Select ${label}`,
        onClick: (event) => toggle(cell, event.shiftKey),
      }),
    );
  }

  /** @param {number} number */
  function drawTitle(number) {
    const { title, note, items } = sections[number];
    const checked = selection.chosen.length >= items.length && items.every(selection.has);
    const style = {
      top: `${layout.blocks[number].top - TITLE_HEIGHT}px`,
      height: `${TITLE_HEIGHT}px`,
    };
    const box = h("input", {
      type: "checkbox",
      class: "tick",
      tabIndex: -1,
      checked,
      "aria-label": `Select all: ${title}`,
      onClick: () => selection.set(items, !checked),
    });
    return (
      title &&
      h(
        "div",
        { key: title, class: "section-title", style },
        h("h2", {}, title),
        h("span", { class: "faint" }, note ?? count(items.length, "photo")),
        box,
      )
    );
  }

  const inSight = width ? layout.between(from - DRAWN_BEYOND, to + DRAWN_BEYOND) : [];
  // The active cell is always drawn, so that it keeps the focus when it is scrolled away.
  const cells = width ? [...new Set([...inSight, active])].sort((a, b) => a - b) : [];
  const titles = [...new Set(inSight.map((cell) => layout.sectionOf(cell)))];
  const kind = selection.chosen.length ? "grid selecting" : "grid";
  return h(
    "div",
    {
      ref: element,
      class: kind,
      role: "group",
      "aria-label": label,
      style: { height: `${layout.height}px` },
      onKeyDown,
    },
    titles.map(drawTitle),
    cells.map(drawCell),
  );
}
