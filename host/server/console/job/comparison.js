// How the outcomes of two versions of a job's code differ.

import { h } from "../lib/dom.js";
import { count, number, value } from "../lib/format.js";
import { stat, table } from "../lib/widgets.js";

const VERDICTS = { same: "Same", differ: "Different", failed: "Failed", fixed: "Fixed", inconclusive: "Inconclusive" };

const percent = (share) => `${number(Number((100 * share).toPrecision(3)))}%`;

export function comparisonReport(comparison) {
  const { current, candidate, sampled, within_tolerance, cpu_ratio, largest_change, phases, findings } = comparison;
  const stats = [
    Object.entries(VERDICTS).map(([key, title]) => stat(title, number(comparison[key]))),
    largest_change !== null && stat("Largest change", percent(largest_change)),
    cpu_ratio !== null && stat("CPU time", `× ${cpu_ratio.toFixed(2)}`),
  ];
  const counts = Object.entries(VERDICTS).map(([key, title]) => [title, (phase) => number(phase[key])]);
  return [
    h("strong", {}, `${candidate} against ${current}, on ${count(sampled, "task")}`),
    h("dl.stats", {}, stats),
    within_tolerance > 0 &&
      h("p.muted", {}, `${number(within_tolerance)} of the same differ only within the plugin's tolerance.`),
    phases.length > 1 &&
      table(phases, { Phase: ({ phase }) => phase, ...Object.fromEntries(counts) }, Object.values(VERDICTS)),
    findings.map(describeFinding),
  ];
}

function describeFinding({ task, item, phase, detail, difference_count, differences }, index) {
  const columns = {
    Place: ({ path }) => h("code", {}, path),
    Was: ({ old }) => h("span.verbatim", {}, JSON.stringify(old)),
    Now: (difference) => h("span.verbatim", {}, JSON.stringify(difference.new)),
    Change: ({ change }) => (change === null ? "" : percent(change)),
  };
  const subject = item === null ? `Task ${task} of ${phase}` : `Item ${value(item)}`;
  const leftOut = difference_count - differences.length;
  return h(
    "details",
    { open: index === 0 },
    h("summary", {}, `${subject}: ${detail}`),
    differences.length > 0 && table(differences, columns, ["Change"]),
    leftOut > 0 && h("p.muted", {}, `It differs in ${count(leftOut, "more place")}.`),
  );
}
