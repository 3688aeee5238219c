// One question about people at a time, the most useful first. A key answers each.

import { closeUpUrl } from "../core/api.js";
import { useData } from "../core/data.js";
import { count, nameOf } from "../core/format.js";
import { useKeys } from "../core/keys.js";
import { recall, remember } from "../core/router.js";
import { Avatar, Button, Empty, Header, Picture, whenLoaded } from "../parts/controls.js";
import { edit, UndoButton } from "../parts/editing.js";
import {
  confirmFaces,
  hide,
  merge,
  mergeInto,
  rejectFaces,
  rename,
} from "../parts/people-actions.js";
import { Fragment, h, useState } from "../vendor/preact.js";

const MORE_FACES = 5;

/** @typedef {{label: string, key: string, run: () => Promise<unknown>}} Answer */

/** @param {Question} question */
const keyOf = ({ kind, people, face }) => `${kind} ${people.map(({ id }) => id)} ${face}`;

/** @param {Question} question @returns {{title: string, answers: Answer[]}} */
function wordsOf({ kind, people, face }) {
  const [first, second] = people;
  if (kind === "same") {
    const apart = () =>
      edit("/people/apart", { people: [first.id, second.id] }, "Noted as two people.");
    // If both have names, the user must say which stays.
    const same = () => (second.name ? merge(people) : mergeInto(first, people));
    return {
      title: "Are these the same person?",
      answers: [
        { label: "Same person", key: "Y", run: same },
        { label: "Different people", key: "N", run: apart },
      ],
    };
  }
  if (face !== null) {
    return {
      title: `Is this ${first.name}?`,
      answers: [
        { label: "Yes", key: "Y", run: () => confirmFaces(first, [face]) },
        { label: "No", key: "N", run: () => rejectFaces(first, [face]) },
      ],
    };
  }
  return {
    title: "Who is this?",
    answers: [
      { label: "Add a name", key: "A", run: () => rename(first) },
      { label: "A stranger: hide", key: "H", run: () => hide(people, true) },
    ],
  };
}

/** @param {{person: Summary, except: number | null}} props */
function Portrait({ person, except }) {
  /** @type {Sighting[]} */
  const faces = useData(`/people/${person.id}`).data?.faces ?? [];
  const others = faces.filter(({ face }) => face !== person.cover && face !== except);
  const spread = others.filter((_, n) => n % Math.ceil(others.length / MORE_FACES) === 0);
  const main = person.cover === except ? others[0]?.face : person.cover;
  return h(
    "figure",
    {},
    main && h(Picture, { src: closeUpUrl(main), class: "close-up" }),
    h(
      "div",
      { class: "more" },
      spread.map(({ face }) => h(Avatar, { key: face, face })),
    ),
    h(
      "figcaption",
      {},
      h("a", { href: `#/people/${person.id}` }, nameOf(person)),
      h("small", {}, count(person.photos, "photo")),
    ),
  );
}

/** @param {{question: Question, fresh: boolean, skip: () => void}} props */
function Asking({ question, fresh, skip }) {
  const { title, answers } = wordsOf(question);
  const [isAnswering, setAnswering] = useState(false);
  const disabled = isAnswering || !fresh; // so that a second key press does not answer twice
  /** @param {Answer} answer */
  const give =
    ({ run }) =>
    async () => {
      setAnswering(true);
      await run().finally(() => setAnswering(false));
    };
  const keys = useKeys(
    disabled
      ? {}
      : {
          s: skip,
          ...Object.fromEntries(answers.map((answer) => [answer.key.toLowerCase(), give(answer)])),
        },
  );
  const { people, face } = question;
  return h(
    "section",
    { ref: keys, class: "asking card", tabIndex: -1, "aria-busy": disabled },
    h("h2", { "aria-live": "polite" }, title),
    h(
      "div",
      { key: keyOf(question), class: "portraits" },
      face &&
        h(
          "figure",
          {},
          h(Picture, { src: closeUpUrl(face), class: "close-up" }),
          h("figcaption", {}, "This face"),
        ),
      people.map((person) => h(Portrait, { person, except: face })),
    ),
    h(
      "div",
      { class: "row" },
      answers.map((answer, n) =>
        h(Button, {
          label: answer.label,
          shortcut: answer.key,
          kind: n ? undefined : "primary",
          disabled,
          run: give(answer),
        }),
      ),
      h(Button, { label: "Skip", shortcut: "S", kind: "quiet", disabled, run: skip }),
    ),
  );
}

export function ReviewView() {
  const [skipped, setSkipped] = useState(recall().skipped ?? []);
  /** @type {import("../core/data.js").Loaded<Page<Question>>} */
  const loaded = useData("/questions");
  const left = loaded.data?.items.filter((question) => !skipped.includes(keyOf(question))) ?? [];
  /** @param {string[]} keys */
  function skipOnly(keys) {
    setSkipped(keys);
    remember({ skipped: keys });
  }
  const draw = () =>
    left.length
      ? h(Asking, {
          question: left[0],
          fresh: loaded.fresh,
          skip: () => skipOnly([...skipped, keyOf(left[0])]),
        })
      : h(
          Empty,
          {
            icon: "review",
            title: "Nothing to review",
            text: "New questions appear as photos are added.",
          },
          Boolean(loaded.data?.total) &&
            h(Button, { label: "Ask the skipped ones again", run: () => skipOnly([]) }),
        );
  return h(
    Fragment,
    {},
    h(
      Header,
      {
        title: "Review",
        note: left.length > 0 && `${count(left.length, "question")}, the most useful first`,
      },
      h(UndoButton, {}),
    ),
    whenLoaded(loaded, draw, "Looking for questions"),
  );
}
