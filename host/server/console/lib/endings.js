// Telling the user when a job that they started or looked at ends, whichever page they are on by then.

import { get, path, pause } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { toast } from "./toasts.js";

const POLL_MS = 3000;
const NEWS = { done: "is done", failed: "has failed", cancelled: "was cancelled" };

const awaited = new Set();

/** Call it with every status seen. */
export function noteStatus({ job, name, plugin, state, tasks }) {
  if (state === "running") return awaited.add(job);
  if (!awaited.delete(job)) return;
  const failures = state === "done" && tasks.failed > 0 ? `, with ${count(tasks.failed, "failed task")}` : "";
  announce(job, `${name ?? plugin} ${NEWS[state]}${failures}`, state === "failed" || failures ? "bad" : "good");
}

export const forgetJobs = () => awaited.clear();

export async function announceEndings() {
  for (;;) {
    await pause(POLL_MS);
    for (const job of [...awaited]) {
      await get(path`jobs/${job}`).then(noteStatus, () => awaited.delete(job));
    }
  }
}

export const canAskToNotify = () => globalThis.Notification?.permission === "default";

function announce(job, news, tone) {
  const href = path`#/jobs/${job}`;
  toast(tone, h("a", { href }, news));
  if (document.hasFocus() || globalThis.Notification?.permission !== "granted") return;
  new Notification(news, { body: `Job ${job}`, tag: job }).onclick = () => {
    window.focus();
    location.hash = href;
  };
}
