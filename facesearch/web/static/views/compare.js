// A close look at one set of copies: side by side, or flipped in place, under one zoom.

import { useData } from "../core/data.js";
import { fileName } from "../core/format.js";
import { useKeys } from "../core/keys.js";
import { closeOver, hereWith, replace } from "../core/router.js";
import { Button, whenLoaded } from "../parts/controls.js";
import { CopyCard, useFates } from "../parts/copy-card.js";
import { Screen } from "../parts/dialog.js";
import { Stage, useZoom, ZoomButtons } from "../parts/zoom.js";
import { h, useState } from "../vendor/preact.js";

/**
 * Side by side, the best version stays on the left, and the others take turns on the right.
 * @param {{comparison: Comparison, fresh: boolean, inPlace: boolean, zoom: import("../parts/zoom.js").Zoom}} props
 */
function Panes({ comparison: { set, revision, holdings }, fresh, inPlace, zoom }) {
  const fates = useFates(set, revision, fresh);
  const [wanted, setWanted] = useState(1);
  const first = inPlace ? 0 : 1;
  const current = Math.min(Math.max(wanted, first), set.files.length - 1);
  const flip = () => setWanted(current + 1 < set.files.length ? current + 1 : first);
  const keys = useKeys({
    f: flip,
    k: () => fates.decide(current, false),
    m: () => fates.decide(current, true),
  });
  const panes = (inPlace ? [current] : [0, current]).map((position) => {
    const file = set.files[position];
    const stage = h(Stage, {
      zoom,
      photo: file.photo,
      ratio: file.width / file.height,
      alt: fileName(file.path),
    });
    return h(CopyCard, { file, position, fates, holds: holdings[position] }, stage);
  });
  const choices = set.files.slice(first).map((file, n) =>
    h(Button, {
      label: fileName(file.path),
      pressed: n + first === current,
      run: () => setWanted(n + first),
    }),
  );
  return h(
    "div",
    { ref: keys, class: inPlace ? "comparison in-place" : "comparison" },
    h("div", { class: "panes" }, panes),
    choices.length > 1 &&
      h(
        "div",
        { class: "versions", role: "group", "aria-label": "Versions" },
        h(Button, { label: "Flip", shortcut: "F", kind: "primary", repeats: true, run: flip }),
        choices,
      ),
  );
}

/** @param {{number: number, numbers: number[]}} props The set to show, and all of them. */
export function CompareScreen({ number, numbers }) {
  /** @type {import("../core/data.js").Loaded<Comparison>} */
  const loaded = useData(`/duplicates/sets/${number}`);
  const [inPlace, setInPlace] = useState(false);
  const zoom = useZoom(number);
  const position = numbers.indexOf(number);
  /** @param {1 | -1} by */
  const step = (by) => () =>
    position + by in numbers && replace(hereWith({ set: numbers[position + by] }));
  const close = () => closeOver({ set: null });
  const keys = useKeys({ ArrowLeft: step(-1), ArrowRight: step(1), ...zoom.keys });
  const bar = h(
    "div",
    { ref: keys, class: "screen-bar" },
    h(Button, { label: "Close", icon: "close", kind: "round", run: close }),
    h("h2", { class: "grow" }, `Set ${position + 1} of ${numbers.length}`),
    h(
      "div",
      { class: "switch", role: "group", "aria-label": "Layout" },
      h(Button, { label: "Side by side", pressed: !inPlace, run: () => setInPlace(false) }),
      h(Button, { label: "In place", pressed: inPlace, run: () => setInPlace(true) }),
    ),
    h(ZoomButtons, { zoom }),
    h(Button, {
      label: "Previous set",
      icon: "left",
      kind: "round",
      repeats: true,
      disabled: position <= 0,
      run: step(-1),
    }),
    h(Button, {
      label: "Next set",
      icon: "right",
      kind: "round",
      repeats: true,
      disabled: position === numbers.length - 1,
      run: step(1),
    }),
  );
  return h(
    Screen,
    { label: "Compare copies", kind: "compare", close },
    bar,
    whenLoaded(loaded, (comparison) =>
      h(Panes, { key: number, comparison, fresh: loaded.fresh, inPlace, zoom }),
    ),
  );
}
