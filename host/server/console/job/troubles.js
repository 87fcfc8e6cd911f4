// What has gone wrong with a job, and what keeps it from running.

import { h } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { card, jobLink, notice, table } from "../lib/widgets.js";
import { inConsoleWords } from "../lib/wording.js";

/** `titles` has the title of each option's field. */
export function troubles(status, titles) {
  const { job, error, tasks, failures, warnings } = status;
  const columns = {
    Task: ({ task }) => h("code", {}, task),
    Phase: ({ phase }) => phase,
    Attempts: ({ attempts }) => attempts,
    Error: ({ error }) => h("span.verbatim", {}, inConsoleWords(error, titles)),
  };
  const all = h("a", { href: `#/jobs/${job}/tasks?state=failed` }, `See all ${number(tasks.failed)}`);
  const leftOut = tasks.failed > failures.length && h("p.muted", {}, `These are the first ${failures.length}. `, all);
  const items = warnings.map((text) => h("li.verbatim", {}, inConsoleWords(text, titles)));
  return [
    error && notice("bad", inConsoleWords(error, titles)),
    status.state === "running" && obstacle(status),
    deliveryFailure(status.notice),
    failures.length > 0 && card("Failed tasks", table(failures, columns), leftOut),
    warnings.length > 0 && card(count(warnings.length, "warning"), h("ul.warnings", { tabindex: 0 }, items)),
  ];
}

function obstacle({ waiting_for, workers, group, secrets }) {
  if (waiting_for.length > 0) {
    // An entry is a job's id or a time.
    const describe = (it) => (/^[0-9a-f]+$/.test(it) ? ["for job ", jobLink(it)] : `until ${moment(it)}`);
    return notice(
      "waiting",
      "This job waits ",
      waiting_for.map((it, index) => [index > 0 && ", and ", describe(it)]),
      ".",
    );
  }
  if (workers > 0) return null;
  const needs = [...(group ? [`the group ${group}`] : []), ...secrets.map((name) => `the secret ${name}`)];
  const flags = [...(group ? [`--group ${group}`] : []), ...secrets.map((name) => `--secret ${name}=FILE`)];
  const which = needs.length > 0 ? `, which needs ${needs.join(" and ")}` : "";
  const command = h("code", {}, ["taskbag worker", ...flags].join(" "));
  return notice("warn", `No live worker can take this job${which}. Start one with `, command, ".");
}

function deliveryFailure(delivery) {
  if (!delivery?.error || delivery.state === "delivered") return null;
  const outlook = delivery.state === "pending" ? "It will be tried again." : "It will not be tried again.";
  return notice(
    "warn",
    `The notice was not delivered in ${count(delivery.attempts, "attempt")}: ${delivery.error}. ${outlook}`,
  );
}
