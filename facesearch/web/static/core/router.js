// The address says what is shown, as in #/people/7?photo=12. Each entry of the browser's history
// also remembers its scroll position and the like, so that Back and reload keep the place.

import { queryOf } from "./api.js";
import { store } from "./store.js";

const SAVE_AFTER_MS = 300; // Browsers limit how often history may be written.

function read() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), params: new URLSearchParams(query) };
}

export const place = store(read());

/** @type {{scroll?: number, cell?: number, skipped?: string[], over?: boolean}} */
let memory = history.state ?? {};
let saving = 0;

function save() {
  clearTimeout(saving);
  history.replaceState(memory, "");
}

export const recall = () => memory;

/** @param {typeof memory} more */
export function remember(more) {
  memory = { ...memory, ...more };
  clearTimeout(saving);
  saving = setTimeout(save, SAVE_AFTER_MS);
}

/** @param {string} path @param {Params} [params] */
export const href = (path, params = {}) => `#${path}?${queryOf(params)}`.replace(/\?$/, "");

/** The present address, with these parameters replaced. @param {Params} changes */
export function hereWith(changes) {
  const { path, params } = place.get();
  const kept = Object.fromEntries([...params.keys()].map((key) => [key, params.getAll(key)]));
  return href(`/${path.join("/")}`, { ...kept, ...changes });
}

/** Go to the top of another view or list. @param {string} address */
export function go(address) {
  if (address !== location.hash) push(address, {});
  restoreScroll(0);
}

/** Open a screen over the view, which keeps its place. @param {string} address */
export const openOver = (address) => push(address, { ...memory, over: true });

/** Close such a screen. @param {Params} changes What to change if it was opened by its address. */
export const closeOver = (changes) => (memory.over ? history.back() : replace(hereWith(changes)));

/** Change the address without adding to the history. @param {string} address */
export function replace(address) {
  history.replaceState(memory, "", address);
  place.set(read());
}

/** @param {string} address @param {typeof memory} fresh */
function push(address, fresh) {
  save();
  history.pushState((memory = fresh), "", address);
  place.set(read());
}

// A view is short until its list has loaded, so the position is tried again as the page grows.
let wantedScroll = /** @type {number | null} */ (null);

function tryScroll() {
  if (wantedScroll === null) return;
  scrollTo(0, wantedScroll);
  if (Math.abs(scrollY - wantedScroll) < 1) wantedScroll = null;
}

/** @param {number} top */
function restoreScroll(top) {
  wantedScroll = top;
  queueMicrotask(tryScroll); // once the new view is drawn
}

history.scrollRestoration = "manual";
restoreScroll(memory.scroll ?? 0);
new ResizeObserver(tryScroll).observe(document.body);
for (const gesture of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(gesture, () => (wantedScroll = null), { passive: true });
}
addEventListener("scroll", () => wantedScroll === null && remember({ scroll: scrollY }));
addEventListener("beforeunload", save);
addEventListener("popstate", () => {
  clearTimeout(saving);
  memory = history.state ?? {};
  place.set(read());
  restoreScroll(memory.scroll ?? 0);
});
addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href^='#/']");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!(link instanceof HTMLAnchorElement) || event.defaultPrevented || wantsNewTab) return;
  event.preventDefault();
  ("over" in link.dataset ? openOver : go)(link.hash);
});
