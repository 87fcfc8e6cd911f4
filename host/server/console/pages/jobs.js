import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, inputName, jobTitle, moment, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { ViewState } from "../lib/view-state.js";
import { card, empty, heading, progress, stateBadge, table } from "../lib/widgets.js";

const PAGE_SIZE = 25;
/** A search starts once the user has stopped typing for this long. */
const TYPING_MS = 150;
const STATES = { "": "Any state", running: "Running", done: "Done", failed: "Failed", cancelled: "Cancelled" };

const COLUMNS = {
  Job: ({ job, name, plugin }) => h("a.title", { href: `#/jobs/${job}` }, jobTitle(name, plugin), h("code", {}, job)),
  Files: ({ input_names, output_names }) => [
    h("div.files", {}, Object.values(input_names).map(inputName).join(", ")),
    Object.keys(output_names).length > 0 && h("div.files.muted", {}, `→ ${Object.values(output_names).join(", ")}`),
  ],
  Owner: ({ owner }) => owner,
  State: (job) => [stateBadge(job), waitsForGroup(job) && h("div.help", {}, `waits for group ${job.group}`)],
  Tasks: (job) => [`${number(job.tasks.done)} / ${number(job.tasks.total)}`, job.state === "running" && progress(job)],
  Time: ({ seconds }) => duration(seconds),
  Started: ({ created }) => moment(created),
};

const waitsForGroup = ({ state, workers, group }) => state === "running" && workers === 0 && group !== null;

export async function jobsPage({ session, query, signal }) {
  const view = new ViewState(query, ["search", "state", "owner"], PAGE_SIZE);
  const render = (jobs) => [
    card(null, jobs.length > 0 ? table(jobs.slice(0, PAGE_SIZE), COLUMNS, ["Tasks", "Time", "Started"]) : noJobs(view)),
    view.pageButtons(jobs.length > PAGE_SIZE ? view.offset + PAGE_SIZE : null),
  ];
  const [list, owners] = await Promise.all([
    live(() => `jobs?running_first=true&limit=${PAGE_SIZE + 1}&${view.query}`, render, signal),
    session.role === "admin" ? get("users", signal).then(({ users }) => users.map(({ name }) => name)) : [],
  ]);
  view.onChange = list.refresh;
  const filters = [
    typedFilter(view, "search", { "aria-label": "Search", placeholder: "Search by name, plugin, file or id" }, signal),
    view.select("state", "State", STATES),
    typedFilter(view, "owner", { "aria-label": "Owner", placeholder: "Any owner", list: "owners" }, signal),
    h(
      "datalist",
      { id: "owners" },
      [...new Set([session.user, ...owners])].map((value) => h("option", { value })),
    ),
  ];
  return [heading("Jobs", "The running ones first, and then the newest."), h("div.filters", {}, filters), list.element];
}

function typedFilter(view, name, attributes, signal) {
  let timer;
  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || view.set(name, target.value.trim().toLowerCase()), TYPING_MS);
  };
  return h("input", { type: "search", value: view.get(name), maxlength: 200, oninput, ...attributes });
}

function noJobs(view) {
  if (view.query.size > 0) return empty("No jobs match", h("a", { href: "#/jobs" }, "Show all jobs"));
  return empty("No jobs yet", h("a.writes", { href: "#/new" }, "Choose a plugin to start one."));
}
