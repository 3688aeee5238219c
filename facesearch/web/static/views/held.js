// The files that wait in holding folders, by the run that moved them.

import { useData } from "../core/data.js";
import { count, moment, sentence, size } from "../core/format.js";
import { startJob } from "../core/pulse.js";
import { Button, Empty, FileList, Header, Warning, whenLoaded } from "../parts/controls.js";
import { confirm } from "../parts/dialog.js";
import { Fragment, h } from "../vendor/preact.js";
import { DuplicatesTabs } from "./duplicates.js";

/** @param {HeldRun} run */
async function erase({ folder, files, size: bytes }) {
  const agreed = await confirm(
    {
      title: `Erase ${count(files.length, "file")} for good?`,
      action: "Erase for good",
      dangerous: true,
    },
    `This frees up to ${size(bytes)}. They do not go to the trash, and cannot be put back.`,
    "A file is spared if the one that was kept in its place has gone or changed.",
  );
  if (agreed) await startJob("/duplicates/held/erase", { run: folder });
}

/** @param {{run: HeldRun}} props */
function Run({ run }) {
  const { folder, time, files, problem } = run;
  const title = problem
    ? "A run that cannot be read"
    : `${count(files.length, "file")} · ${size(run.size)}`;
  const actions = [
    h(Button, {
      label: "Put back",
      icon: "undo",
      run: () => startJob("/duplicates/held/restore", { run: folder }),
    }),
    h(Button, { label: "Erase…", run: () => erase(run) }),
  ];
  return h(
    "section",
    { class: "card", "aria-label": `${title}, moved ${moment(time)}` },
    h(
      "div",
      { class: "row" },
      h("div", { class: "grow" }, h("h2", {}, title), h("small", {}, `Moved ${moment(time)}`)),
      !problem && actions,
    ),
    h("small", { class: "path" }, `Held in ${folder}`),
    problem
      ? h(
          Warning,
          {},
          `${sentence(problem)} Its files are untouched, in that folder under “files”.`,
        )
      : h(FileList, { files: files.map((path) => ({ path })), label: "Where they came from" }),
  );
}

export function HeldView() {
  /** @type {import("../core/data.js").Loaded<HeldRun[]>} */
  const loaded = useData("/duplicates/held");
  const bytes = loaded.data?.reduce((sum, run) => sum + run.size, 0);
  const nothing = h(Empty, {
    icon: "duplicates",
    title: "Nothing is held",
    text: "Copies that you move wait here until you put them back or erase them.",
  });
  return h(
    Fragment,
    {},
    h(Header, {
      title: "Duplicates",
      note: bytes ? `${size(bytes)} is held. Only erasing frees the space.` : "Held files",
    }),
    h("div", { class: "toolbar" }, h(DuplicatesTabs, { isHeld: true })),
    whenLoaded(loaded, (runs) =>
      runs.length ? runs.map((run) => h(Run, { key: run.folder, run })) : nothing,
    ),
  );
}
