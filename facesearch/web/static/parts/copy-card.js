// One file of a set of copies, and the changing of its fate.

import { api } from "../core/api.js";
import { count, date, fileName, folderOf, moment, number, sentence, size } from "../core/format.js";
import { refresh } from "../core/pulse.js";
import { h, useState } from "../vendor/preact.js";
import { Button, FileList, Warning } from "./controls.js";
import { confirm } from "./dialog.js";

const KINDS = {
  best: "Best version",
  identical: "Identical copy",
  resaved: "Resaved copy",
  edited: "Edited version",
};

/** @param {Fate} file */
function whyOf({ chosen, moves, kind, pinned, reason }) {
  if (chosen) return "Your choice.";
  if (moves) return "It holds nothing that would be lost.";
  if (kind === "edited" && !pinned) return "Edits are kept unless you say otherwise.";
  return reason && sentence(reason);
}

/**
 * @param {CopySet} set
 * @param {number} revision
 * @param {boolean} fresh The set is as the server has it.
 */
export function useFates(set, revision, fresh) {
  const [isSaving, setSaving] = useState(false);
  const isBusy = isSaving || !fresh;

  /** Keep only the files that pass a test. It asks first if that gives anything up.
   * @param {(file: Fate, position: number) => boolean} isKept */
  async function keep(isKept) {
    if (isBusy) return;
    const body = { revision, keep: set.files.flatMap((file, n) => (isKept(file, n) ? [n] : [])) };
    setSaving(true);
    try {
      /** @type {CopySet} */
      const after = await api(`/duplicates/sets/${set.number}/try`, { body });
      const losses = after.files.flatMap(({ path, loss }, n) =>
        loss && loss !== set.files[n].loss ? [{ path, reason: sentence(loss) }] : [],
      );
      const question = {
        title: "This gives something up",
        action: "Choose this anyway",
        dangerous: true,
      };
      if (
        losses.length &&
        !(await confirm(
          question,
          "These files would be moved:",
          h(FileList, { files: losses, label: "What is given up" }),
        ))
      )
        return;
      await api(`/duplicates/sets/${set.number}/keep`, { body });
    } finally {
      await refresh();
      setSaving(false);
    }
  }
  /** @param {number} position @param {boolean} moves */
  const decide = (position, moves) => keep((file, n) => !(n === position ? moves : file.moves));
  return { isBusy, keep, decide };
}

/**
 * @param {object} props
 * @param {Fate} props.file
 * @param {number} props.position
 * @param {ReturnType<typeof useFates>} props.fates
 * @param {string[]} [props.holds] What it holds beside its pixels, where that has been read.
 * @param {Children} [props.children] Its picture.
 */
export function CopyCard({ file, position, fates, holds, children }) {
  const { path, moves, pinned, problem, loss, companions } = file;
  const disabled = fates.isBusy;
  const facts = [
    ["Pixels", `${number(file.width)} × ${number(file.height)}`],
    ["Size", size(file.size)],
    ["Taken", date(file.taken)],
    ["Saved", moment(file.modified)],
    ...(holds ? [["Holds", holds.join(", ") || "only the picture"]] : []),
  ];
  return h(
    "article",
    { class: moves ? "copy moves" : "copy", "aria-label": fileName(path) },
    children,
    h(
      "div",
      { class: "about" },
      h(
        "div",
        { class: "row" },
        h(
          "div",
          { class: "switch", role: "group", "aria-label": "Fate" },
          h(Button, {
            label: "Keep",
            pressed: !moves,
            disabled,
            run: () => fates.decide(position, false),
          }),
          !pinned &&
            h(Button, {
              label: "Move",
              pressed: moves,
              disabled,
              run: () => fates.decide(position, true),
            }),
        ),
        h(Button, {
          label: "Keep only this",
          kind: "quiet",
          disabled,
          run: () => fates.keep((other, n) => n === position || other.pinned),
        }),
      ),
      h(
        "p",
        {},
        h("b", { class: "path" }, fileName(path)),
        h("small", { class: "path" }, folderOf(path)),
      ),
      h(
        "dl",
        {},
        facts.map(([term, value]) => [h("dt", {}, term), h("dd", {}, value)]),
      ),
      h("small", {}, h("b", {}, `${KINDS[file.kind]}. `), whyOf(file)),
      moves &&
        companions.length > 0 &&
        h(
          "small",
          {},
          `${count(companions.length, "file goes", "files go")} with it: ${companions.map(fileName).join(", ")}`,
        ),
      loss && h(Warning, {}, sentence(loss)),
      problem && h(Warning, {}, `${sentence(problem)} Look for copies again.`),
    ),
  );
}
