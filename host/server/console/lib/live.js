// Keeping a page current. It asks again and again: a browser has only six connections to a server for all its tabs, so
// no page may hold one open.

import { get, pause } from "./api.js";
import { h, redraw } from "./dom.js";
import { notice } from "./widgets.js";
import { inConsoleWords } from "./wording.js";

const USUAL_INTERVAL_MS = 2000;
/** The pause is at least this many times what the last answer took, so that a busy server is asked less often. */
const INTERVAL_PER_COST = 5;
const MAX_INTERVAL_MS = 10_000;

/**
 * Passes what `load` gives to `show`, or its error to `showError`, while the page is open and in sight. Returns a
 * function that does so at once. An answer that a later one has overtaken is dropped.
 */
export function poll({ load, show, showError, interval = () => USUAL_INTERVAL_MS }, signal) {
  let [lastAsked, lastShown, cost] = [0, 0, 0];
  const refresh = async () => {
    const [turn, started] = [++lastAsked, performance.now()];
    const apply = await load().then(
      (answer) => () => show(answer),
      (error) => () => showError(error),
    );
    cost = performance.now() - started;
    if (signal.aborted || turn < lastShown) return;
    lastShown = turn;
    apply();
  };
  const keepCurrent = async () => {
    while (!signal.aborted) {
      await pause(Math.min(Math.max(interval(), cost * INTERVAL_PER_COST), MAX_INTERVAL_MS));
      if (!document.hidden && !signal.aborted) await refresh();
    }
  };
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  keepCurrent();
  return refresh;
}

/** An element that shows `render` of a resource, and stays current. `resource` returns its address. */
export async function live(resource, render, signal) {
  const element = h("div.stack");
  const load = () => get(resource(), signal);
  const show = (answer) => redraw(element, render(answer));
  const showError = (error) => redraw(element, notice("bad", inConsoleWords(error.message)));
  show(await load());
  return { element, refresh: poll({ load, show, showError }, signal) };
}
