import { logLines } from "../job/panels.js";
import { get, path } from "../lib/api.js";
import { closeButton, dialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { bytes, duration, jobTitle, value } from "../lib/format.js";
import { live } from "../lib/live.js";
import { ViewState } from "../lib/view-state.js";
import { action, card, empty, facts, heading, jobLink, notice, stateBadge, table } from "../lib/widgets.js";
import { inConsoleWords } from "../lib/wording.js";

const PAGE_SIZE = 50;
const STATES = { "": "Any state", waiting: "Waiting", running: "Running", done: "Done", failed: "Failed" };

export async function tasksPage({ name, query, signal }) {
  const { job, ...status } = await get(path`jobs/${name}`, signal);
  const view = new ViewState(query, ["state", "item"], PAGE_SIZE);
  const columns = {
    Task: (task) => action("button.link", h("code", {}, task.task), () => showTask(job, task)),
    ...(status.bag && { Item: ({ item }) => value(item) }),
    Phase: ({ phase }) => phase,
    State: stateBadge,
    "Input or error": ({ input, error }) => h("div.files", {}, error ?? (input === null ? "" : value(input))),
    Time: ({ seconds }) => (seconds === null ? "" : duration(seconds)),
  };
  const render = ({ tasks, next_offset }) => [
    card(null, tasks.length > 0 ? table(tasks, columns, ["Time"]) : empty("No tasks match")),
    view.pageButtons(next_offset),
  ];
  const list = await live(() => `jobs/${job}/tasks?limit=${PAGE_SIZE}&${view.query}`, render, signal);
  view.onChange = list.refresh;
  const onchange = ({ target }) => view.set("item", target.value.trim());
  const item = h("input", {
    type: "search",
    "aria-label": "Item",
    placeholder: "An item's id",
    value: view.get("item"),
    onchange,
  });
  return [
    heading("Tasks", ["Of ", jobLink(job, jobTitle(status.name, status.plugin)), ", each before its children."]),
    h("div.filters", {}, status.bag && item, view.select("state", "State", STATES)),
    list.element,
  ];
}

async function showTask(job, { task, phase, state, input, input_bytes, plugin, with: imports, error }) {
  const log = await get(path`jobs/${job}/logs?task=${task}`);
  const code = plugin === null ? "–" : [plugin, ...Object.values(imports)].join(" with ");
  dialog(
    `Task ${task}`,
    facts(Object.entries({ Phase: phase, State: state, Code: code, "Size of input": bytes(input_bytes) })),
    error && notice("bad", inConsoleWords(error)),
    input !== null && [h("strong", {}, "Input"), h("pre", { tabindex: 0 }, JSON.stringify(input, null, 2))],
    log.total > 0 && [h("strong", {}, "Log"), logLines(log)],
    h("div.actions", {}, closeButton()),
  );
}
