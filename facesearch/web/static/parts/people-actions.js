// Naming, merging, hiding and forgetting, each with the question that it asks first.

import { api } from "../core/api.js";
import { count, nameOf } from "../core/format.js";
import { startJob } from "../core/pulse.js";
import { href, place, replace } from "../core/router.js";
import { h, useRef, useState } from "../vendor/preact.js";
import { Avatar } from "./controls.js";
import { ask, Form } from "./dialog.js";
import { edit } from "./editing.js";
import { PersonField } from "./person-field.js";

/** @param {Summary} person @param {Children} [control] */
const personRow = (person, control) =>
  h(
    control ? "label" : "div",
    { key: person.id, class: "person-row" },
    control,
    h(Avatar, { face: person.cover }),
    h("span", {}, h("b", {}, nameOf(person)), h("small", {}, count(person.photos, "photo"))),
  );

/**
 * @typedef {object} NameQuestion
 * @property {number | null} face
 * @property {string} hint
 * @property {string} [initial]
 * @property {string} [whole] The label of a box that extends the name to the face's whole group.
 */

/** @param {NameQuestion & {answer: (given?: {name: string, isWhole: boolean}) => void}} props */
function NameForm({ face, hint, initial = "", whole, answer }) {
  const name = useRef(initial); // Enter may come before the last letter has been drawn.
  const [isWhole, setWhole] = useState(Boolean(whole));
  return h(
    Form,
    {
      action: "Save",
      submit: () => answer({ name: name.current.trim(), isWhole }),
      cancel: answer,
    },
    h(
      "div",
      { class: "naming" },
      h(Avatar, { face }),
      h(PersonField, {
        label: "Name",
        initial,
        autofocus: true,
        onText: (text) => (name.current = text),
        onPick: (person) => answer({ name: person.name ?? "", isWhole }),
      }),
    ),
    whole &&
      h(
        "label",
        { class: "check" },
        h("input", { type: "checkbox", checked: isWhole, onChange: () => setWhole(!isWhole) }),
        whole,
      ),
    h("p", { class: "faint" }, hint),
  );
}

/** @param {string} title @param {NameQuestion} question @returns {Promise<{name: string, isWhole: boolean} | undefined>} */
const askName = (title, question) => ask(title, (answer) => h(NameForm, { ...question, answer }));

/** Ask for a person's name. @param {Summary} person */
export async function rename(person) {
  const hint = person.name
    ? "Leave it empty to take the name off."
    : "Type a new name, or pick someone who is known.";
  const given = await askName(person.name ? "Change the name" : "Who is this?", {
    face: person.cover,
    hint,
    initial: person.name ?? "",
  });
  return given && giveName(person, given.name);
}

/** If someone has the name already, it offers to merge them. @param {Summary} person @param {string} name */
export async function giveName(person, name) {
  if (name === (person.name ?? "")) return;
  /** @type {Summary | null} */
  const namesake = name ? await api("/people/namesake", { body: { name } }) : null;
  if (namesake && namesake.id !== person.id) {
    return merge(
      [namesake, person],
      `Someone is called ${namesake.name} already. Are they the same person?`,
    );
  }
  return edit(
    `/people/${person.id}/name`,
    { name },
    name ? `Named ${name}.` : `Took the name ${person.name} off.`,
  );
}

/** @param {{people: Summary[], answer: (kept?: Summary) => void}} props */
function MergeForm({ people, answer }) {
  const named = people.filter((person) => person.name);
  const [kept, setKept] = useState(named[0] ?? people[0]);
  /** @param {Summary} person */
  const choice = (person) =>
    named.length > 1 &&
    person.name &&
    h("input", {
      type: "radio",
      name: "kept",
      checked: person === kept,
      onChange: () => setKept(person),
    });
  return h(
    Form,
    { action: "Merge", submit: () => answer(kept), cancel: answer },
    h(
      "div",
      { class: "person-rows" },
      people.map((person) => personRow(person, choice(person))),
    ),
    h(
      "p",
      {},
      kept.name
        ? `They will be one person, called ${kept.name}.`
        : "They will be one person, with no name yet.",
    ),
  );
}

/** @param {Summary[]} people */
export async function merge(people, title = `Merge ${people.length} people?`) {
  /** @type {Summary | undefined} */
  const kept = await ask(title, (answer) => h(MergeForm, { people, answer }));
  return kept && mergeInto(kept, people);
}

/** @param {Summary} kept @param {Summary[]} people */
export async function mergeInto(kept, people) {
  const ids = new Set([kept, ...people].map((person) => person.id));
  const text = `Merged ${ids.size} people${kept.name ? ` as ${kept.name}` : ""}.`;
  const edited = await edit("/people/merge", { people: [...ids] }, text);
  // If the view is of someone who was merged away, it follows them.
  const { path, params } = place.get();
  if (path[0] === "people" && ids.has(Number(path[1])))
    replace(href(`/people/${kept.id}`, Object.fromEntries(params)));
  return edited;
}

/**
 * Ask whose these faces are, and move them there.
 * @param {Sighting[]} faces
 * @param {boolean} offersGroup For one face of an unnamed person, offer to name that person.
 */
export async function moveFaces(faces, offersGroup = true) {
  const [first] = faces;
  const isOfUnnamedGroup = offersGroup && faces.length === 1 && first.person && !first.name;
  /** @type {Summary | null} */
  const group = isOfUnnamedGroup ? (await api(`/people/${first.person}`)).person : null;
  const others = group ? group.photos - 1 : 0;
  const given = await askName(
    faces.length === 1 ? "Who is this?" : `Who are these ${faces.length} faces?`,
    {
      face: first.face,
      hint: "Leave it empty to make a new person with no name.",
      whole: others > 0 ? `Also in the ${count(others, "other photo")} of this person` : undefined,
    },
  );
  if (!given) return;
  if (group && given.isWhole && given.name) return giveName(group, given.name);
  const body = { faces: faces.map(({ face }) => face), name: given.name || null };
  return edit(
    "/faces/assign",
    body,
    `Moved ${count(faces.length, "face")} to ${given.name || "a new person"}.`,
  );
}

/** @param {{id: number, name: string | null}} person @param {number[]} faces */
export const confirmFaces = ({ id, name }, faces) =>
  edit(
    `/people/${id}/confirm`,
    { faces },
    `Confirmed ${count(faces.length, "face")}${name ? ` as ${name}` : ""}.`,
  );

/** @param {{id: number, name: string | null}} person @param {number[]} faces */
export const rejectFaces = ({ id, name }, faces) =>
  edit(
    `/people/${id}/reject`,
    { faces },
    `Took ${count(faces.length, "face")} from ${name ?? "this person"}.`,
  );

/** @param {Summary[]} people @param {boolean} hidden */
export function hide(people, hidden) {
  const text = `${count(people.length, "person is", "people are")} ${hidden ? "hidden" : "shown again"}.`;
  return edit("/people/hide", { people: people.map(({ id }) => id), hidden }, text);
}

/** @param {{person: Summary, alike: Summary[], answer: (ids?: number[]) => void}} props */
function ForgetForm({ person, alike, answer }) {
  const [ids, setIds] = useState([person.id]);
  /** @param {Summary} other */
  const box = ({ id }) =>
    h("input", {
      type: "checkbox",
      checked: ids.includes(id),
      onChange: () => setIds(ids.includes(id) ? ids.filter((one) => one !== id) : [...ids, id]),
    });
  return h(
    Form,
    { action: "Forget for good", dangerous: true, submit: () => answer(ids), cancel: answer },
    personRow(person),
    h(
      "p",
      {},
      "Their name and faces are erased from the library, and are not found again in these photos. No photo is changed.",
    ),
    h(
      "p",
      {},
      h("b", {}, "This cannot be undone,"),
      " and earlier edits can no longer be undone either.",
    ),
    alike.length > 0 &&
      h(
        "fieldset",
        { class: "person-rows" },
        h("legend", {}, "These may be the same person. Tick any to forget too."),
        alike.map((other) => personRow(other, box(other))),
      ),
  );
}

/** @param {Summary} person @returns {Promise<boolean>} Whether the user went through with it. */
export async function forget(person) {
  const alike = await api(`/people/${person.id}/alike`);
  const people = await ask(`Forget ${person.name ?? "this person"}?`, (answer) =>
    h(ForgetForm, { person, alike, answer }),
  );
  if (people) await startJob("/people/forget", { people });
  return Boolean(people);
}
