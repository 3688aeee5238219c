// The frame around every view: the navigation, what is going on, and which view the address means.

import { keepFocus } from "./core/focus.js";
import { pulse, reachable, startPulse } from "./core/pulse.js";
import { place } from "./core/router.js";
import { ActivityBar, Banners } from "./parts/activity.js";
import { Icon, Loading } from "./parts/controls.js";
import { Dialogs, openScreens } from "./parts/dialog.js";
import { DropTarget } from "./parts/dropping.js";
import { Notices } from "./parts/notices.js";
import { Fragment, h, render, useLayoutEffect, useRef } from "./vendor/preact.js";
import { DuplicatesView } from "./views/duplicates.js";
import { HeldView } from "./views/held.js";
import { LibraryView } from "./views/library.js";
import { PeopleView } from "./views/people.js";
import { PersonView } from "./views/person.js";
import { PhotosView } from "./views/photos.js";
import { ReviewView } from "./views/review.js";
import { SearchView } from "./views/search.js";
import { WelcomeView } from "./views/welcome.js";

const SECTIONS = /** @type {const} */ ([
  ["photos", "Photos"],
  ["search", "Search"],
  ["people", "People"],
  ["review", "Review"],
  ["duplicates", "Duplicates"],
  ["library", "Library"],
]);

/** @param {string[]} path */
function viewAt([section, rest]) {
  switch (section) {
    case "search":
      return h(SearchView, {});
    case "people":
      return /^\d+$/.test(rest)
        ? h(PersonView, { key: rest, id: Number(rest) })
        : h(PeopleView, {});
    case "review":
      return h(ReviewView, {});
    case "duplicates":
      return rest === "held" ? h(HeldView, {}) : h(DuplicatesView, {});
    case "library":
      return h(LibraryView, {});
    default:
      return h(PhotosView, {});
  }
}

function Navigation() {
  const [current = "photos"] = place.use().path;
  const links = SECTIONS.map(([section, label]) =>
    h(
      "a",
      { href: `#/${section}`, "aria-current": section === current ? "page" : undefined },
      h(Icon, { name: section }),
      label,
    ),
  );
  const brand = h(
    "div",
    { class: "brand" },
    h("img", { src: "/static/icon.svg", alt: "" }),
    "facesearch",
  );
  // The progress bar scrolls away with the view, and this does not.
  const activity = pulse.use()?.activity;
  const isLost = reachable.use().fault;
  const working =
    activity &&
    !isLost &&
    h("p", { class: "working" }, h("span", { class: "spinner" }), activity.title);
  return h("nav", { class: "sections", "aria-label": "Sections" }, brand, links, working);
}

function Main() {
  const { path } = place.use();
  const now = pulse.use();
  const { fault } = reachable.use();
  // A new view takes the focus, as a new page would, so that Tab need not pass the navigation.
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => main.current?.focus({ preventScroll: true }), [path.join("/")]);
  const view = now && (now.backlog.folders.length ? viewAt(path) : h(WelcomeView, {}));
  return h(
    "main",
    { ref: main, tabIndex: -1 },
    h(Banners, {}),
    h(ActivityBar, {}),
    view ?? (!fault && h(Loading, {})),
  );
}

function App() {
  // A screen makes the rest of the page inert, so it shows the notices itself.
  const notices = openScreens.use() === 0 && h(Notices, {});
  return h(
    Fragment,
    {},
    h(Navigation, {}),
    h(Main, {}),
    notices,
    h(DropTarget, {}),
    h(Dialogs, {}),
  );
}

keepFocus();
startPulse();
render(h(App, {}), document.body.appendChild(document.createElement("div")));
