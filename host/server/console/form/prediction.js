// How long the job in a form would take.

import { get, pause, send } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { flagsIn } from "../lib/wording.js";

const REST_MS = 700;
const SAMPLE_SECONDS = 5;
const MAX_SLOTS = 1024;

export class Prediction {
  element = h("div", { "aria-live": "polite" });
  #latest = new AbortController();

  /** `onFault` is given the error of a sample which shows that the job itself would fail. */
  constructor(onFault, signal) {
    Object.assign(this, { onFault, signal });
  }

  /** Shows `reason` in place of a prediction. */
  withhold(reason) {
    this.#latest.abort();
    redraw(this.element, h("p.muted", {}, reason));
  }

  /** `checks` are those of the job's inputs. The server runs one sample at a time, so they go first. */
  async update(request, checks) {
    this.withhold("Timing a sample of the job…");
    this.#latest = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#latest.signal]);
    const faults = await Promise.all([pause(REST_MS), ...checks.map((check) => check.isFaulty)]);
    if (signal.aborted) return;
    if (faults.includes(true)) return this.withhold("An input has a fault, which is shown at its field.");
    try {
      const live = (await get("workers", signal)).reduce((sum, { slots }) => sum + slots, 0);
      const query = `workers=${Math.min(Math.max(live, 1), MAX_SLOTS)}&sample_seconds=${SAMPLE_SECONDS}`;
      redraw(this.element, describe(await send("POST", `predict?${query}`, request, signal), live));
    } catch (error) {
      if (signal.aborted) return;
      if (!isJobsFault(error, request)) return this.withhold(`No prediction: ${error.message}`);
      this.withhold("");
      this.onFault(error);
    }
  }
}

/** Whether an option was refused or a task failed. A sample has no network or secrets, so it may fail for want of them. */
function isJobsFault({ status, message }, { allow_net, secrets }) {
  const isOfTheJob = flagsIn(message).length > 0 || /a task of the phase \S+ failed/.test(message);
  return status < 500 && isOfTheJob && !allow_net && !secrets;
}

function describe({ predictions: [{ workers, seconds, low_seconds, high_seconds }], is_complete, notes }, live) {
  const headline = `${is_complete ? "About" : "At least"} ${duration(seconds)} on ${count(workers, "slot")}`;
  const range = `Likely ${duration(low_seconds)} to ${duration(high_seconds)}`;
  const remarks = [is_complete ? range : notes, live === 0 ? "no worker is live now" : []].flat();
  return [h("strong", {}, headline), h("p.help", {}, remarks.join("; "))];
}
