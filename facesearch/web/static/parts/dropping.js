// A photo that is dropped or pasted anywhere on the page starts a search.

import { api, messageOf } from "../core/api.js";
import { notify } from "../core/notify.js";
import { go, href, place } from "../core/router.js";
import { store } from "../core/store.js";
import { h, useLayoutEffect, useState } from "../vendor/preact.js";
import { addFolder } from "./folder-picker.js";

const LARGEST_UPLOAD = 200e6; // bytes, as in guard.py

/** The name of the file whose faces are being found. */
export const uploading = store("");

/** @param {Example} example */
export const exampleParam = ({ key, faces, chosen }) => `${key}.${faces}.${chosen}`;

/** @param {URLSearchParams} params @returns {Example[]} */
export const examplesOf = (params) =>
  params.getAll("example").map((text) => {
    const [key, faces, chosen] = text.split(".");
    return { key, faces: Math.min(Number(faces), 10_000) || 0, chosen: Number(chosen) };
  });

/**
 * A photo of the person who is being searched for sharpens the search. Another starts a new one.
 * @param {File[]} files
 * @param {boolean} same The user says that they show that person.
 */
export async function searchBy(files, same = false) {
  if (place.get().path[0] !== "search") go("#/search");
  for (const file of files) {
    uploading.set(file.name);
    try {
      if (file.size > LARGEST_UPLOAD) throw new Error("It is over the limit of 200 MB.");
      const found = await api("/examples", { body: file });
      const earlier = examplesOf(place.get().params);
      /** @type {Example[]} */
      const examples = await api("/examples/join", { body: { earlier, new: found, same } });
      go(href("/search", { example: examples.map(exampleParam) }));
      if (earlier.length && examples.length === 1)
        notify({ text: "That looks like someone else, so this is a new search." });
    } catch (error) {
      notify({ text: `“${file.name}” cannot be searched by. ${messageOf(error)}`, failed: true });
    }
  }
  uploading.set("");
}

/** @param {DataTransfer} dropped */
function take(dropped) {
  if ([...dropped.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    const text =
      "A browser does not say where a dropped folder is. To add it to the library, choose it from a list.";
    notify({ text, failed: true, action: { label: "Choose a folder", run: addFolder } });
  } else if (dropped.files.length) searchBy([...dropped.files]);
}

export function DropTarget() {
  const [depth, setDepth] = useState(0); // of the elements that the drag has entered
  useLayoutEffect(() => {
    /** @param {"dragenter" | "dragleave" | "dragover" | "drop"} type @param {(files: DataTransfer) => void} act */
    const onFiles = (type, act) =>
      addEventListener(type, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act(event.dataTransfer);
      });
    onFiles("dragenter", () => setDepth((entered) => entered + 1));
    onFiles("dragleave", () => setDepth((entered) => Math.max(entered - 1, 0)));
    onFiles("dragover", () => {}); // A browser refuses the drop unless this is handled.
    onFiles("drop", (files) => (setDepth(0), take(files)));
    addEventListener("paste", ({ clipboardData }) => {
      if (clipboardData?.files.length) searchBy([...clipboardData.files]);
    });
  }, []);
  return (
    depth > 0 && h("div", { class: "drop-target" }, "Drop a photo to search for the person in it")
  );
}
