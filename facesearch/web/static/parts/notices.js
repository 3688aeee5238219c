// Shows the page's own notices, and the outcomes of the server's jobs.

import { api } from "../core/api.js";
import { count } from "../core/format.js";
import { attempt, dismiss, notices, stays } from "../core/notify.js";
import { pulse, refresh } from "../core/pulse.js";
import { h, useEffect, useRef } from "../vendor/preact.js";
import { Button, FileList } from "./controls.js";

const PASSES_AFTER_MS = 10_000;

/** @param {{notice: import("../core/notify.js").Notice, close: () => unknown}} props */
function Message({ notice, close }) {
  const { text, failed, skipped = [], action } = notice;
  const element = useRef(/** @type {HTMLDivElement | null} */ (null));
  useEffect(() => {
    if (stays(notice)) return;
    const isInUse = () => document.hidden || element.current?.matches(":hover, :focus-within");
    const timer = setInterval(() => isInUse() || attempt(close), PASSES_AFTER_MS);
    return () => clearInterval(timer);
  }, []);
  const leftOut = `${count(skipped.length, "file")} left out`;
  return h(
    "div",
    {
      ref: element,
      class: failed ? "notice failed" : "notice",
      role: failed ? "alert" : undefined,
    },
    h(
      "div",
      {},
      h("p", {}, text, skipped.length > 0 && ` ${leftOut}:`),
      skipped.length > 0 && h(FileList, { files: skipped, label: leftOut }),
    ),
    action && h(Button, { label: action.label, kind: "quiet", run: () => (close(), action.run()) }),
    h(Button, { label: "Dismiss", icon: "close", kind: "round", run: close }),
  );
}

export function Notices() {
  const outcomes = (pulse.use()?.outcomes ?? []).filter(
    (outcome, n, all) => stays(outcome) || n === all.length - 1,
  );
  /** Passing outcomes that this one has replaced go with it. @param {Outcome} outcome */
  const forget = async (outcome) => {
    const read = pulse
      .get()
      ?.outcomes.filter((one) => one.id === outcome.id || (one.id < outcome.id && !stays(one)));
    await Promise.all((read ?? []).map(({ id }) => api(`/outcomes/${id}`, { method: "DELETE" })));
    await refresh();
  };
  return h(
    "section",
    { class: "notices", "aria-label": "Notices", "aria-live": "polite" },
    outcomes.map((notice) => h(Message, { key: notice.id, notice, close: () => forget(notice) })),
    notices
      .use()
      .map((notice) => h(Message, { key: notice, notice, close: () => dismiss(notice) })),
  );
}
