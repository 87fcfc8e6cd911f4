import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { card, empty, heading, table } from "../lib/widgets.js";

const COLUMNS = {
  When: ({ at }) => h("span", { title: at }, moment(at)),
  User: ({ user }) => user,
  Action: ({ action }) => action,
  Target: ({ target }) => h("span.verbatim", {}, target),
};

export async function changesPage({ query, signal }) {
  const after = query.get("after");
  const link = (text, suffix) => h("a.button", { href: `#/users/changes${suffix}` }, text);
  const render = ({ changes, next }) => [
    card(null, changes.length > 0 ? table(changes, COLUMNS) : empty("Nothing has been changed yet")),
    h("div.actions", {}, after && link("Newest", ""), next && link("Older", path`?after=${next}`)),
  ];
  const list = await live(() => (after ? path`changes?after=${after}` : "changes"), render, signal);
  return [heading("Who changed what", "The newest first."), list.element];
}
