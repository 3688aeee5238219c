// Every photo and video, by date.

import { useData } from "../core/data.js";
import { count, date, year } from "../core/format.js";
import { pulse } from "../core/pulse.js";
import { place } from "../core/router.js";
import { Button, Empty, Header, whenLoaded } from "../parts/controls.js";
import { clearFilter, filterOf, Filters, isFiltered } from "../parts/filters.js";
import { addFolder } from "../parts/folder-picker.js";
import { PhotoGrid } from "../parts/photo-grid.js";
import { Fragment, h, useMemo, useState } from "../vendor/preact.js";

const FEWEST_A_MONTH = 5;

/** @param {Timeline} timeline */
function totals({ months, durations, undated }) {
  const ids = months.flatMap(({ photos }) => photos);
  const videos = ids.filter((id) => id in durations).length;
  const held = [count(ids.length - videos, "photo"), videos > 0 && count(videos, "video")];
  const leftOut = undated ? `. Left out for having no date: ${count(undated, "photo")}.` : "";
  return held.filter(Boolean).join(" and ") + leftOut;
}

/** By month, or by year if that would leave most rows nearly empty. @param {Timeline} timeline */
function sectionsOf({ months, durations }) {
  const total = months.reduce((sum, { photos }) => sum + photos.length, 0);
  const isSparse = total < FEWEST_A_MONTH * months.length;
  /** @type {Map<string, import("../parts/photo-grid.js").Shot[]>} */
  const periods = new Map();
  for (const { month, photos } of months) {
    const title = isSparse ? year(month) : date(month);
    const shots = photos.map((photo) => ({ photo, duration: durations[photo] }));
    periods.set(title, (periods.get(title) ?? []).concat(shots));
  }
  return [...periods].map(([title, items]) => ({ title, items }));
}

/** @param {{titles: string[], jumpTo: (section: number) => void}} props */
function YearMenu({ titles, jumpTo }) {
  const years = titles.map((title) => title.match(/\d+$/)?.[0] ?? title);
  const options = [...new Set(years)].map((year) =>
    h("option", { value: years.indexOf(year) }, year),
  );
  return (
    options.length > 1 &&
    h(
      "select",
      {
        "aria-label": "Go to a year",
        onChange: ({ target }) =>
          target instanceof HTMLSelectElement && target.value && jumpTo(Number(target.value)),
      },
      h("option", { value: "" }, "Go to a year"),
      options,
    )
  );
}

/** @param {{isFiltered: boolean}} props */
function NoPhotos({ isFiltered }) {
  const isBusy = pulse.use()?.activity;
  if (isFiltered)
    return h(
      Empty,
      { icon: "filter", title: "No photo passes this filter" },
      h(Button, { label: "Clear the filter", run: clearFilter }),
    );
  if (isBusy)
    return h(Empty, {
      icon: "photos",
      title: "Looking for photos",
      text: "They appear here as they are read.",
    });
  return h(
    Empty,
    { icon: "photos", title: "No photos yet", text: "None was found in the library's folders." },
    h(Button, { label: "Add a folder", kind: "primary", run: addFolder }),
  );
}

export function PhotosView() {
  const { params } = place.use();
  /** @type {import("../core/data.js").Loaded<Timeline>} */
  const loaded = useData("/photos", { query: filterOf(params) });
  const timeline = loaded.data;
  const [jump, setJump] = useState(/** @type {{section: number} | undefined} */ (undefined));
  const note = useMemo(() => timeline && totals(timeline), [timeline]);
  const sections = useMemo(() => (timeline ? sectionsOf(timeline) : []), [timeline]);
  return h(
    Fragment,
    {},
    h(Header, { title: "Photos", note }),
    h(PhotoGrid, {
      sections,
      jump,
      tools: h(Filters, {}),
      shortcuts: () =>
        timeline &&
        h(YearMenu, {
          titles: sections.map(({ title }) => title),
          jumpTo: (section) => setJump({ section }),
        }),
      empty: whenLoaded(loaded, () => h(NoPhotos, { isFiltered: isFiltered(params) })),
    }),
  );
}
