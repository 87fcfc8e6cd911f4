// Checking an input as soon as it is chosen, with the plugin that its manifest names for that.

import { send } from "../lib/api.js";
import { isInput } from "../lib/catalog.js";
import { h, redraw } from "../lib/dom.js";
import { count, label } from "../lib/format.js";
import { notice } from "../lib/widgets.js";
import { inConsoleWords } from "../lib/wording.js";
import { suggestions } from "./options.js";

/** Returns a check for each of `fields` that has one. `entries` is the catalog. */
export function inputChecks(fields, entries, signal) {
  return fields.flatMap((field) => {
    const checker = entries.find((entry) => entry.name === field.option.check);
    return checker?.manifest?.options.some(isInput) ? new InputCheck(field, fields, checker, signal) : [];
  });
}

class InputCheck {
  #latest = new AbortController();
  #asked = null;
  /** A promise of whether the input has a fault. */
  isFaulty = Promise.resolve(false);

  constructor(field, fields, checker, signal) {
    Object.assign(this, { field, fields, checker, signal });
    const input = checker.manifest.options.find(isInput).name;
    const pairs = Object.entries({ ...field.option.check_options, [input]: field.option.name });
    /** For each option of the checking plugin, the field that gives its value. */
    this.sources = pairs.map(([name, own]) => [name, fields.find(({ option }) => option.name === own)]);
    this.titles = new Map(this.sources.map(([name, { option }]) => [name, label(option.name)]));
  }

  /** Checks again if anything that the check depends on has changed. An upload counts as a change. */
  update() {
    const options = Object.fromEntries(this.sources.map(([name, source]) => [name, source.read()]));
    if (this.checker.manifest.options.some(({ name }) => name === "brief")) options.brief = true;
    const isChosen = this.field.read() !== undefined && this.field.control.validity.valid;
    const asked = isChosen ? JSON.stringify(options) : null;
    if (asked === this.#asked) return;
    this.#asked = asked;
    this.#latest.abort();
    this.#latest = new AbortController();
    this.#show(isChosen && h("p.help", {}, "Checking…"));
    this.isFaulty = isChosen ? this.#run(options) : Promise.resolve(false);
  }

  async #run(options) {
    const signal = AbortSignal.any([this.signal, this.#latest.signal]);
    const worded = (message) => inConsoleWords(message, this.titles);
    try {
      const { result, error, warnings } = await send("POST", "check", { plugin: this.checker.plugin, options }, signal);
      const names = Array.isArray(result?.fields) ? result.fields.map((field) => field.name) : [];
      const remarks = warnings.map((warning) => notice("warn", worded(warning)));
      this.#show(error ? notice("bad", worded(error)) : [describe(result, names), remarks], names);
      return error !== null;
    } catch (error) {
      if (!signal.aborted) this.#show(h("p.help", {}, `Not checked: ${worded(error.message)}`));
      return false;
    }
  }

  #show(content, names = []) {
    redraw(this.field.notes, content);
    for (const field of this.fields.filter(({ option }) => option.field_of === this.field.option.name)) {
      redraw(field.notes, names.length > 0 && suggestions(field, names));
    }
  }
}

function describe(result, names) {
  const facts = Object.values(result ?? {}).filter((value) => typeof value === "string");
  if (names.length === 0) return h("p.described", {}, facts.join(" · "));
  const fields = result.fields.map(({ name, type }) => h("span", {}, name, " ", h("span.muted", {}, type)));
  const summary = h("summary", {}, [...facts, count(names.length, "field")].join(" · "));
  return h("details.described", {}, summary, h("div.chips", {}, fields));
}
