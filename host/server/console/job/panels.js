// The parts of a job's page, each drawn from its status.

import { h } from "../lib/dom.js";
import { clock, duration, inputName, label, number, value } from "../lib/format.js";
import { card, facts, jobLink, progress, stat, table } from "../lib/widgets.js";
import { swatch } from "./timeline.js";

export function summary(status) {
  const { state, tasks, seconds, seconds_left, workers, phases, reused, notice, schedule } = status;
  const stats = [
    stat("Tasks done", `${number(tasks.done)} / ${number(tasks.total)}`),
    tasks.failed > 0 && stat("Failed", number(tasks.failed)),
    reused > 0 && stat("Reused", number(reused)),
    stat("Time", duration(seconds)),
    state === "running" && stat("Time left", seconds_left ? `about ${duration(Math.ceil(seconds_left))}` : "–"),
    state === "running" && stat("Workers", number(workers)),
    stat("Computing", duration(phases.reduce((sum, phase) => sum + phase.cpu_seconds, 0))),
    schedule && stat("Schedule", h("a", { href: "#/schedules" }, schedule)),
    notice && stat("Notice", notice.state),
  ];
  return card(null, h("dl.stats", {}, stats), state !== "done" && progress(status));
}

export function phasePanel({ phases }) {
  const columns = {
    Phase: ({ name }) => [swatch(name, phases), name],
    Done: ({ done, total }) => `${number(done)} / ${number(total)}`,
    Computing: ({ cpu_seconds }) => duration(cpu_seconds),
    "Longest task": ({ longest_task_seconds }) => duration(longest_task_seconds),
  };
  return card("Phases", table(phases, columns, ["Done", "Computing", "Longest task"]));
}

export function codePanel({ code }) {
  const columns = {
    Plugin: ({ plugin }) => plugin,
    With: (use) => Object.values(use.with).join(", ") || "–",
    Tasks: ({ tasks }) => number(tasks),
  };
  return card("Code", table(code, columns, ["Tasks"]));
}

export function optionsPanel({ options, input_names }) {
  const given = Object.entries({ ...options, ...input_names }).filter(([, it]) => it !== false && it?.length !== 0);
  const describe = ([name, it]) => [
    label(name),
    Object.hasOwn(input_names, name) ? describeInput(it) : [it].flat().map(value).join(", "),
  ];
  return given.length > 0 && card("Options", facts(given.map(describe)));
}

function describeInput(source) {
  const [, job, option] = source.match(/^job:([0-9a-f]+)\/(.*)$/) ?? [];
  return job ? [`${label(option)} of job `, jobLink(job)] : inputName(source);
}

export const logPanel = (log) => log.total > 0 && card("Log", logLines(log));

export function logLines({ total, lines }) {
  const line = ({ at, task, text }) => h("div", {}, h("span.muted", {}, `${clock(at)} ${task.slice(0, 8)}  `), text);
  const leftOut =
    total > lines.length && h("p.muted", {}, `The last ${number(lines.length)} of ${number(total)} lines.`);
  return [h("pre", { tabindex: 0 }, lines.map(line)), leftOut];
}
