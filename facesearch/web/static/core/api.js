// Requests to the server. Each carries the token from the page's own address.

const token = new URLSearchParams(location.search).get("token") ?? "";

/** The server cannot be reached, or no longer knows this page. */
export class Unreachable extends Error {}

/** @param {Params} params A list repeats its key, and an empty value is left out. */
export function queryOf(params) {
  const pairs = Object.entries(params).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => [key, String(value)]),
  );
  return new URLSearchParams(pairs.filter(([, value]) => value !== ""));
}

/** @param {string} path @param {Params} [query] */
export const url = (path, query = {}) => `/api${path}?${queryOf({ ...query, token })}`;

/** @param {number} face */
export const cropUrl = (face) => url(`/faces/${face}/crop`);

/** @param {number} face */
export const closeUpUrl = (face) => url(`/faces/${face}/close-up`);

/** @param {number} photo @param {number} side @param {number | null} [time] */
export const pictureUrl = (photo, side, time) => url(`/photos/${photo}/picture`, { side, time });

/** @param {number} photo @param {number | null} [time] */
export const thumbnailUrl = (photo, time) => url(`/photos/${photo}/thumbnail`, { time });

/** @typedef {{method?: string, query?: Params, body?: object}} Request */

/**
 * A request with a body is a POST. What it throws has a message that is fit to show.
 * @param {string} path
 * @param {Request} [request]
 * @returns {Promise<any>}
 */
export async function api(path, { method, query, body } = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(url(path, query), {
    method: method ?? (body ? "POST" : "GET"),
    headers: body && !isFile ? { "Content-Type": "application/json" } : {},
    body: isFile ? body : body && JSON.stringify(body),
    priority: "high", // ahead of any thumbnails
  }).catch(() => {
    throw new Unreachable("facesearch does not answer. It may have been stopped.");
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401) {
    throw new Unreachable(
      "This address is out of date. Use the one that facesearch opened when it last started.",
    );
  }
  if (response.status === 422) throw new Error("That address or value is not valid.");
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? "Something went wrong. The window that runs facesearch says what.");
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
