// Which items of a list are selected, and the bar of what can be done with them.

import { number } from "../core/format.js";
import { useKeys } from "../core/keys.js";
import { h, useMemo, useState } from "../vendor/preact.js";
import { Button } from "./controls.js";

/**
 * @template T
 * @typedef {object} Selection
 * @property {T[]} items
 * @property {T[]} chosen
 * @property {(item: T) => number} keyOf
 * @property {(item: T) => boolean} has
 * @property {(items: T[], selected: boolean) => void} set
 * @property {() => void} clear
 */

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} keyOf
 * @param {T[]} [known] Items stay selected while they are among these, even if a filter hides them.
 * @returns {Selection<T>}
 */
export function useSelection(items, keyOf, known = items) {
  const [keys, setKeys] = useState(/** @type {Set<number>} */ (new Set()));
  /** @param {T} item */
  const has = (item) => keys.has(keyOf(item));
  const chosen = useMemo(() => (keys.size ? known.filter(has) : []), [known, keys]);
  /** @param {T[]} some @param {boolean} selected */
  function set(some, selected) {
    const next = new Set(keys);
    for (const item of some) selected ? next.add(keyOf(item)) : next.delete(keyOf(item));
    setKeys(next);
  }
  return { items, chosen, keyOf, has, set, clear: () => setKeys(new Set()) };
}

/** An action on the selection, which is cleared unless the user cancels.
 * @template T
 * @param {Selection<T>} selection
 * @param {string} label
 * @param {(chosen: T[]) => Promise<unknown>} act
 */
export const selectionButton = (selection, label, act) =>
  h(Button, {
    key: label,
    label,
    run: async () => (await act(selection.chosen)) && selection.clear(),
  });

/** @param {{selection: Selection<any>, all?: unknown[], children?: Children}} props */
export function SelectionBar({ selection, all = selection.items, children }) {
  const { chosen, clear } = selection;
  const selectAll = () => selection.set(all, true);
  const keys = useKeys({ "Ctrl+a": selectAll, Escape: chosen.length > 0 && clear });
  const bar =
    chosen.length > 0 &&
    h(
      "div",
      { class: "selection-bar", role: "group", "aria-label": "Selection" },
      h("b", { role: "status" }, `${number(chosen.length)} selected`),
      children,
      chosen.length < all.length &&
        h(Button, { label: "Select all", kind: "quiet", run: selectAll }),
      h(Button, { label: "Clear the selection", icon: "close", kind: "round", run: clear }),
    );
  return h("div", { ref: keys }, bar);
}
