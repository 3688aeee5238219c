// The sets of copies, with what is to happen to each file.

import { thumbnailUrl } from "../core/api.js";
import { useData } from "../core/data.js";
import { count, fileName, number, size } from "../core/format.js";
import { pulse, startJob } from "../core/pulse.js";
import { hereWith, place } from "../core/router.js";
import {
  Button,
  Empty,
  FileList,
  Header,
  Picture,
  Tabs,
  Warning,
  whenLoaded,
} from "../parts/controls.js";
import { CopyCard, useFates } from "../parts/copy-card.js";
import { confirm } from "../parts/dialog.js";
import { Fragment, h, useState } from "../vendor/preact.js";
import { CompareScreen } from "./compare.js";

const SETS_ON_A_PAGE = 20;
const FILES_AT_FIRST = 12;

/** @param {{isHeld: boolean}} props */
export const DuplicatesTabs = ({ isHeld }) =>
  h(Tabs, {
    label: "Duplicates",
    tabs: [
      ["Copies", "#/duplicates", !isHeld],
      ["Held files", "#/duplicates/held", isHeld],
    ],
  });

/** @param {number} files */
const copies = (files) => count(files, "copy", "copies");

/** @param {Pick<CopyReport, "revision" | "numbers" | "moves" | "companions" | "frees">} plan */
async function move({ revision, numbers, moves, companions, frees }) {
  const agreed = await confirm(
    { title: `Move ${copies(moves)} to the holding folder?`, action: "Move" },
    `They stay on their own drive, and you can put them back from Held files. Erasing them there frees ${size(frees)}.`,
    companions > 0 &&
      `${count(companions, "companion file, such as a sidecar, goes", "companion files, such as sidecars, go")} with them.`,
  );
  if (agreed) await startJob("/duplicates/apply", { revision, numbers });
}

/** @param {{set: CopySet, revision: number, fresh: boolean}} props */
function SetOfCopies({ set, revision, fresh }) {
  const fates = useFates(set, revision, fresh);
  const [showsAll, setShowsAll] = useState(false);
  const going = set.files.filter((file) => file.moves);
  const name = fileName(set.files[0].path);
  const compare = { href: hereWith({ set: set.number }), "data-over": "" };
  const plan = {
    revision,
    numbers: [set.number],
    moves: going.length,
    companions: going.flatMap((file) => file.companions).length,
    frees: set.frees,
  };
  const cards = set.files
    .slice(0, showsAll ? undefined : FILES_AT_FIRST)
    .map((file, position) =>
      h(
        CopyCard,
        { key: file.path, file, position, fates },
        h(
          "a",
          { ...compare, tabIndex: -1, "aria-hidden": "true" },
          h(Picture, { src: thumbnailUrl(file.photo) }),
        ),
      ),
    );
  return h(
    "section",
    { class: "copy-set card", tabIndex: -1, "aria-label": `Copies of ${name}` },
    h(
      "div",
      { class: "row" },
      h(
        "div",
        { class: "grow" },
        h("h2", { class: "path" }, name),
        h(
          "small",
          {},
          `${count(set.files.length, "file")} · ${going.length ? `${number(going.length)} to move · frees ${size(set.frees)}` : "all are kept"}`,
        ),
      ),
      h("a", { class: "button", ...compare }, "Compare"),
      going.length > 0 &&
        h(Button, { label: "Keep all", disabled: fates.isBusy, run: () => fates.keep(() => true) }),
      going.length > 0 &&
        h(Button, {
          label: `Move ${number(going.length)} now`,
          disabled: fates.isBusy,
          run: () => move(plan),
        }),
    ),
    h("div", { class: "copies" }, cards),
    cards.length < set.files.length &&
      h(Button, {
        label: `Show all ${number(set.files.length)} files`,
        run: () => setShowsAll(true),
      }),
  );
}

/** @param {{page: number, pages: number}} props */
const Pager = ({ page, pages }) =>
  h(
    "nav",
    { class: "row pager", "aria-label": "Pages" },
    page > 1 &&
      h("a", { class: "button", href: hereWith({ page: Math.min(page - 1, pages) }) }, "Previous"),
    page <= pages && h("span", { class: "faint" }, `Page ${number(page)} of ${number(pages)}`),
    page < pages && h("a", { class: "button", href: hereWith({ page: page + 1 }) }, "Next"),
  );

export function DuplicatesView() {
  const { params } = place.use();
  const page = Number(params.get("page")) || 1;
  /** @type {import("../core/data.js").Loaded<CopyReport | null>} */
  const loaded = useData("/duplicates", {
    query: { offset: (page - 1) * SETS_ON_A_PAGE, limit: SETS_ON_A_PAGE },
  });
  const report = loaded.data;
  const isBusy = Boolean(pulse.use()?.activity);
  const find = () => startJob("/duplicates/find");

  function draw() {
    if (!report) {
      const text =
        "It finds identical files, smaller or resaved copies, and edits. Looking changes no file.";
      return h(
        Empty,
        { icon: "duplicates", title: "Look for copies of your photos", text },
        h(Button, { label: "Look for copies", kind: "primary", run: find }),
      );
    }
    const { sets, numbers, revision, gaps } = report;
    const pages = Math.ceil(numbers.length / SETS_ON_A_PAGE);
    return h(
      Fragment,
      {},
      gaps.length > 0 &&
        h(
          "div",
          { class: "card" },
          h(Warning, {}, "Not everything could be searched."),
          h(FileList, { files: gaps.map((path) => ({ path })), label: "What was not searched" }),
        ),
      !numbers.length &&
        h(Empty, {
          icon: "review",
          title: gaps.length ? "No copies in what could be searched" : "No copies",
        }),
      sets.map((set) => h(SetOfCopies, { key: set.number, set, revision, fresh: loaded.fresh })),
      (pages > 1 || page > 1) && pages > 0 && h(Pager, { page, pages }),
      params.has("set") && h(CompareScreen, { number: Number(params.get("set")), numbers }),
    );
  }
  return h(
    Fragment,
    {},
    h(Header, {
      title: "Duplicates",
      note: report && `${count(report.numbers.length, "set")} of copies`,
    }),
    h(
      "div",
      { class: "toolbar" },
      h(DuplicatesTabs, { isHeld: false }),
      h("span", { class: "grow" }),
      report && h(Button, { label: "Look again", run: find }),
      report &&
        report.moves > 0 &&
        h(Button, {
          label: `Move ${copies(report.moves)} · ${size(report.frees)}`,
          kind: "primary",
          disabled: isBusy || !loaded.fresh,
          run: () => move(report),
        }),
    ),
    whenLoaded(loaded, draw),
  );
}
