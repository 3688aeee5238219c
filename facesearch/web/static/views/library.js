// The gallery's folders, and whatever in them is waiting, offline, missing or skipped.

import { useData } from "../core/data.js";
import { count, fileName, number } from "../core/format.js";
import { pulse, startJob } from "../core/pulse.js";
import { href } from "../core/router.js";
import { Button, FileList, Header, Icon, whenLoaded } from "../parts/controls.js";
import { confirm } from "../parts/dialog.js";
import { addFolder, pickFolder } from "../parts/folder-picker.js";
import { Fragment, h } from "../vendor/preact.js";

/** @param {string} folder @param {string} action */
async function takeOut(folder, action) {
  const agreed = await confirm(
    { title: `${action} ${fileName(folder)}?`, action, dangerous: true },
    h("p", { class: "path faint" }, folder),
    "Its photos leave the library, with the names and corrections on their faces. No file is deleted or changed.",
  );
  if (agreed) await startJob("/folders/remove", { folder });
}

/** @param {Folder} folder */
async function exclude({ path }) {
  const places = [{ name: fileName(path), path }];
  const inner = await pickFolder({
    title: `Exclude a folder inside ${fileName(path)}`,
    action: "Exclude this folder",
    start: path,
    places,
  });
  if (!inner) return;
  if (![`${path}/`, `${path}\\`].some((start) => inner.startsWith(start)))
    throw new Error(`Choose a folder inside ${path}.`);
  await takeOut(inner, "Exclude");
}

/** @param {{folder: Folder}} props */
function FolderRow({ folder }) {
  const { path, offline, excludes } = folder;
  const excluded = excludes.map((glob) => {
    const run = () =>
      startJob("/folders/excludes", {
        folder: path,
        excludes: excludes.filter((other) => other !== glob),
      });
    return h(
      "li",
      { key: glob, class: "row" },
      h("small", { class: "path" }, `Without ${glob}`),
      h(Button, { label: "Include again", kind: "quiet", run }),
    );
  });
  return h(
    "li",
    { class: "card", tabIndex: -1 },
    h(
      "div",
      { class: "row" },
      h(Icon, { name: "library" }),
      h(
        "div",
        { class: "grow" },
        h("a", { class: "path", href: href("/photos", { in: path }) }, fileName(path)),
        offline && h("span", { class: "flag" }, "Offline or empty"),
        h("small", { class: "path" }, path),
      ),
      !offline && h(Button, { label: "Exclude a folder…", run: () => exclude(folder) }),
      h(Button, { label: "Remove", run: () => takeOut(path, "Remove") }),
    ),
    excluded.length > 0 && h("ul", {}, excluded),
  );
}

/** @param {number} files */
async function clearMissing(files) {
  const agreed = await confirm(
    { title: `Clear ${count(files, "missing file")}?`, action: "Clear", dangerous: true },
    "The library forgets them, with the names on their faces. Photos in offline folders are kept. If the files have only moved, add their new folder first.",
  );
  if (agreed) await startJob("/prune");
}

/** @param {{title: string, text: string, files: {path: string, reason?: string}[], children?: Children}} props */
const Trouble = ({ title, text, files, children }) =>
  files.length > 0 &&
  h(
    "section",
    { class: "card", "aria-label": title },
    h(
      "div",
      { class: "row" },
      h("div", { class: "grow" }, h("h2", {}, title), h("small", {}, text)),
      children,
    ),
    h(FileList, { files, label: title }),
  );

export function LibraryView() {
  /** @type {import("../core/data.js").Loaded<Library>} */
  const loaded = useData("/library");
  const { folders = [], pending = 0 } = pulse.use()?.backlog ?? {};
  /** @param {Library} library */
  function draw({ photos, videos, faces, missing, skipped, unplaced }) {
    const figures = {
      "Photo files": photos,
      Videos: videos,
      Faces: faces,
      Waiting: pending,
      Missing: missing.length,
      Skipped: skipped.length,
    };
    return h(
      Fragment,
      {},
      h(
        "dl",
        { class: "figures" },
        Object.entries(figures).map(([name, value]) =>
          h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, number(value))),
        ),
      ),
      h("h2", {}, "Folders"),
      h(
        "ul",
        {},
        folders.map((folder) => h(FolderRow, { key: folder.path, folder })),
      ),
      h(
        Trouble,
        {
          title: "Missing files",
          text: "They have gone from their folders. Their names are kept in case they come back.",
          files: missing.map((path) => ({ path })),
        },
        h(Button, { label: "Clear them…", run: () => clearMissing(missing.length) }),
      ),
      h(Trouble, {
        title: "Skipped files",
        text: "They could not be read. One that changes is tried again.",
        files: skipped,
      }),
      h(Trouble, {
        title: "Names with no face",
        text: "These files and folders name someone whose face could not be found.",
        files: unplaced,
      }),
    );
  }
  const note =
    loaded.data &&
    (loaded.data.watching
      ? "Changes in these folders are followed while facesearch runs."
      : "Refresh to take in changes in these folders.");
  return h(
    Fragment,
    {},
    h(
      Header,
      { title: "Library", note },
      h(Button, { label: "Refresh", run: () => startJob("/index") }),
      h(Button, { label: "Add a folder", icon: "plus", kind: "primary", run: addFolder }),
    ),
    whenLoaded(loaded, draw),
  );
}
