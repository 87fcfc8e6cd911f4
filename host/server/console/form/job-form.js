// The form that starts a job or adds a schedule.

import { parseJson, path, send } from "../lib/api.js";
import { inputsOf } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { noteStatus } from "../lib/endings.js";
import { action, card, notice } from "../lib/widgets.js";
import { flagsIn, inConsoleWords, titlesOf } from "../lib/wording.js";
import { MAP_TYPE } from "../map/source.js";
import { showNoticeKey } from "../users/secrets.js";
import { fieldGroup, showFault } from "./field.js";
import { inputChecks } from "./input-check.js";
import { optionField } from "./options.js";
import { Prediction } from "./prediction.js";
import { GENERAL, importSettings, NETWORK, ORDER, SCHEDULE } from "./settings.js";

/** With more options than this, those that are rarely set are folded away. */
const MAX_OPTIONS_IN_SIGHT = 6;

/** What the form held when this entry of the browser's history was last shown, so it survives Back and a reload. */
export const savedDraft = () => (history.state?.draft ? parseJson(history.state.draft) : null);

export class JobForm {
  #outcome = h("div.stack");
  #start = h("button.primary");

  /** `job` and `schedule` are the first values. `context` has the session, and what there is to choose from. */
  constructor({ plugin, manifest }, { job, schedule = {} }, context) {
    const { session, entries, signal } = context;
    Object.assign(this, { plugin, session, signal, titles: titlesOf(manifest) });
    const forOptions = { ...context, titles: this.titles, allInputs: inputsOf(entries) };
    this.fields = manifest.options.map((option) => optionField(option, job.options?.[option.name], forOptions));
    this.checks = inputChecks(this.fields, entries, signal);
    this.imports = fieldGroup(importSettings(manifest, entries, job.with), job.with);
    this.settings = [NETWORK, GENERAL, ORDER].map((descriptions) => fieldGroup(descriptions, job));
    this.schedule = fieldGroup(SCHEDULE, { zone: Intl.DateTimeFormat().resolvedOptions().timeZone, ...schedule });
    this.prediction = new Prediction((error) => this.#showFault(error), signal);
    this.element = this.#layOut(manifest.capabilities.includes("net"), schedule.cron !== undefined);
    this.#update();
  }

  #layOut(wantsNetwork, isScheduled) {
    const [network, general, order] = this.settings.map(({ elements }) => elements);
    const [options, moreOptions] = byProminence(this.fields);
    const inSight = [...options, ...this.imports.elements, ...(wantsNetwork ? network : [])];
    const form = h(
      "form.stack",
      { onsubmit: (event) => this.#submit(event), oninput: () => this.#keepDraft(), onchange: () => this.#update() },
      inSight.length > 0 && card(null, h("div.fields", {}, inSight)),
      moreOptions.length > 0 && fold("More options", moreOptions),
      fold("Limits and settings", [general, !wantsNetwork && network]),
      fold("Waiting and notifying", [
        order,
        h("div", {}, action("button.writes", "Show my key for notices", showNoticeKey)),
      ]),
      fold("Repeat on a schedule", this.schedule.elements, isScheduled),
      h("div.card.launch.writes", {}, h("div.stack", {}, this.#outcome, this.prediction.element), this.#start),
    );
    // A browser cannot show the error of an invalid field that is collapsed.
    form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
    return form;
  }

  #request() {
    const options = Object.fromEntries(this.fields.map(({ option, read }) => [option.name, read()]));
    const job = { plugin: this.plugin, options, with: this.imports.read() };
    return Object.assign(job, ...this.settings.map(({ read }) => read()));
  }

  #keepDraft() {
    const schedule = this.schedule.read();
    this.#start.textContent = schedule.cron ? "Add schedule" : "Start job";
    history.replaceState({ draft: JSON.stringify({ job: this.#request(), schedule }) }, "");
  }

  #update() {
    // An upload may end after its form was left.
    if (this.signal.aborted) return;
    this.#keepDraft();
    this.#clearFaults();
    if (!this.session.mayWrite) return;
    for (const check of this.checks) check.update();
    const request = this.#request();
    if (this.element.matches(":invalid")) {
      this.prediction.withhold("Fill in the required fields to see how long the job will take.");
    } else if (request.open_bag || request.items_from) {
      this.prediction.withhold("The time depends on the items.");
    } else {
      this.prediction.update({ ...request, after: undefined, not_before: undefined, reuse: false }, this.checks);
    }
  }

  async #submit(event) {
    event.preventDefault();
    this.#start.disabled = true;
    this.#clearFaults();
    const [job, schedule] = [this.#request(), this.schedule.read()];
    try {
      if (schedule.cron) {
        await send("POST", "schedules", { ...schedule, name: schedule.name ?? job.name ?? "", job });
        location.hash = "#/schedules";
      } else {
        const status = await send("POST", "jobs", job);
        noteStatus({ ...status, state: "running" });
        location.hash = path`#/jobs/${status.job}`;
      }
    } catch (error) {
      this.#showFault(error)?.control.focus();
      this.#start.disabled = false;
    }
  }

  /** Shows the error beside the button, and at the first field that it names. Returns that field. */
  #showFault({ message }) {
    const text = inConsoleWords(message, this.titles);
    const named = flagsIn(message).map((flag) => this.fields.find(({ option }) => option.name === flag));
    const field = named.find(Boolean);
    redraw(this.#outcome, notice("bad", text));
    if (field) showFault(field.element, text);
    return field;
  }

  #clearFaults() {
    redraw(this.#outcome);
    for (const { element } of this.fields) showFault(element, null);
  }
}

const fold = (title, fields, open = false) =>
  h("details.card", { open }, h("summary", {}, title), h("div.fields", {}, fields));

/** A manifest lists what matters first, so the option after the last required one stays in sight too. */
function byProminence(fields) {
  const lastRequired = fields.findLastIndex(({ option }) => option.required);
  const isInSight = ({ option }, index) =>
    fields.length <= MAX_OPTIONS_IN_SIGHT || index <= lastRequired + 1 || option.attaches === MAP_TYPE;
  const elements = (wanted) =>
    fields.filter((...field) => isInSight(...field) === wanted).map(({ element }) => element);
  return [elements(true), elements(false)];
}
