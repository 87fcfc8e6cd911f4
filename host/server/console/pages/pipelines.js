import { path, send } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { moment, number } from "../lib/format.js";
import { live } from "../lib/live.js";
import { action, card, empty, heading, jobLink, stateBadge, table } from "../lib/widgets.js";
import { pipelineGraph } from "../pipeline/graph.js";

const LIST_COLUMNS = {
  Pipeline: ({ name }) => h("a.title", { href: path`#/pipelines/${name}` }, name),
  Owner: ({ owner }) => owner,
  State: stateBadge,
  "Steps done": ({ steps }) => `${steps.filter(({ state }) => state === "done").length} / ${steps.length}`,
  "Last run": ({ created }) => moment(created),
};

const STEP_COLUMNS = {
  Step: ({ name, job }) => jobLink(job, name),
  State: stateBadge,
  Why: ({ reason, error }) => [reason, error && h("p.fault.verbatim", {}, error)],
  Tasks: ({ tasks }) => `${number(tasks.done)} / ${number(tasks.total)}`,
  Reused: ({ reused }) => number(reused),
};

export async function pipelinesPage({ signal }) {
  const none = () => empty("No pipelines yet", "Start one with ", h("code", {}, "taskbag pipeline run FILE.toml"), ".");
  const render = (all) => card(null, all.length > 0 ? table(all, LIST_COLUMNS, ["Steps done", "Last run"]) : none());
  const list = await live(() => "pipelines", render, signal);
  return [heading("Pipelines", "Jobs that feed each other. Each pipeline shows its latest run."), list.element];
}

export async function pipelinePage({ name, signal }) {
  const remove = async () => {
    if (!(await confirmed(`Delete ${name}?`, "The jobs of its steps stay.", "Delete"))) return;
    await send("DELETE", path`pipelines/${name}`);
    location.hash = "#/pipelines";
  };
  const render = (pipeline) => [
    heading(
      pipeline.name,
      [stateBadge(pipeline), ` Started ${moment(pipeline.created)} by ${pipeline.owner}`],
      action("button.writes", "Delete", remove),
    ),
    card(null, pipelineGraph(pipeline.steps)),
    card("Steps", table(pipeline.steps, STEP_COLUMNS, ["Tasks", "Reused"])),
  ];
  return [(await live(() => path`pipelines/${name}`, render, signal)).element];
}
