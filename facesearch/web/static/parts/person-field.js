// A text field that completes the names of known people.

import { usePeople } from "../core/data.js";
import { count } from "../core/format.js";
import { matching } from "../core/names.js";
import { h, useId, useState } from "../vendor/preact.js";
import { Avatar } from "./controls.js";

const MOST_OPTIONS = 6;

/**
 * Without `onText` only a known person can be given, so Enter takes the first that is offered.
 * @param {object} props
 * @param {string} props.label
 * @param {(person: Summary) => void} props.onPick
 * @param {(text: string) => void} [props.onText]
 * @param {string} [props.initial]
 * @param {boolean} [props.autofocus]
 */
export function PersonField({ label, onPick, onText, initial = "", autofocus }) {
  const [text, setText] = useState(initial);
  const [isOpen, setOpen] = useState(false);
  const [wasUsed, setUsed] = useState(false);
  const first = onText ? -1 : 0;
  const [active, setActive] = useState(first);
  const everyone = usePeople(wasUsed).data?.items;
  const options = isOpen && everyone ? matching(everyone, text).slice(0, MOST_OPTIONS) : [];
  const id = useId();

  /** @param {Summary} person */
  function pick(person) {
    setText(onText ? (person.name ?? "") : "");
    setOpen(false);
    onPick(person);
  }
  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    if (event.key === "ArrowDown") setActive(isOpen ? Math.min(active + 1, options.length - 1) : 0);
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, first));
    else if (event.key === "Enter" && options[active]) pick(options[active]);
    else if (event.key === "Escape" && options.length) setOpen(false);
    else return;
    if (event.key.startsWith("Arrow")) setOpen(true);
    event.preventDefault();
  }
  const input = h("input", {
    type: "text",
    role: "combobox",
    value: text,
    placeholder: label,
    autocomplete: "off",
    autofocus,
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": options.length > 0,
    "aria-activedescendant": options[active] && `${id}-${active}`,
    onKeyDown,
    onClick: () => setOpen(true),
    onFocus: (event) => (setUsed(true), event.currentTarget.select()),
    onBlur: () => setOpen(false),
    onInput({ currentTarget: { value } }) {
      setText(value);
      setActive(first);
      setOpen(true);
      setUsed(true);
      onText?.(value);
    },
  });
  const items = options.map((person, n) =>
    h(
      "li",
      {
        key: person.id,
        id: `${id}-${n}`,
        role: "option",
        "aria-selected": n === active,
        onMouseDown: (event) => event.preventDefault(), // The field keeps the focus.
        onClick: () => pick(person),
      },
      h(Avatar, { face: person.cover }),
      h("span", { class: "grow" }, person.name),
      h("small", {}, count(person.photos, "photo")),
    ),
  );
  const findsNoOne = isOpen && everyone && !onText && !options.length;
  return h(
    "div",
    { class: "person-field" },
    input,
    h(
      "ul",
      {
        id,
        class: "options",
        role: "listbox",
        "aria-label": "Known people",
        hidden: !options.length,
      },
      items,
    ),
    findsNoOne &&
      h(
        "p",
        { class: "options faint", role: "status" },
        text ? "No one has that name." : "No one has a name yet.",
      ),
  );
}
