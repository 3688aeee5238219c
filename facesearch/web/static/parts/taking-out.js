// Saves the original files of some photos.

import { api, url } from "../core/api.js";
import { count } from "../core/format.js";
import { notify } from "../core/notify.js";
import { startJob } from "../core/pulse.js";
import { pickFolder } from "./folder-picker.js";

/** One file as it is, or several as a zip. @param {number[]} photos */
export async function download(photos) {
  /** @type {Download} */
  const { key, files, skipped } = await api("/downloads", { body: { photos } });
  if (files) {
    const href = url(photos.length === 1 ? `/photos/${photos[0]}/original` : `/downloads/${key}`);
    Object.assign(document.createElement("a"), { href, download: "" }).click();
  }
  notify({
    text: files ? `Downloading ${count(files, "file")}.` : "There is nothing to download.",
    skipped,
  });
  return files > 0;
}

/** @param {number[]} photos */
export async function copyToFolder(photos) {
  const title = `Copy ${count(photos.length, "photo")} to a folder`;
  const folder = await pickFolder({ title, action: "Copy here", allowsNew: true });
  if (folder) await startJob("/copy", { photos, folder });
  return Boolean(folder);
}
