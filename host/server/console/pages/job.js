import { jobActions } from "../job/actions.js";
import { codePanel, logPanel, optionsPanel, phasePanel, summary } from "../job/panels.js";
import { resultPanel } from "../job/result.js";
import { timeline } from "../job/timeline.js";
import { troubles } from "../job/troubles.js";
import { get, path } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { noteStatus } from "../lib/endings.js";
import { jobTitle, moment } from "../lib/format.js";
import { poll } from "../lib/live.js";
import { card, heading, notice, stateBadge } from "../lib/widgets.js";
import { inConsoleWords, titlesOf } from "../lib/wording.js";
import { mapCard } from "../map/card.js";
import { MAP_TYPE } from "../map/source.js";

const RUNNING_INTERVAL_MS = 600;
/** A job that has ended may still be retried, redone or deleted from elsewhere. */
const ENDED_INTERVAL_MS = 2000;
/** The timeline and the log are larger than a status, so they are fetched less often. */
const HISTORY_INTERVAL_MS = 1500;

export async function jobPage({ session, name, signal }) {
  // The address may hold a name or `last`, which can come to mean another job while the page is open.
  const status = await get(path`jobs/${name}`, signal);
  const [mayChange, component] = await Promise.all([
    session.mayChange("jobs", status.job, status, signal),
    // The plugin may have been run from a file, or removed.
    get(path`plugins/${status.plugin}`, signal).catch(() => null),
  ]);
  const page = new JobPage(status, { session, mayChange, titles: titlesOf(component?.manifest), signal });
  return Object.values(page.regions);
}

class JobPage {
  regions = Object.fromEntries(
    ["head", "troubles", "result", "map", "history", "details", "log"].map((name) => [name, h("div.stack")]),
  );
  #shownMap = null;
  #closeMap = new AbortController();
  #shownProgress = null;

  constructor(status, context) {
    const { signal } = context;
    this.status = status;
    const showError = (error) => this.#showError(error);
    const interval = () => (this.status.state === "running" ? RUNNING_INTERVAL_MS : ENDED_INTERVAL_MS);
    this.resource = path`jobs/${status.job}`;
    const load = () => get(this.resource, signal);
    const refresh = poll({ load, show: (status) => this.#show(status), showError, interval }, signal);
    this.context = { ...context, refresh };
    this.#show(status);
    const history = { load: () => this.#loadHistory(), show: (history) => this.#showHistory(history), showError };
    poll({ ...history, interval: () => HISTORY_INTERVAL_MS }, signal)();
  }

  #show(status) {
    const { job, name, plugin, owner, created } = status;
    this.status = status;
    noteStatus(status);
    const about = [stateBadge(status), " Job ", h("code", {}, job), `, started ${moment(created)} by ${owner}`];
    redraw(
      this.regions.head,
      heading(jobTitle(name, plugin), about, jobActions(status, this.context)),
      summary(status),
    );
    redraw(this.regions.troubles, troubles(status, this.context.titles));
    redraw(this.regions.result, resultPanel(status));
    redraw(this.regions.details, h("div.columns", {}, phasePanel(status), codePanel(status), optionsPanel(status)));
    this.#showMap(status);
  }

  #showMap({ state, outputs, seconds }) {
    const map = state === "done" && outputs.find((file) => file.media_type === MAP_TYPE);
    // A redo ends at another time, and may give another map.
    const version = map ? seconds : null;
    if (version === this.#shownMap) return;
    this.#shownMap = version;
    this.#closeMap.abort();
    this.#closeMap = new AbortController();
    const signal = AbortSignal.any([this.context.signal, this.#closeMap.signal]);
    const resource = map && this.resource + path`/attachments/${map.name}`;
    this.regions.map.replaceChildren(...(map ? [mapCard(resource, this.context.session.baseMap, signal)] : []));
  }

  /** Returns null if no task has ended since the last time. */
  async #loadHistory() {
    const progress = JSON.stringify([
      this.status.state,
      this.status.tasks,
      this.status.phases.map((it) => it.wall_seconds),
    ]);
    if (progress === this.#shownProgress) return null;
    const read = (part) => get(`${this.resource}/${part}`, this.context.signal);
    const [spans, log] = await Promise.all([read("timeline"), read("logs")]);
    return { progress, spans, log };
  }

  #showHistory(history) {
    if (history === null) return;
    this.#shownProgress = history.progress;
    redraw(this.regions.history, history.spans.length > 0 && card("Timeline", timeline(history.spans, this.status)));
    redraw(this.regions.log, logPanel(history.log));
  }

  #showError(error) {
    if (error.status !== 404) return redraw(this.regions.troubles, notice("bad", inConsoleWords(error.message)));
    this.#showMap({});
    this.#shownProgress = null;
    for (const region of Object.values(this.regions)) redraw(region);
    const { name, plugin } = this.status;
    redraw(
      this.regions.head,
      heading(jobTitle(name, plugin), "This job has been deleted, or is no longer shared with you."),
    );
  }
}
