import { h } from "../lib/dom.js";
import { moment, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { card, empty, heading, jobLink, stat, table } from "../lib/widgets.js";

const COLUMNS = {
  Worker: ({ machine, worker }) => h("span.title", {}, machine, h("code", {}, worker)),
  Serves: serves,
  "Long tasks in": ({ running }) =>
    [...new Set(running.map(({ job }) => job))].map((job) => h("div", {}, jobLink(job))),
  Version: ({ version }) => version,
  Process: ({ process }) => process,
  Slots: ({ slots }) => slots,
  Since: ({ started }) => moment(started),
};

export async function workersPage({ signal }) {
  const list = await live(() => "workers", render, signal);
  return [heading("Workers", "The processes that take tasks from this store."), list.element];
}

function render(workers) {
  if (workers.length === 0) {
    return card(null, empty("No live workers", "Start one with ", h("code", {}, "taskbag worker"), "."));
  }
  const totals = [
    stat("Workers", number(workers.length)),
    stat("Slots", number(workers.reduce((sum, { slots }) => sum + slots, 0))),
    stat("Machines", number(new Set(workers.map(({ machine }) => machine)).size)),
  ];
  return [card(null, h("dl.stats", {}, totals)), card(null, table(workers, COLUMNS, ["Process", "Slots", "Since"]))];
}

function serves({ only_job, group, secrets }) {
  if (only_job) return ["only ", jobLink(only_job)];
  return ["the pool", group && `, group ${group}`, secrets.map((name) => `, secret ${name}`)];
}
