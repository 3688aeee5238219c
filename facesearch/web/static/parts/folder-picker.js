// Chooses one of the folders of the machine that runs facesearch.

import { api, messageOf } from "../core/api.js";
import { count } from "../core/format.js";
import { startJob } from "../core/pulse.js";
import { h, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { Button, Icon, Loading, Warning } from "./controls.js";
import { ask, Form } from "./dialog.js";

/**
 * @typedef {object} Options
 * @property {string} title
 * @property {string} action
 * @property {string} [start]
 * @property {Named[]} [places] To start from, in place of the home folder and the drives.
 * @property {boolean} [allowsNew]
 */

/** @param {Options & {answer: (path?: string) => void}} props */
function FolderPicker({ action, start, places, allowsNew, answer }) {
  const [listing, setListing] = useState(/** @type {FolderListing | null} */ (null));
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  const [newName, setNewName] = useState("");
  const [error, setError] = useState("");
  const turn = useRef(0);

  /** @param {string} [path] @returns {Promise<FolderListing | undefined>} */
  async function open(path) {
    const mine = ++turn.current;
    try {
      const found = await api("/folders/list", { body: { path } });
      if (mine !== turn.current) return;
      setListing(found);
      setError("");
      return found;
    } catch (error) {
      if (mine === turn.current) setError(messageOf(error));
    }
  }
  /** @param {string} path */
  const visit = (path) => open(path).then((found) => found && setTyped(null));
  useLayoutEffect(() => void open(start), []);

  async function submit() {
    const chosen = typed === null ? listing : await open(typed);
    if (chosen) answer(newName.trim() ? `${chosen.path}/${newName.trim()}` : chosen.path);
  }
  /** @param {Named} folder */
  const link = ({ name, path }) =>
    h(Button, { key: path, label: name, kind: "quiet", run: () => visit(path) });
  const folders = listing?.folders.map(({ name, path }, n) =>
    h(
      "li",
      { key: path },
      h(
        "button",
        {
          type: "button",
          class: "quiet",
          "data-home": n ? undefined : "",
          onClick: (/** @type {MouseEvent} */ event) => event.detail > 1 || visit(path),
        },
        h(Icon, { name: "library" }),
        name,
      ),
    ),
  );
  return h(
    Form,
    { action, submit, cancel: answer },
    h(
      "div",
      { class: "picker" },
      h(
        "div",
        { class: "places", role: "group", "aria-label": "Places" },
        (places ?? listing?.places)?.map(link),
      ),
      h(
        "div",
        { class: "listing" },
        h(
          "div",
          { class: "trail", role: "group", "aria-label": "Folders above" },
          listing?.trail.map(link),
        ),
        listing ? h("ul", { "aria-label": "Folders inside" }, folders) : !error && h(Loading, {}),
        listing &&
          h(
            "small",
            {},
            `${count(listing.folders.length, "folder")} and ${count(listing.photos, "photo or video", "photos and videos")} here`,
          ),
      ),
    ),
    h(
      "label",
      {},
      "Folder",
      h("input", {
        type: "text",
        spellcheck: false,
        value: typed ?? listing?.path ?? "",
        onInput: (event) => setTyped(event.currentTarget.value),
      }),
    ),
    allowsNew &&
      h(
        "label",
        {},
        "New folder inside it (optional)",
        h("input", {
          type: "text",
          value: newName,
          onInput: (event) => setNewName(event.currentTarget.value),
        }),
      ),
    error && h("div", { role: "alert" }, h(Warning, {}, error)),
  );
}

/** @param {Options} options @returns {Promise<string | undefined>} */
export const pickFolder = (options) =>
  ask(options.title, (answer) => h(FolderPicker, { ...options, answer }));

export async function addFolder() {
  const folder = await pickFolder({ title: "Add a folder of photos", action: "Add this folder" });
  if (folder) await startJob("/index", { folder });
}
