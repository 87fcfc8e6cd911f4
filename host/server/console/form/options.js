// A field for each kind of option in a manifest.

import { h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { inConsoleWords } from "../lib/wording.js";
import { MAP_TYPE } from "../map/source.js";
import { choiceControl, field, flagControl, linesControl, linesIn, numberControl, textControl } from "./field.js";
import { inputPicker } from "./input-picker.js";

const CONTROLS = {
  text,
  integer: numeric,
  number: numeric,
  flag: (option, value) => flagControl(value ?? option.attaches === MAP_TYPE),
  choice: (option, value) =>
    choiceControl(value, { values: option.default === null ? ["", ...option.choices] : option.choices }),
  input: inputPicker,
  output,
  "input-folder": inputPicker,
  "output-folder": (option, value) =>
    textControl(value ?? (option.required && "results"), { placeholder: "A folder name" }),
};

/** Returns `{ option, element, control, notes, read }`. `notes` is an empty element below the control. */
export function optionField(option, value, context) {
  const makeControl = option.multiple ? several : CONTROLS[option.type];
  const { control, content = control, read } = makeControl(option, value ?? option.default, context);
  control.required = option.required && option.type !== "flag";
  const [help, notes] = [inConsoleWords(option.help, context.titles), h("div.notes")];
  return { option, element: field(label(option.name), help, control, [content, notes]), control, notes, read };
}

/** Buttons that put one of `names` into a field. In a list, a second press takes it out again. */
export function suggestions({ option, control }, names) {
  const pick = (name) => {
    const others = linesIn(control).filter((line) => line !== name);
    const lines = others.length < linesIn(control).length ? others : [...others, name];
    control.value = option.multiple ? lines.join("\n") : name;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  };
  const buttons = names.map((name) => h("button.chip", { type: "button", onclick: () => pick(name) }, name));
  return h("div.chips", { role: "group", "aria-label": `Fields for ${label(option.name)}` }, buttons);
}

function text(option, value) {
  const control = h("input", { value });
  return { control, read: () => (control.value === "" && option.default === null ? undefined : control.value) };
}

function numeric({ type, minimum: min, maximum: max }, value) {
  return numberControl(value, { step: type === "integer" ? 1 : "any", min, max });
}

function several(option, values) {
  const placeholder = ["One on each line", option.choices.join(", ")].filter(Boolean).join(": ");
  const { control, read } = linesControl(values, { placeholder });
  // Anything but a number is sent as text, so that the server refuses it and names the option.
  const parse = (line) => {
    if (option.type === "flag") return { true: true, false: false }[line] ?? line;
    return ["integer", "number"].includes(option.type) && Number.isFinite(Number(line)) ? Number(line) : line;
  };
  return { control, read: () => read()?.map(parse) };
}

/** The suggested name ends in the first extension that the help mentions. */
function output(option, value) {
  const suggestion = `result${option.help.match(/(?<!\w)\.[a-z][a-z0-9]*/)?.[0] ?? ""}`;
  return textControl(value ?? (option.required && suggestion), { placeholder: "A file name" });
}
