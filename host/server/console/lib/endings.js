// Telling the user when a job that they started or looked at ends, whichever page they are on by then.

import { get, hasToken, path, pause } from "./api.js";
import { h } from "./dom.js";
import { toast } from "./widgets.js";

const POLL_MS = 3000;
const NEWS = { done: "is done", failed: "has failed", cancelled: "was cancelled" };

const awaited = new Set();

/** Call it with every status seen. */
export function noteStatus({ job, plugin, state }) {
  if (state === "running") awaited.add(job);
  else if (awaited.delete(job)) announce(job, `${plugin} ${NEWS[state]}`, state === "failed" ? "bad" : "good");
}

export async function announceEndings() {
  for (;;) {
    await pause(POLL_MS);
    for (const job of hasToken() ? [...awaited] : []) {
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
