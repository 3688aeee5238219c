// Loads what a view shows, and loads it again whenever the gallery changes.

import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { api, messageOf, Unreachable } from "./api.js";
import { version } from "./pulse.js";

/**
 * @template T
 * @typedef {object} Loaded
 * @property {T} [data] It stays while a newer answer is on its way.
 * @property {string} [error]
 * @property {boolean} fresh No newer answer is on its way.
 * @property {() => void} retry
 */

/**
 * @param {string | null} path With null, nothing is loaded.
 * @param {import("./api.js").Request} [request]
 * @returns {Loaded<any>}
 */
export function useData(path, request = {}) {
  const key = path ? JSON.stringify([path, request]) : "";
  const wanted = version.use();
  const nothing = { key: "", version: "", data: undefined, error: "" };
  const [answer, setAnswer] = useState(nothing);
  const asking = useRef("");
  const fresh = answer.key === key && answer.version === wanted;
  const kept = answer.key === key ? answer : nothing;

  useLayoutEffect(() => {
    if (!path || fresh || asking.current === key) return;
    asking.current = key;
    /** @param {any} data @param {string} error */
    const arrive = (data, error) => {
      if (asking.current !== key) return;
      asking.current = "";
      setAnswer({ key, version: wanted, data, error });
    };
    api(path, request).then(
      (data) => arrive(data, ""),
      (error) => arrive(error instanceof Unreachable ? kept.data : undefined, messageOf(error)),
    );
  }, [key, wanted, answer]);

  return { data: kept.data, error: kept.error, fresh, retry: () => setAnswer(nothing) };
}

/** @returns {Loaded<Page<Summary>>} */
export const usePeople = (wanted = true) => useData(wanted ? "/people" : null);
