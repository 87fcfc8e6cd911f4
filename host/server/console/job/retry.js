// The dialogs that run a job's tasks again.

import { choiceControl, fieldGroup, flagControl } from "../form/field.js";
import { LIMITS } from "../form/settings.js";
import { get, send } from "../lib/api.js";
import { formDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { notice } from "../lib/widgets.js";
import { advisesHigherLimit } from "../lib/wording.js";

const KEEP_RESULTS = {
  keep_results: {
    title: "Keep the results of the version that failed",
    help: "Otherwise its finished tasks run again too, with the code that replaced it.",
    kind: flagControl,
  },
};

export const hasReachedLimit = ({ failures }) => failures.some(({ error }) => advisesHigherLimit(error));

export async function askToRetry(status, refresh) {
  const { job, replaced, retry_may_help } = status;
  const fields = fieldGroup({ ...LIMITS, ...(replaced.length > 0 && KEEP_RESULTS) }, await get(`jobs/${job}/request`));
  const advice = hasReachedLimit(status)
    ? "A task reached one of these limits, so raise it."
    : !retry_may_help && "The code and the input are the same, so it will most likely fail in the same way.";
  const content = [advice && notice("warn", advice), h("div.fields", {}, fields.elements)];
  formDialog("Retry failed tasks", content, "Retry", () =>
    send("POST", `jobs/${job}/retry`, fields.read()).then(refresh),
  );
}

export function askToRedo({ job, replaced }, refresh) {
  const help = "Its tasks run again with the job's present code, and so do those whose input changes as a result.";
  const fields = fieldGroup({
    plugin: { title: "The version that was wrong", help, kind: choiceControl, attributes: { values: replaced } },
  });
  formDialog("Redo its work", fields.elements, "Redo", () =>
    send("POST", `jobs/${job}/redo`, fields.read()).then(refresh),
  );
}
