// When the focused element is removed, a browser drops the focus to the top of the page.
// This moves it to the nearest thing that is left.

const HOME = "[data-home]"; // where a part of the page would like the focus to be

export function keepFocus() {
  /** @type {HTMLElement[]} */
  let ancestry = [];
  addEventListener("focusin", (event) => {
    ancestry = event.composedPath().filter((node) => node instanceof HTMLElement);
  });
  new MutationObserver(() => {
    if (ancestry[0]?.isConnected !== false || document.activeElement !== document.body) return;
    for (const around of ancestry.filter((element) => element.isConnected)) {
      const home = around.querySelector(HOME) ?? (around.matches("[tabindex='-1']") && around);
      if (home instanceof HTMLElement) home.focus({ preventScroll: true });
      if (document.activeElement !== document.body) return;
    }
  }).observe(document.body, { childList: true, subtree: true });
}
