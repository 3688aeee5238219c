// Keyboard shortcuts. They rest while text is typed, and while a dialog covers their owner.

import { useLayoutEffect, useRef } from "../vendor/preact.js";
import { attempt } from "./notify.js";

const TAKES_KEYS = "input:not([type=checkbox], [type=radio]), select, textarea";

/** Such as "ArrowLeft", "y" or "Ctrl+z". A Mac's Command counts as Ctrl. @param {KeyboardEvent} event */
export function keyName({ key = "", ctrlKey, metaKey, altKey }) {
  const modifiers = `${ctrlKey || metaKey ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}`;
  return modifiers + (key.length === 1 ? key.toLowerCase() : key);
}

/**
 * @param {Record<string, (() => unknown) | false | undefined>} shortcuts
 * @returns A ref, to put on the element that owns them.
 */
export function useKeys(shortcuts) {
  const owner = useRef(/** @type {any} */ (null));
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const listen = (event) => {
      const action = shortcuts[keyName(event)];
      const topmost = [...document.querySelectorAll("dialog[open]")].at(-1) ?? null;
      const isTyping = event.target instanceof Element && event.target.matches(TAKES_KEYS);
      if (!action || isTyping || event.defaultPrevented) return;
      if (!owner.current || owner.current.closest("dialog") !== topmost) return;
      event.preventDefault();
      // A held key may step on, but must not answer one question after another.
      if (!event.repeat || event.key.startsWith("Arrow")) attempt(action);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
  return owner;
}
