import { get, path, send } from "../lib/api.js";
import { closeButton, confirmed, dialog } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { live } from "../lib/live.js";
import { action, card, empty, heading, table } from "../lib/widgets.js";
import { askForSettings, askForUser, manageTokens } from "../users/account.js";

export async function usersPage({ signal }) {
  const remove = async ({ name }) => {
    const consequence = "Their tokens and schedules go too. Their jobs and data stay.";
    if (!(await confirmed(`Delete ${name}?`, consequence, "Delete"))) return;
    await send("DELETE", path`users/${name}`).finally(list.refresh);
  };
  const button = (text, act, user) =>
    action("button.quiet", text, () => act(user, list.refresh), { "aria-label": `${text}: ${user.name}` });
  const columns = {
    User: ({ name }) => h("a.title", { href: path`#/jobs?owner=${name}` }, name),
    Role: ({ role }) => role,
    Grants: describeGrants,
    Limits: describeLimits,
    "": (user) => [
      button("Settings", askForSettings, user),
      button("Tokens", manageTokens, user),
      button("Delete", remove, user),
    ],
  };
  const none = () => empty("No users yet", "Until you add some, only the server's own tokens work.");
  const list = await live(
    () => "users",
    ({ users }) => card(null, users.length > 0 ? table(users, columns, [""]) : none()),
    signal,
  );
  const actions = [
    h("a.button", { href: "#/users/changes" }, "Who changed what"),
    action("button", "Storage by owner", showStorage),
    action("button.primary", "Add a user", () => askForUser(list.refresh)),
  ];
  return [
    heading("Users", "Each sees their own jobs, data and plugins, and what is shared with them.", actions),
    list.element,
  ];
}

function describeGrants({ role, hosts, secrets, groups }) {
  const named = Object.entries({ host: hosts, secret: secrets, group: groups });
  const grants = named.flatMap(([kind, names]) => names.map((name) => `${kind} ${name}`));
  return role === "admin" ? "everything" : grants.join(", ") || "none";
}

function describeLimits({ max_running_tasks: tasks, max_stored_bytes: stored }) {
  const limits = [tasks !== null && count(tasks, "running task"), stored !== null && `${bytes(stored)} stored`];
  return limits.filter(Boolean).join(", ") || "none";
}

/** Measuring reads the whole store, so it waits to be asked for. */
async function showStorage() {
  const byOwner = Map.groupBy(await get("usage"), ({ owner }) => owner ?? "no user");
  const owners = [...byOwner].map(([name, items]) => ({ name, size: items.reduce((sum, it) => sum + it.bytes, 0) }));
  owners.sort((a, b) => b.size - a.size);
  const columns = { Owner: ({ name }) => name, Stored: ({ size }) => bytes(size) };
  dialog("Storage by owner", table(owners, columns, ["Stored"]), h("div.actions", {}, closeButton()));
}
