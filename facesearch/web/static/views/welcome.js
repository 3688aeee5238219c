// What a gallery with no folders shows.

import { pulse } from "../core/pulse.js";
import { Button } from "../parts/controls.js";
import { addFolder } from "../parts/folder-picker.js";
import { h, useLayoutEffect } from "../vendor/preact.js";

const PROMISES = [
  ["Find anyone", "Drop in one photo of a person, and see every other that they are in."],
  ["Clear out copies", "Compare duplicates side by side, and put back whatever you move."],
  ["Keep it private", "Nothing leaves this computer, and no photo is changed unless you ask."],
];

export function WelcomeView() {
  useLayoutEffect(() => void (document.title = "Welcome · facesearch"), []);
  return h(
    "div",
    { class: "welcome" },
    h("img", { src: "/static/icon.svg", alt: "" }),
    h("h1", {}, "Where are your photos?"),
    h(
      "p",
      { class: "faint" },
      "Choose a folder. facesearch looks through it and every folder inside, and groups the faces into people.",
    ),
    h(Button, {
      label: "Choose a folder",
      icon: "library",
      kind: "primary",
      disabled: Boolean(pulse.use()?.activity),
      run: addFolder,
    }),
    h(
      "ul",
      {},
      PROMISES.map(([title, text]) =>
        h("li", { class: "card" }, h("b", {}, title), h("p", { class: "faint" }, text)),
      ),
    ),
  );
}
