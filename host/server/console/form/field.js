// A control with its label, its help, and a place for its fault.

import { h, redraw } from "../lib/dom.js";

let fieldsMade = 0;

/** `content` is what appears under the label, if that is more than the control. */
export function field(title, help, control, content = control) {
  control.id = `field-${++fieldsMade}`;
  control.setAttribute("aria-describedby", `${control.id}-fault ${control.id}-help`);
  const label = h("label", { for: control.id }, title);
  const notes = [
    h("p.fault", { id: `${control.id}-fault`, role: "alert" }),
    h("p.help", { id: `${control.id}-help` }, withCode(help)),
  ];
  if (control.type === "checkbox") return h("div.field.check", {}, control, label, notes);
  return h("div.field", {}, label, content, notes);
}

/** Shows `message` in red at a field, or with no message clears it. */
export function showFault(element, message) {
  redraw(element.querySelector(".fault"), message);
  element.querySelector("[aria-describedby]").ariaInvalid = message ? "true" : null;
  if (message) element.closest("details")?.setAttribute("open", "");
}

/** Help texts mark code with backticks. */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));

export const choices = (values, chosen) =>
  values.map((value) => h("option", { value, selected: value === chosen }, value));

// Each kind of control takes its first value. It returns `{ control, read }`, and reads as undefined when empty.

export function textControl(value, attributes = {}) {
  const control = h("input", { value, ...attributes });
  return { control, read: () => control.value.trim() || undefined };
}

/** The control shows the value divided by `unit`. */
export function numberControl(value, { unit = 1, ...attributes } = {}) {
  const shown = unit === 1 || typeof value !== "number" ? value : value / unit;
  const control = h("input", { type: "number", step: 1, value: shown, ...attributes });
  const read = () => {
    if (control.value === "") return undefined;
    if (unit !== 1) return Math.round(control.valueAsNumber * unit);
    // A double cannot hold every 64-bit seed.
    return /^-?[1-9]\d{15,}$/.test(control.value) && JSON.rawJSON ? JSON.rawJSON(control.value) : control.valueAsNumber;
  };
  return { control, read };
}

export function flagControl(value) {
  const control = h("input", { type: "checkbox", checked: value === true });
  return { control, read: () => control.checked };
}

export function linesControl(values, attributes = {}) {
  const control = h("textarea", { rows: 2, placeholder: "One on each line", ...attributes }, values?.join("\n"));
  return { control, read: () => (linesIn(control).length > 0 ? linesIn(control) : undefined) };
}

export function choiceControl(value, { values }) {
  const control = h("select", {}, choices(values, value));
  return { control, read: () => control.value || undefined };
}

export const linesIn = (control) =>
  control.value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/**
 * Makes a field for each of `descriptions`, which maps the keys of an object to `{ title, help, kind, attributes }`.
 * `read` returns that object.
 */
export function fieldGroup(descriptions, values = {}) {
  const fields = Object.entries(descriptions).map(([key, { title, help = "", kind, attributes }]) => {
    const { control, read } = kind(values[key], attributes);
    return { key, read, element: field(title, help, control) };
  });
  return {
    elements: fields.map(({ element }) => element),
    read: () => Object.fromEntries(fields.map(({ key, read }) => [key, read()])),
  };
}
