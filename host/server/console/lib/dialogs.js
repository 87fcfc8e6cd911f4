// Modal dialogs.

import { h, redraw } from "./dom.js";
import { notice } from "./widgets.js";
import { inConsoleWords } from "./wording.js";

export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, h("h2", {}, title), children);
  document.body.append(element);
  element.showModal();
  return element;
}

export function closeDialogs() {
  for (const element of document.querySelectorAll("dialog")) element.close();
}

/** Closes the dialog that it is in, with `value` as the answer. */
export const closeButton = (text = "Close", selector = "button", value = "") =>
  h(selector, { type: "button", onclick: ({ target }) => target.closest("dialog").close(value) }, text);

export function confirmed(question, consequence, verb) {
  const answers = h("div.actions", {}, closeButton("Go back"), closeButton(verb, "button.danger", "yes"));
  const box = dialog(question, h("p", {}, consequence), answers);
  return new Promise((resolve) => box.addEventListener("close", () => resolve(box.returnValue === "yes")));
}

/** A dialog with a form. It closes once `submit` succeeds, unless that returns false, and shows why it failed. */
export function formDialog(title, content, verb, submit) {
  const [outcome, button] = [h("div.stack"), h("button.primary", {}, verb)];
  const onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    redraw(outcome);
    try {
      if ((await submit()) !== false) box.close();
    } catch (error) {
      redraw(outcome, notice("bad", inConsoleWords(error.message)));
    }
    button.disabled = false;
  };
  const box = dialog(
    title,
    h("form.stack", { onsubmit }, content, outcome, h("div.actions", {}, closeButton(), button)),
  );
}
