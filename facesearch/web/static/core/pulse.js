// Asks the server what is going on, so that the page follows jobs, other tabs and changed folders.

import { api, messageOf } from "./api.js";
import { store } from "./store.js";

const IDLE_MS = 1000;
const BUSY_MS = 300;
const LISTS_WHILE_BUSY_MS = 3000; // Indexing changes the gallery every second.

export const pulse = store(/** @type {Pulse | null} */ (null));
/** Changes whenever lists should be loaded again. */
export const version = store("");
export const reachable = store({ fault: "", outages: 0 });

let asked = 0;
let answered = 0;
let versionSetAt = 0;

/** @param {boolean} urgent */
async function beat(urgent) {
  const turn = ++asked;
  const { fault, outages } = reachable.get();
  try {
    /** @type {Pulse} */
    const now = await api("/pulse");
    if (turn < answered) return;
    answered = turn;
    if (fault) reachable.set({ fault: "", outages });
    if (urgent || !now.activity || Date.now() - versionSetAt > LISTS_WHILE_BUSY_MS) {
      version.set(`${now.version} ${outages}`);
      versionSetAt = Date.now();
    }
    if (JSON.stringify(now) !== JSON.stringify(pulse.get())) pulse.set(now);
  } catch (error) {
    if (messageOf(error) !== fault)
      reachable.set({ fault: messageOf(error), outages: outages + 1 });
  }
}

/** Look now, after a change that this page has made. */
export const refresh = () => beat(true);

export async function startPulse() {
  document.addEventListener("visibilitychange", refresh);
  for (;;) {
    if (!document.hidden || !pulse.get()) await beat(false);
    await new Promise((wake) => setTimeout(wake, pulse.get()?.activity ? BUSY_MS : IDLE_MS));
  }
}

/** Start a background job. Its outcome arrives as a notice. @param {string} path */
export const startJob = (path, body = {}) => api(path, { body }).finally(refresh);
