// Searching by photos from outside, by a face of the gallery's, or by a person.

import { url } from "../core/api.js";
import { useData, usePeople } from "../core/data.js";
import { count, likelihood, nameOf } from "../core/format.js";
import { go, hereWith, href, place } from "../core/router.js";
import {
  Avatar,
  Button,
  Empty,
  Header,
  Icon,
  Loading,
  Picture,
  whenLoaded,
} from "../parts/controls.js";
import { exampleParam, examplesOf, searchBy, uploading } from "../parts/dropping.js";
import { filterOf, Filters } from "../parts/filters.js";
import { moveFaces } from "../parts/people-actions.js";
import { PersonField } from "../parts/person-field.js";
import { PhotoGrid } from "../parts/photo-grid.js";
import { selectionButton } from "../parts/selection.js";
import { Fragment, h, useMemo, useRef } from "../vendor/preact.js";

const PEOPLE_OFFERED = 10;

/** @param {{label: string, same?: boolean, kind?: "primary"}} props */
function PhotoButton({ label, same, kind }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  function onChange() {
    if (!input.current) return;
    searchBy([...(input.current.files ?? [])], same);
    input.current.value = "";
  }
  return h(
    Fragment,
    {},
    h("input", { ref: input, type: "file", multiple: true, hidden: true, onChange }),
    h(Button, { label, kind, icon: same ? "plus" : "photos", run: () => input.current?.click() }),
  );
}

function Start() {
  const people = (usePeople().data?.items ?? []).filter(
    (person) => person.photos && !person.hidden,
  );
  const offered = [
    ...people.filter(({ name }) => name),
    ...people.filter(({ name }) => !name),
  ].slice(0, PEOPLE_OFFERED);
  return h(
    Fragment,
    {},
    h(
      "div",
      { class: "drop-zone" },
      h(
        Empty,
        {
          icon: "search",
          title: "Drop or paste a photo of someone",
          text: "It is not saved, and it does not leave this computer.",
        },
        h(PhotoButton, { label: "Choose a photo", kind: "primary" }),
      ),
    ),
    offered.length > 0 && h("h2", {}, "Or start from a face"),
    h(
      "div",
      { class: "strip" },
      offered.map((person) =>
        h(
          "a",
          { key: person.id, href: href("/search", { person: person.id }) },
          h(Avatar, { face: person.cover }),
          h("small", {}, nameOf(person)),
        ),
      ),
    ),
  );
}

/** The faces of each photo, with the one that is meant marked. @param {{examples: Example[]}} props */
function Examples({ examples }) {
  /** @param {Example[]} changed */
  const addressOf = (changed) => hereWith({ example: changed.map(exampleParam) });
  const strips = examples.map((example, n) => {
    // Another face of the first photo is another person, so the other photos no longer apply.
    /** @param {number} chosen */
    const withFace = (chosen) =>
      n || chosen === example.chosen
        ? examples.with(n, { ...example, chosen })
        : [{ ...example, chosen }];
    const faces = Array.from({ length: example.faces }, (_, face) =>
      h(
        "a",
        {
          href: addressOf(withFace(face)),
          "aria-label": `Face ${face + 1}`,
          "aria-current": face === example.chosen,
        },
        h(Picture, { src: url(`/examples/${example.key}/${face}`), class: "avatar" }),
      ),
    );
    const remove = h(
      "a",
      {
        class: "button round",
        href: addressOf(examples.toSpliced(n, 1)),
        "aria-label": "Remove this photo",
      },
      h(Icon, { name: "close" }),
    );
    return h(
      "div",
      { key: example.key, class: "example card", role: "group", "aria-label": `Photo ${n + 1}` },
      h("div", { class: "strip" }, faces),
      remove,
    );
  });
  return h(
    Fragment,
    {},
    examples.some(({ faces }) => faces > 1) &&
      h("p", { class: "faint" }, "Pick the face that you mean."),
    h(
      "div",
      { class: "row" },
      strips,
      h(PhotoButton, { label: "Add a photo of the same person", same: true }),
    ),
  );
}

/** @param {Hits} hits */
function sectionsOf({ own, likely, doubtful }) {
  /** @param {Sighting} face */
  const badged = (face) => ({ ...face, badge: likelihood(face.probability ?? 0) });
  return [
    { title: "Their photos", items: own },
    { title: own.length ? "More matches" : "Matches", items: likely.map(badged) },
    {
      title: "Doubtful",
      note: `${count(doubtful.length, "photo")}, probably of other people`,
      items: doubtful.map(badged),
      isApart: true,
    },
  ];
}

export function SearchView() {
  const { params } = place.use();
  const examples = examplesOf(params);
  const [face, person] = ["like", "person"].map((key) => Number(params.get(key)) || null);
  const isAsked = Boolean(examples.length || face || person);
  const body = { examples, face, person };
  /** @type {import("../core/data.js").Loaded<Hits>} */
  const loaded = useData(isAsked ? "/hits" : null, { body, query: filterOf(params) });
  const hits = loaded.data;
  const sections = useMemo(() => (hits ? sectionsOf(hits) : []), [hits]);
  const found = hits ? hits.own.length + hits.likely.length : 0;
  const file = uploading.use();
  const lead = face ?? hits?.own[0]?.face;
  return h(
    Fragment,
    {},
    h(
      Header,
      {
        title: hits?.own[0]?.name ?? hits?.name ?? "Search",
        note:
          hits &&
          (found ? `${count(found, "photo")}. A match is a lead, not proof.` : "No likely match"),
        lead: lead && h(Avatar, { face: lead }),
      },
      h(PersonField, {
        label: "Search by name",
        onPick: ({ id }) => go(href("/search", { person: id })),
      }),
      isAsked && h(PhotoButton, { label: "Choose a photo" }),
    ),
    file && h(Loading, { label: `Finding the faces in ${file}` }),
    examples.length > 0 && h(Examples, { examples }),
    isAsked
      ? h(PhotoGrid, {
          key: JSON.stringify(body),
          sections,
          shows: "both",
          tools: h(Filters, {}),
          actions: (selection) => selectionButton(selection, "This is…", moveFaces),
          empty: whenLoaded(
            loaded,
            () =>
              h(Empty, {
                icon: "search",
                title: "No one here looks like this",
                text: "A clearer photo, or one from the same years, may find them.",
              }),
            "Searching",
          ),
        })
      : h(Start, {}),
  );
}
