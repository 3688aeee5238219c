// Messages for the user. An error, or one with a list of files, stays until it is dismissed.

import { messageOf } from "./api.js";
import { store } from "./store.js";

/**
 * @typedef {object} Notice
 * @property {string} text
 * @property {boolean} [failed]
 * @property {Skipped[]} [skipped]
 * @property {{label: string, run: () => unknown}} [action]
 */

export const notices = store(/** @type {Notice[]} */ ([]));

/** @param {Notice} notice */
export const stays = (notice) => Boolean(notice.failed || notice.skipped?.length);

/** It replaces the passing notices, and any that says the same. @param {Notice} notice */
export function notify(notice) {
  const kept = notices.get().filter((other) => stays(other) && other.text !== notice.text);
  notices.set([...kept, notice]);
}

/** @param {Notice} notice */
export const dismiss = (notice) => notices.set(notices.get().filter((other) => other !== notice));

/** Do something that the user asked for, and tell them if it fails. @param {() => unknown} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    notify({ text: messageOf(error), failed: true });
  }
}
