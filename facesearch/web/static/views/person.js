// One person: their photos by date, or their faces to check.

import { closeUpUrl } from "../core/api.js";
import { useData } from "../core/data.js";
import { count, nameOf, number, year } from "../core/format.js";
import { go, href, place } from "../core/router.js";
import { Avatar, Button, Empty, Header, Picture, Tabs, whenLoaded } from "../parts/controls.js";
import { UndoButton } from "../parts/editing.js";
import {
  confirmFaces,
  forget,
  hide,
  moveFaces,
  rejectFaces,
  rename,
} from "../parts/people-actions.js";
import { PhotoGrid } from "../parts/photo-grid.js";
import { selectionButton } from "../parts/selection.js";
import { Fragment, h, useMemo } from "../vendor/preact.js";

/** @param {Sighting[]} faces */
function byYear(faces) {
  const years = faces.map(({ taken }) => year(taken));
  return [...new Set(years)].map((title) => ({
    title,
    items: faces.filter((_, n) => years[n] === title),
  }));
}

/** @param {Sighting[]} faces */
function bySureness(faces) {
  const suggested = faces
    .filter((face) => !face.confirmed)
    .sort((a, b) => (a.probability ?? 1) - (b.probability ?? 1));
  return [
    {
      title: "To confirm",
      note: `${number(suggested.length)}, the least sure first`,
      items: suggested,
    },
    { title: "Confirmed", items: faces.filter((face) => face.confirmed) },
  ];
}

/** @param {Sighting[]} faces */
const idsOf = (faces) => faces.map(({ face }) => face);

/** @param {Album} props */
function Person({ person, faces }) {
  const showsFaces = place.use().params.get("show") === "faces";
  const sections = useMemo(() => (showsFaces ? bySureness : byYear)(faces), [faces, showsFaces]);
  const suggested = faces.filter((face) => !face.confirmed);
  const here = `/people/${person.id}`;
  return h(
    Fragment,
    {},
    h(
      Header,
      {
        title: nameOf(person),
        note: count(person.photos, "photo") + (person.hidden ? " · hidden" : ""),
        lead: person.cover
          ? h(Picture, { src: closeUpUrl(person.cover), class: "avatar" })
          : h(Avatar, { face: null }),
      },
      h(Button, {
        label: person.name ? "Rename" : "Add a name",
        icon: "edit",
        kind: person.name ? undefined : "primary",
        run: () => rename(person),
      }),
      person.cover &&
        h("a", { class: "button", href: href("/search", { person: person.id }) }, "Find more"),
      h(Button, {
        label: person.hidden ? "Show again" : "Hide",
        run: () => hide([person], !person.hidden),
      }),
      h(Button, { label: "Forget", run: async () => (await forget(person)) && go("#/people") }),
      h(UndoButton, {}),
    ),
    h(PhotoGrid, {
      sections,
      shows: showsFaces ? "faces" : "photos",
      tools: h(Tabs, {
        label: "Show",
        tabs: [
          ["Photos", href(here), !showsFaces],
          ["Faces", href(here, { show: "faces" }), showsFaces],
        ],
      }),
      shortcuts: (selection) =>
        showsFaces
          ? suggested.length > 0 &&
            h(Button, {
              label: `Select the ${number(suggested.length)} to confirm`,
              kind: "quiet",
              run: () => selection.set(suggested, true),
            })
          : h(
              "a",
              { class: "button quiet", href: href("/photos", { with: person.id }) },
              "Filter these",
            ),
      actions: (selection) => [
        selectionButton(selection, "Confirm", (chosen) => confirmFaces(person, idsOf(chosen))),
        selectionButton(selection, "Not this person", (chosen) =>
          rejectFaces(person, idsOf(chosen)),
        ),
        selectionButton(selection, "Move to…", (chosen) => moveFaces(chosen, false)),
      ],
      empty: h(Empty, {
        icon: "photos",
        title: "No photos of this person",
        text: "Their photos have gone, or their faces were moved to others.",
      }),
    }),
  );
}

/** @param {{id: number}} props */
export function PersonView({ id }) {
  /** @type {import("../core/data.js").Loaded<Album>} */
  const loaded = useData(`/people/${id}`);
  const header =
    loaded.error &&
    !loaded.data &&
    h(
      Header,
      { title: "Person" },
      h(UndoButton, {}),
      h("a", { class: "button", href: "#/people" }, "All people"),
    );
  return h(
    Fragment,
    {},
    header,
    whenLoaded(loaded, (album) => h(Person, album)),
  );
}
