// Narrows a list of photos by people, dates and folder. The filter is kept in the address.

import { usePeople } from "../core/data.js";
import { date, fileName, nameOf } from "../core/format.js";
import { pulse } from "../core/pulse.js";
import { go, hereWith, place } from "../core/router.js";
import { Fragment, h, useState } from "../vendor/preact.js";
import { Button, Icon } from "./controls.js";
import { pickFolder } from "./folder-picker.js";
import { PersonField } from "./person-field.js";

const NO_FILTER = { with: null, without: null, only: null, from: null, to: null, in: null };

/** @param {URLSearchParams} params */
export const isFiltered = (params) => Object.keys(NO_FILTER).some((key) => params.has(key));

export const clearFilter = () => go(hereWith(NO_FILTER));

/** The address's filter, as the API takes it. @param {URLSearchParams} params @returns {Params} */
export const filterOf = (params) => ({
  people: params.getAll("with").map((id) => `#${id}`),
  without: params.getAll("without").map((id) => `#${id}`),
  only: params.has("with") ? params.get("only") : null,
  taken_from: params.get("from"),
  taken_to: params.get("to"),
  folder: params.get("in"),
});

/** @param {Params} changes */
const change = (changes) => go(hereWith(changes));

async function chooseFolder() {
  const places = (pulse.get()?.backlog.folders ?? []).map(({ path }) => ({
    name: fileName(path),
    path,
  }));
  const start = pulse.get()?.backlog.folders.find((folder) => !folder.offline)?.path;
  const folder = await pickFolder({
    title: "Look in one folder",
    action: "Look here",
    start,
    places,
  });
  if (folder) change({ in: folder });
}

/** @param {{params: URLSearchParams}} props */
function Fields({ params }) {
  /** @param {"with" | "without"} key @param {string} label */
  const people = (key, label) =>
    h(PersonField, {
      label,
      onPick: ({ id }) => change({ [key]: [...new Set([...params.getAll(key), String(id)])] }),
    });
  /** @param {"from" | "to"} key @param {string} label */
  const day = (key, label) => {
    const value = params.get(key) ?? "";
    return h(
      "label",
      { class: "inline" },
      label,
      h("input", {
        key: value,
        type: "text",
        defaultValue: value,
        placeholder: "2019-07",
        title: "A year, a month or a day, such as 2019-07-04",
        onChange: (event) => change({ [key]: event.currentTarget.value.trim() }),
      }),
    );
  };
  const only = h("input", {
    type: "checkbox",
    checked: params.has("only"),
    onChange: () => change({ only: params.has("only") ? null : 1 }),
  });
  return h(
    "div",
    { class: "filter-fields card" },
    people("with", "With a person"),
    people("without", "Without a person"),
    day("from", "From"),
    day("to", "To"),
    h(Button, { label: "In a folder…", icon: "library", run: chooseFolder }),
    params.has("with") && h("label", { class: "check" }, only, "No one else"),
  );
}

export function Filters() {
  const { params } = place.use();
  const [isOpen, setOpen] = useState(false);
  const everyone = usePeople(params.has("with") || params.has("without")).data?.items;
  /** @param {string} id */
  const who = (id) => {
    const person = everyone?.find((one) => one.id === Number(id));
    return person ? nameOf(person) : everyone ? "someone who is gone" : "…";
  };
  /** @type {Record<string, (value: string) => string>} */
  const words = {
    with: (id) => `With ${who(id)}`,
    without: (id) => `Without ${who(id)}`,
    only: () => "No one else",
    from: (day) => `From ${date(day)}`,
    to: (day) => `To ${date(day)}`,
    in: (path) => `In ${fileName(path)}`,
  };
  const chips = [...params]
    .filter(([key]) => Object.hasOwn(words, key))
    .map(([key, value]) => {
      const address = hereWith({ [key]: params.getAll(key).filter((other) => other !== value) });
      return h(
        "a",
        {
          key: key + value,
          class: "chip",
          href: address,
          "aria-label": `Remove: ${words[key](value)}`,
        },
        words[key](value),
        h(Icon, { name: "close" }),
      );
    });
  return h(
    Fragment,
    {},
    h(
      "div",
      { class: "row filters", tabIndex: -1 },
      h(Button, { label: "Filter", icon: "filter", pressed: isOpen, run: () => setOpen(!isOpen) }),
      chips,
    ),
    isOpen && h(Fields, { params }),
  );
}
