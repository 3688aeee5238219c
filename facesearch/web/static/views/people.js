// Everyone in the gallery, the named first.

import { usePeople } from "../core/data.js";
import { count, nameOf, number } from "../core/format.js";
import { matching } from "../core/names.js";
import { pulse } from "../core/pulse.js";
import { hereWith, place, replace } from "../core/router.js";
import { Avatar, Empty, Header, Tabs, whenLoaded } from "../parts/controls.js";
import { UndoButton } from "../parts/editing.js";
import { Grid } from "../parts/grid.js";
import { hide, merge, rename } from "../parts/people-actions.js";
import { SelectionBar, selectionButton, useSelection } from "../parts/selection.js";
import { Fragment, h, useMemo } from "../vendor/preact.js";

const LEAST_SIDE = 124;
const CAPTION = 50;

/** @type {Record<string, {label: string, has: (person: Summary) => boolean, empty: string}>} */
const LISTS = {
  "": {
    label: "Everyone",
    has: ({ hidden }) => !hidden,
    empty: "People appear once a face has been seen in a few photos.",
  },
  suggested: {
    label: "To confirm",
    has: ({ hidden, name, suggested }) => Boolean(name && suggested && !hidden),
    empty: "When more faces are grouped under a name, that person appears here.",
  },
  hidden: {
    label: "Hidden",
    has: ({ hidden }) => hidden,
    empty: "Select strangers and hide them, to keep them out of the way.",
  },
};

/** @param {Summary} person */
function draw(person) {
  const photos = count(person.photos, "photo");
  const waiting = person.name && person.suggested > 0 && `${number(person.suggested)} to confirm`;
  const content = h(
    "div",
    { class: "tile" },
    h(Avatar, { face: person.cover }),
    waiting && h("span", { class: "waiting" }, waiting),
    h(
      "b",
      { class: person.name ? "" : "faint", title: person.name ?? undefined },
      person.name ?? "Unnamed",
    ),
    h("small", {}, photos),
  );
  return {
    href: `#/people/${person.id}`,
    label: nameOf(person),
    content,
  };
}

export function PeopleView() {
  const { params } = place.use();
  const loaded = usePeople();
  const everyone = useMemo(() => loaded.data?.items ?? [], [loaded.data]);
  const list = Object.keys(LISTS).find((key) => key === params.get("list")) ?? "";
  const typed = params.get("name") ?? "";
  const sections = useMemo(() => {
    const people = (typed ? matching(everyone, typed) : everyone).filter(LISTS[list].has);
    const parts = {
      Named: people.filter(({ name }) => name),
      Unnamed: people.filter(({ name }) => !name),
    };
    return Object.entries(parts).flatMap(([title, items]) =>
      items.length ? [{ title, note: number(items.length), items }] : [],
    );
  }, [everyone, list, typed]);
  const shown = useMemo(() => sections.flatMap(({ items }) => items), [sections]);
  const selection = useSelection(shown, (person) => person.id, everyone);
  const { chosen } = selection;
  const areHidden = chosen.every(({ hidden }) => hidden);

  const isIndexing = pulse.use()?.activity && !everyone.length;
  const why = typed
    ? `No one here is called “${typed}”.`
    : isIndexing
      ? "Faces are grouped into people once the photos have been read."
      : LISTS[list].empty;
  const tabs = Object.entries(LISTS).map(
    ([key, { label }]) =>
      /** @type {[string, string, boolean]} */ ([label, hereWith({ list: key }), key === list]),
  );
  const find = h("input", {
    type: "search",
    value: typed,
    placeholder: "Find a name",
    "aria-label": "Find a name",
    onInput: (event) => replace(hereWith({ name: event.currentTarget.value })),
  });
  return h(
    Fragment,
    {},
    h(
      Header,
      { title: "People", note: loaded.data && count(shown.length, "person", "people") },
      h(UndoButton, {}),
      h("a", { class: "button primary", href: "#/review" }, "Review"),
    ),
    h(
      "section",
      {},
      h(
        "div",
        { class: "toolbar" },
        h(Tabs, { label: "Lists", tabs }),
        h("span", { class: "grow" }),
        find,
      ),
      whenLoaded(loaded, () =>
        shown.length
          ? h(Grid, {
              label: "People",
              sections,
              selection,
              draw,
              leastSide: LEAST_SIDE,
              caption: CAPTION,
            })
          : h(Empty, { icon: "people", title: "No one to show", text: why }),
      ),
      h(
        SelectionBar,
        { selection },
        chosen.length > 1
          ? selectionButton(selection, "Merge", merge)
          : selectionButton(selection, "Name", ([person]) => rename(person)),
        selectionButton(selection, areHidden ? "Show again" : "Hide", (people) =>
          hide(people, !areHidden),
        ),
      ),
    ),
  );
}
