// Tells, above every view, what the server is doing and why the gallery may be incomplete.

import { api } from "../core/api.js";
import { count, number, timeLeft } from "../core/format.js";
import { pulse, reachable, refresh, startJob } from "../core/pulse.js";
import { Fragment, h } from "../vendor/preact.js";
import { Avatar, Button, Warning } from "./controls.js";

/** @type {Record<string, string>} */
const STAGES = {
  Scanning: "Listing files",
  Indexing: "Finding faces",
  Grouping: "Grouping faces into people",
};

export function ActivityBar() {
  const now = pulse.use();
  const { fault } = reachable.use();
  if (!now?.activity || fault) return null;
  const { title, stage, done, total, seconds_left, can_stop } = now.activity;
  const amount = total ? `${number(done)} of ${number(total)}` : done > 0 && number(done);
  const words = [STAGES[stage] ?? stage, amount, seconds_left !== null && timeLeft(seconds_left)];
  const stop = () => api("/stop", { body: {} }).then(refresh);
  return h(
    "section",
    { class: "activity card", "aria-label": "Progress" },
    h(
      "div",
      { class: "row" },
      h("b", { role: "status" }, title),
      h("span", { class: "faint grow" }, words.filter(Boolean).join(" · ")),
      can_stop && h(Button, { label: "Stop", run: stop }),
    ),
    h("progress", {
      key: Boolean(total),
      "aria-label": title,
      ...(total ? { max: total, value: done } : {}),
    }),
    now.newest_faces.length > 0 &&
      h(
        "div",
        { class: "newest" },
        now.newest_faces.map((face) => h(Avatar, { key: face, face })),
      ),
  );
}

/** @param {string} text @param {Children} action */
const banner = (text, action) =>
  h("div", { class: "banner", role: "status" }, h(Warning, {}, text), action);

export function Banners() {
  const now = pulse.use();
  const { fault } = reachable.use();
  if (fault) return h("div", { class: "banner lost", role: "alert" }, h(Warning, {}, fault));
  if (!now) return null;
  const { folders, pending, ungrouped } = now.backlog;
  const offline = folders.filter((folder) => folder.offline).length;
  const waiting = pending
    ? `${count(pending, "file")} not read yet`
    : ungrouped > 0 && `${count(ungrouped, "face")} not grouped yet`;
  return h(
    Fragment,
    {},
    waiting &&
      !now.activity &&
      banner(
        `${waiting}, so photos and people may be missing.`,
        h(Button, { label: "Continue", run: () => startJob("/index") }),
      ),
    offline > 0 &&
      banner(
        `${count(offline, "folder is", "folders are")} offline or empty. Only the faces of photos there can be shown.`,
        h("a", { href: "#/library" }, "See which"),
      ),
  );
}
