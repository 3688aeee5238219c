// A value that several parts of the page share.

import { useLayoutEffect, useState } from "../vendor/preact.js";

/**
 * @template T
 * @param {T} value
 */
export function store(value) {
  /** @type {Set<() => void>} */
  const listeners = new Set();
  return {
    get: () => value,
    /** @param {T} next */
    set(next) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) listener();
    },
    /** A hook, which draws its component again whenever the value changes. */
    use() {
      const [, redraw] = useState({});
      const drawn = value;
      useLayoutEffect(() => {
        const listener = () => redraw({});
        listeners.add(listener);
        if (value !== drawn) listener();
        return () => void listeners.delete(listener);
      }, []);
      return value;
    },
  };
}
