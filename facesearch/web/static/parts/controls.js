// The small pieces that every view is made of.

import { cropUrl } from "../core/api.js";
import { number } from "../core/format.js";
import { attempt } from "../core/notify.js";
import { Fragment, h, useLayoutEffect, useRef, useState } from "../vendor/preact.js";

const ICONS = {
  photos: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 4M15.5 9h.01",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  people:
    "M9 5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7zM3 20c0-6 12-6 12 0M16 5c4 1 4 6 0 7M18 16c2 1 3 2 3 4",
  review: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM8 12l3 3 5-6",
  duplicates: "M8 8h12v12H8zM16 4H4v12",
  library: "M3 6h6l2 2h10v11H3z",
  close: "M6 6l12 12M18 6L6 18",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8h.01",
  filter: "M4 7h16M7 12h10M10 17h4",
  play: "M8 5l11 7-11 7z",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {{name: IconName}} props */
export const Icon = ({ name }) =>
  h(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    h("path", { d: ICONS[name] }),
  );

/**
 * It acts once for a double click, rests until its action ends, and reports what that throws.
 * It is never truly disabled, since it would then lose the focus.
 * @param {object} props
 * @param {() => unknown} props.run
 * @param {string} props.label
 * @param {IconName} [props.icon]
 * @param {"primary" | "danger" | "quiet" | "round"} [props.kind] A round one shows only its icon.
 * @param {string} [props.shortcut]
 * @param {string} [props.title]
 * @param {boolean} [props.disabled]
 * @param {boolean} [props.pressed]
 * @param {boolean} [props.repeats] Every click counts, however quick.
 */
export function Button({ run, label, icon, kind, shortcut, title, disabled, pressed, repeats }) {
  const [busy, setBusy] = useState(false);
  const isRound = kind === "round";
  /** @param {MouseEvent} event */
  const onClick = async (event) => {
    if (disabled || busy || (event.detail > 1 && !repeats)) return;
    setBusy(true);
    await attempt(run);
    setBusy(false);
  };
  return h(
    "button",
    {
      type: "button",
      class: kind,
      title: title ?? (isRound ? label : undefined),
      "aria-label": isRound ? label : undefined,
      "aria-disabled": disabled || busy,
      "aria-pressed": pressed,
      "aria-keyshortcuts": shortcut,
      onClick,
    },
    icon && h(Icon, { name: icon }),
    !isRound && label,
    shortcut && h("kbd", { "aria-hidden": "true" }, shortcut),
  );
}

/**
 * A picture that stops loading when it is scrolled away, and leaves a plain tile if it fails.
 * @param {{src: string, alt?: string, class?: string}} props
 */
export function Picture({ src, alt = "", class: kind = "" }) {
  const image = useRef(/** @type {HTMLImageElement | null} */ (null));
  const [failed, setFailed] = useState("");
  useLayoutEffect(() => {
    const element = image.current;
    return () => element?.removeAttribute("src");
  }, []);
  if (failed === src)
    return h(
      "span",
      { class: `absent ${kind}` },
      h(Icon, { name: "photos" }),
      h("span", { class: "unseen" }, alt),
    );
  return h("img", {
    ref: image,
    src,
    alt,
    class: kind,
    draggable: false,
    onError: () => setFailed(src),
  });
}

/** @param {{face: number | null}} props */
export const Avatar = ({ face }) =>
  face
    ? h(Picture, { src: cropUrl(face), class: "avatar" })
    : h("span", { class: "avatar absent" }, h(Icon, { name: "people" }));

/** A view's heading and its buttons. @param {{title: string, note?: Children, lead?: Children, children?: Children}} props */
export function Header({ title, note, lead, children }) {
  useLayoutEffect(() => void (document.title = `${title} · facesearch`), [title]);
  const words = h(
    "div",
    { class: "words" },
    h("h1", {}, title),
    note && h("p", { class: "faint" }, note),
  );
  return h("header", { class: "heading" }, lead, words, h("div", { class: "row" }, children));
}

/** @param {{label: string, tabs: [label: string, address: string, isCurrent: boolean][]}} props */
export const Tabs = ({ label, tabs }) =>
  h(
    "nav",
    { class: "tabs", "aria-label": label },
    tabs.map(([text, href, isCurrent]) =>
      h("a", { href, "aria-current": isCurrent ? "page" : undefined }, text),
    ),
  );

/** @param {{icon: IconName, title: string, text?: string, children?: Children}} props */
export const Empty = ({ icon, title, text, children }) =>
  h(
    "div",
    { class: "empty" },
    h(Icon, { name: icon }),
    h("h2", {}, title),
    text && h("p", {}, text),
    h("div", { class: "row" }, children),
  );

/** @param {{label?: string, children?: Children}} props */
export const Loading = ({ label = "Loading" }) =>
  h("p", { class: "loading", role: "status" }, h("span", { class: "spinner" }), `${label}…`);

/** @param {{children?: Children}} props */
export const Warning = ({ children }) =>
  h("p", { class: "warning" }, h(Icon, { name: "warning" }), h("span", {}, children));

/**
 * What is drawn from an answer, or else a sign of work, or its error.
 * @template T
 * @param {import("../core/data.js").Loaded<T>} loaded
 * @param {(data: T) => Children} draw
 * @param {string} [label]
 */
export function whenLoaded({ data, error, retry }, draw, label) {
  if (data !== undefined) return draw(data);
  if (!error) return h(Loading, { label });
  return h(
    "div",
    { role: "alert" },
    h(
      Empty,
      { icon: "warning", title: "This cannot be shown", text: error },
      h(Button, { label: "Try again", run: retry }),
    ),
  );
}

const FILES_AT_ONCE = 100;

/** @param {{files: {path: string, reason?: string}[], label: string}} props */
export function FileList({ files, label }) {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  const items = files
    .slice(0, shown)
    .map(({ path, reason }) =>
      h("li", {}, h("span", { class: "path" }, path), reason && h("small", {}, reason)),
    );
  const more = h(Button, {
    label: `Show more (${number(files.length - shown)} left)`,
    run: () => setShown(4 * shown),
  });
  return h(
    Fragment,
    {},
    h("ul", { class: "files", tabIndex: 0, "aria-label": label }, items),
    files.length > shown && more,
  );
}
