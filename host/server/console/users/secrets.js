// Showing a token or a key, for the user to copy.

import { field } from "../form/field.js";
import { send } from "../lib/api.js";
import { closeButton, dialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";

/** `values` maps the title of each field to its text. */
export function showSecret(title, explanation, values) {
  const copyable = ([name, value]) =>
    field(name, "", h("input", { value, readonly: true, onfocus: ({ target }) => target.select() }));
  dialog(title, h("p", {}, explanation), Object.entries(values).map(copyable), h("div.actions", {}, closeButton()));
}

export async function showNoticeKey() {
  const { secret } = await send("POST", "notices/secret", {});
  showSecret(
    "Key for notices",
    "What is posted to the Notify URL of your jobs is signed with this key, as Standard Webhooks are.",
    { Key: secret },
  );
}
