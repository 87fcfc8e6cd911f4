// The parts that pages are made of.

import { h } from "./dom.js";
import { number } from "./format.js";
import { clearToasts, toast } from "./toasts.js";
import { inConsoleWords } from "./wording.js";

export const heading = (title, summary, ...actions) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p.muted", {}, summary)), h("div.actions", {}, actions));

export const card = (title, ...children) => h("section.card", {}, title && h("h2", {}, title), children);

export const notice = (tone, ...text) => h(`p.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, text);

export const empty = (title, ...advice) => h("div.empty", {}, h("strong", {}, title), h("p.muted", {}, advice));

/** Of a job, a pipeline, a step or a task. A bag is done even if items have failed, so that is said too. */
export function stateBadge({ state, paused, waiting_for, tasks }) {
  if (state === "done" && tasks?.failed > 0) {
    return h("span.badge.state.warn", {}, `done, ${number(tasks.failed)} failed`);
  }
  const shown = paused ? "paused" : waiting_for?.length > 0 ? "waiting" : state;
  return h(`span.badge.state.${shown}`, {}, shown);
}

export const jobLink = (job, text = h("code", {}, job)) => h("a", { href: `#/jobs/${job}` }, text);

export const stat = (name, value) => h("div.stat", {}, h("dt", {}, name), h("dd", {}, value));

export const facts = (pairs) =>
  h(
    "dl.facts",
    {},
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

export const progress = ({ state, tasks }) =>
  h(`progress.${state}`, { value: tasks.done, max: Math.max(tasks.total, 1), "aria-label": "Tasks done" });

/** `columns` maps each heading to a function from a row to its cell. Headings in `numeric` are aligned right. */
export function table(rows, columns, numeric = []) {
  const line = (tag, content) =>
    h(
      "tr",
      {},
      Object.keys(columns).map((name) => h(numeric.includes(name) ? `${tag}.numeric` : tag, {}, content(name))),
    );
  const [head, body] = [line("th", (name) => name), rows.map((row) => line("td", (name) => columns[name](row)))];
  return h("div.scrolls", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** A button that ignores presses until `act` has finished, and reports its failure. */
export function action(selector, text, act, attributes = {}) {
  const onclick = async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    clearToasts(".bad");
    try {
      await act();
    } catch (error) {
      if (error.name !== "AbortError") toast("bad", inConsoleWords(error.message));
    }
    button.ariaBusy = null;
  };
  return h(selector, { type: "button", onclick, ...attributes }, text);
}

/** A button that asks for files. */
export function fileButton(selector, text, onFiles, attributes = {}) {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  input.onchange = (event) => {
    const files = [...event.target.files];
    event.target.value = "";
    // The files are no value of a form around the button.
    event.stopPropagation();
    if (files.length > 0) onFiles(files);
  };
  return h(
    "span",
    {},
    h(selector, { type: "button", onclick: ({ target }) => target.nextSibling.click() }, text),
    input,
  );
}

export function acceptDrops(element, onFiles) {
  element.ondragover = (event) => {
    event.preventDefault();
    element.classList.add("dropping");
  };
  element.ondragleave = () => element.classList.remove("dropping");
  element.ondrop = (event) => {
    event.preventDefault();
    element.classList.remove("dropping");
    if (event.dataTransfer.files.length > 0) onFiles([...event.dataTransfer.files]);
  };
  return element;
}
