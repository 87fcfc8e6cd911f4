// The buttons of a job's page. `context` has the `session`, whether it `mayChange` the job, and the page's `refresh`.

import { path, send } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { canAskToNotify } from "../lib/endings.js";
import { count } from "../lib/format.js";
import { toast } from "../lib/toasts.js";
import { action, fileButton } from "../lib/widgets.js";
import { sendWithProgress } from "../uploads/transfer.js";
import { shareButton } from "../users/sharing.js";
import { changeCode } from "./change-code.js";
import { askToRedo, askToRetry, hasReachedLimit } from "./retry.js";

export function jobActions(status, context) {
  const { job, plugin, state, bag, tasks } = status;
  const mayRetry = context.mayChange && (state === "failed" || (state !== "cancelled" && bag && tasks.failed > 0));
  const isRetryBest = mayRetry && (status.retry_may_help || hasReachedLimit(status));
  const edit = state === "failed" && !isRetryBest ? "a.button.primary.writes" : "a.button.writes";
  return [
    state === "running" && canAskToNotify() && action("button", "Notify me", () => Notification.requestPermission()),
    hasTasks(status) && h("a.button", { href: `#/jobs/${job}/tasks` }, "Tasks"),
    context.session.owns(status) && shareButton("button", "jobs", job),
    h(edit, { href: path`#/new/${plugin}?from=${job}` }, "Edit and run again"),
    mayRetry &&
      action(isRetryBest ? "button.primary" : "button", "Retry failed tasks", () =>
        askToRetry(status, context.refresh),
      ),
    context.mayChange && changes(status, context.refresh),
  ];
}

/** The others have had their tasks deleted. */
const hasTasks = ({ state, keep, bag }) => state === "running" || state === "failed" || keep || bag;

function changes(status, refresh) {
  const { job, state, paused, bag, replaced } = status;
  const order = (verb) => send("POST", `jobs/${job}/${verb}`).finally(refresh);
  const confirming =
    (verb, ...question) =>
    async () =>
      (await confirmed(...question)) && order(verb);
  const cancel = confirming("cancel", "Cancel this job?", "It cannot be resumed.", "Cancel job");
  const close = confirming("close", "Close this bag?", "Nobody can add items to it afterwards.", "Close bag");
  const remove = async () => {
    if (!(await confirmed("Delete this job?", "Its outputs and logs go with it.", "Delete"))) return;
    await send("DELETE", `jobs/${job}`);
    location.hash = "#/jobs";
  };
  const isRunning = state === "running";
  return [
    hasTasks(status) &&
      action("button", state === "cancelled" ? "Compare code" : "Change code", () => changeCode(status, refresh)),
    hasTasks(status) &&
      state !== "cancelled" &&
      replaced.length > 0 &&
      action("button", "Redo", () => askToRedo(status, refresh)),
    isRunning && bag?.closed === false && [addItemsButton(job, refresh), action("button", "Close bag", close)],
    isRunning && action("button", paused ? "Resume" : "Pause", () => order(paused ? "resume" : "pause")),
    (isRunning || state === "failed") && action("button", "Cancel", cancel),
    !isRunning && action("button", "Delete", remove),
  ];
}

function addItemsButton(job, refresh) {
  const add = async ([file]) => {
    try {
      const { added, skipped } = await sendWithProgress(file.name, "POST", `jobs/${job}/items`, file);
      toast("good", `Added ${count(added, "item")}${skipped > 0 ? `, and skipped ${skipped} that it had` : ""}`);
    } catch (error) {
      if (error.name !== "AbortError") toast("bad", `${file.name}: ${error.message}`);
    }
    await refresh();
  };
  return fileButton("button", "Add items", add, { accept: ".csv,.tsv,.json,.jsonl", "aria-label": "File of items" });
}
