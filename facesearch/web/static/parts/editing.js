// Makes an edit of people, and takes one back.

import { api } from "../core/api.js";
import { useKeys } from "../core/keys.js";
import { notify } from "../core/notify.js";
import { pulse, refresh } from "../core/pulse.js";
import { h } from "../vendor/preact.js";
import { Button } from "./controls.js";

/**
 * @param {string} path
 * @param {object} body
 * @param {string} text What to tell the user, beside Undo.
 * @returns {Promise<Edited>}
 */
export async function edit(path, body, text) {
  // An edit that fails may have been made on an outdated view, so that is refreshed too.
  /** @type {Edited} */
  const edited = await api(path, { body }).finally(refresh);
  notify({ text, action: { label: "Undo", run: () => undo(edited.edit) } });
  return edited;
}

/** The server refuses if another tab has made a later edit. @param {LastEdit} edit */
async function undo(edit) {
  notify({ text: `Undid ${await api("/people/undo", { body: edit }).finally(refresh)}.` });
}

/** It goes back through every edit, one at a time. */
export function UndoButton() {
  const now = pulse.use();
  const run = () => now?.last_edit && undo(now.last_edit);
  const title = now?.last_edit
    ? `Undo ${now.last_edit_in_words} (Ctrl+Z)`
    : "There is nothing to undo";
  return h(
    "span",
    { ref: useKeys({ "Ctrl+z": run }) },
    h(Button, { label: "Undo", icon: "undo", run, title, disabled: !now?.last_edit }),
  );
}
