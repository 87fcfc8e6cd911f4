// The dialog that shares a job, a data set or a plugin with other users.

import { choiceControl, fieldGroup, textControl } from "../form/field.js";
import { get, path, send } from "../lib/api.js";
import { formDialog } from "../lib/dialogs.js";
import { h, redraw } from "../lib/dom.js";
import { action, table } from "../lib/widgets.js";

const NEW_SHARE = {
  user: { title: "User", help: "A user's name, or `everyone`.", kind: textControl, attributes: { required: true } },
  access: {
    title: "Access",
    help: "`write` also lets them change and delete it.",
    kind: choiceControl,
    attributes: { values: ["read", "write"] },
  },
};

/** `kind` is `jobs`, `data` or `plugins`. */
export const shareButton = (selector, kind, name) =>
  action(selector, "Share", () => askToShare(path`shares/${kind}/${name}`));

async function askToShare(resource) {
  const [list, fields] = [h("div.stack"), fieldGroup(NEW_SHARE)];
  const show = ({ owner, users }) => {
    const stop = (user) => send("DELETE", resource + path`/${user}`).then(show);
    const columns = {
      "Shared with": ([user]) => user,
      Access: ([, access]) => access,
      "": ([user]) => action("button.quiet", "Remove", () => stop(user), { "aria-label": `Stop sharing with ${user}` }),
    };
    const shares = Object.entries(users);
    redraw(
      list,
      h("p.muted", {}, `Its owner is ${owner}. Admins and viewers see everything.`),
      shares.length > 0 && table(shares, columns, [""]),
    );
  };
  const share = async () => {
    const { user, access } = fields.read();
    show(await send("PUT", resource + path`/${user}`, { access }));
    return false;
  };
  show(await get(resource));
  formDialog("Share", [list, h("div.fields", {}, fields.elements)], "Share", share);
}
