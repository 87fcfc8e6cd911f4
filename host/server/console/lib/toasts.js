// Short messages in the corner of the screen.

import { h } from "./dom.js";

const SHOWN_MS = { good: 8000, warn: 20_000, bad: 20_000 };

export function toast(tone, ...text) {
  const element = h(`div.toast.${tone}`, {}, h("span", {}, text));
  element.append(h("button.quiet", { onclick: () => element.remove(), "aria-label": "Dismiss" }, "×"));
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
}

export function clearToasts(selector = "*") {
  for (const element of document.querySelectorAll(`#toasts > ${selector}`)) element.remove();
}
