import { api, h, notify } from "./common.js";
import { duplicatesView } from "./duplicates.js";
import { libraryView } from "./library.js";
import { peopleView, personView } from "./people.js";
import { searchView } from "./search.js";

const views = new Map(
  Object.entries({ search: searchView, people: peopleView, duplicates: duplicatesView, library: libraryView }),
);
let turn = 0;
let hasFolders = false;

const howToStart = () =>
  h(
    "div.empty",
    {},
    h("h2", {}, "The gallery is empty"),
    h("p", {}, "Add a folder of photos in a terminal, then load this page again:"),
    h("code", {}, "facesearch index ~/Pictures"),
  );

async function draw() {
  const mine = ++turn;
  const [asked, id] = location.hash.slice(1).split("/");
  const name = views.has(asked) ? asked : "people";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  let content;
  try {
    hasFolders ||= (await api("/status")).folders.length > 0;
    if (!hasFolders) content = howToStart();
    else content = await (name === "people" && id ? personView(Number(id)) : views.get(name)());
  } catch (error) {
    content = h("p.empty", {}, error.message);
  }
  if (mine === turn) document.querySelector("main").replaceChildren(content);
}

addEventListener("hashchange", draw);
addEventListener("unhandledrejection", ({ reason }) => notify(reason.message, true));
draw();
