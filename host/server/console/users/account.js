// The dialogs in which an admin adds a user, and changes their settings and tokens.

import { choiceControl, fieldGroup, linesControl, numberControl, textControl } from "../form/field.js";
import { path, send } from "../lib/api.js";
import { closeButton, confirmed, dialog, formDialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { MEBIBYTE, moment } from "../lib/format.js";
import { action, empty, table } from "../lib/widgets.js";
import { showSecret } from "./secrets.js";

const NAME = { name: { title: "Name", help: "In lower case.", kind: textControl, attributes: { required: true } } };
const limit = { min: 0, placeholder: "No limit" };
const SETTINGS = {
  role: {
    title: "Role",
    help: "A viewer sees everything and changes nothing.",
    kind: choiceControl,
    attributes: { values: ["user", "viewer", "admin"] },
  },
  max_running_tasks: {
    title: "Running tasks",
    help: "At once, across the pool.",
    kind: numberControl,
    attributes: limit,
  },
  max_stored_bytes: {
    title: "Stored data (MiB)",
    kind: numberControl,
    attributes: { ...limit, unit: MEBIBYTE, step: "any" },
  },
  hosts: { title: "Hosts", help: "That their jobs may reach, such as `*.example.org`.", kind: linesControl },
  secrets: { title: "Secrets", help: "That their jobs may read.", kind: linesControl },
  groups: { title: "Groups", help: "Of workers that their jobs may ask for.", kind: linesControl },
};

export function askForUser(refresh) {
  const fields = fieldGroup({ ...NAME, ...SETTINGS });
  const add = () => send("POST", "users", fields.read()).then(showToken).then(refresh);
  formDialog("Add a user", h("div.fields", {}, fields.elements), "Add", add);
}

export function askForSettings(user, refresh) {
  const fields = fieldGroup(SETTINGS, user);
  const save = () => send("PUT", path`users/${user.name}`, fields.read()).then(refresh);
  formDialog(`Settings of ${user.name}`, h("div.fields", {}, fields.elements), "Save", save);
}

export function manageTokens({ name, tokens }, refresh) {
  const change = async (method, resource) => {
    const answer = await send(method, path`users/${name}/tokens` + resource).finally(() => box.close());
    await refresh();
    return answer;
  };
  const revoke = async (id) =>
    (await confirmed("Revoke this token?", "Whatever uses it is refused within seconds.", "Revoke")) &&
    change("DELETE", path`/${id}`);
  const columns = {
    Token: ({ id }) => h("code", {}, id),
    Created: ({ created }) => moment(created),
    "": ({ id }) => action("button.quiet", "Revoke", () => revoke(id), { "aria-label": `Revoke ${id}` }),
  };
  const box = dialog(
    `Tokens of ${name}`,
    tokens.length > 0 ? table(tokens, columns, [""]) : empty("No tokens"),
    h(
      "div.actions",
      {},
      closeButton(),
      action("button.primary", "New token", () => change("POST", "").then(showToken)),
    ),
  );
}

function showToken({ name, token }) {
  const link = new URL(`#token=${token}`, location.href).href;
  showSecret(`A token for ${name}`, "Copy it now. The store keeps only its hash.", {
    Token: token,
    "Sign-in link": link,
  });
}
