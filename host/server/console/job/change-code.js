// The dialog that compares other code with a job's, and swaps it in.

import { choices, field, numberControl } from "../form/field.js";
import { path, send } from "../lib/api.js";
import { catalog, fillersOf, versionsOf } from "../lib/catalog.js";
import { closeButton, dialog } from "../lib/dialogs.js";
import { h, redraw } from "../lib/dom.js";
import { toast } from "../lib/toasts.js";
import { action, notice } from "../lib/widgets.js";
import { comparisonReport } from "./comparison.js";

export async function changeCode(status, onSwapped) {
  const entries = await catalog();
  const parts = [...Object.entries(status.with), ["", status.plugin]];
  const part = h(
    "select",
    {},
    parts.map(([value, now]) => h("option", { value }, `${value || "plugin"}, now ${now}`)),
  );
  const [replacement, outcome] = [h("select"), h("div.stack", { "aria-live": "polite" })];
  part.onchange = () => {
    const candidates = part.value ? fillersOf(entries, part.value) : entries.filter((entry) => entry.manifest);
    const [versions, now] = [versionsOf(candidates), parts[part.selectedIndex][1]];
    replacement.replaceChildren(...choices(versions, part.value ? versions.find((it) => it !== now) : now));
    redraw(outcome);
  };
  part.onchange();
  replacement.onchange = () => redraw(outcome);

  const sample = numberControl(32, { min: 1 });
  const closed = new AbortController();
  const ask = async (verb, more, onAnswer) => {
    redraw(outcome, h("progress", { "aria-label": "Working" }));
    const body = { import: part.value || undefined, plugin: replacement.value, ...more };
    const onRefusal = (error) => redraw(outcome, notice("bad", error.message));
    await send("POST", path`jobs/${status.job}/${verb}`, body, closed.signal).then(onAnswer, onRefusal);
  };
  const compare = (offset) =>
    ask("compare", { sample: sample.read(), offset }, (comparison) => {
      const next = comparison.next_offset;
      const more = next !== null && action("button", "Next findings", () => compare(next));
      redraw(outcome, comparisonReport(comparison), more);
    });
  const swapped = () => {
    toast("good", `Tasks not yet started will use ${replacement.value}`);
    box.close();
    onSwapped();
  };
  const actions = [
    closeButton(),
    action("button", "Compare", () => compare(0)),
    status.state !== "cancelled" && action("button.primary", "Swap", () => ask("swap", {}, swapped)),
  ];
  const box = dialog(
    "Change code",
    h("p.muted", {}, "Compare reruns a sample of tasks and changes nothing. Swap applies to tasks not yet started."),
    h(
      "div.fields",
      {},
      field("Part", "", part),
      field("Replacement", "", replacement),
      field("Tasks to compare", "", sample.control),
    ),
    outcome,
    h("div.actions", {}, actions),
  );
  box.addEventListener("close", () => closed.abort());
}
