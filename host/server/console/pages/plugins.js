import { field, textControl } from "../form/field.js";
import { path, send } from "../lib/api.js";
import { catalog, shortName } from "../lib/catalog.js";
import { confirmed, formDialog } from "../lib/dialogs.js";
import { h, redraw } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { poll } from "../lib/live.js";
import { toast } from "../lib/toasts.js";
import { action, heading, notice, table } from "../lib/widgets.js";
import { sendWithProgress } from "../uploads/transfer.js";
import { shareButton } from "../users/sharing.js";

export async function pluginsPage({ session, signal }) {
  const list = h("div.stack");
  const show = (entries) =>
    redraw(
      list,
      entries.map((entry) => pluginCard(entry, session, refresh)),
    );
  const showError = (error) => redraw(list, notice("bad", error.message));
  const refresh = poll({ load: () => catalog(signal), show, showError }, signal);
  await refresh();
  const summary = "To try a version on a job, open the job and choose Change code.";
  return [
    heading(
      "Plugins",
      summary,
      action("button.writes", "Push a plugin", () => askForComponent(refresh)),
    ),
    list,
  ];
}

function pluginCard(entry, session, refresh) {
  const { name, owner, version, previous, versions, manifest, exports, error } = entry;
  // Naming the version makes the server refuse a rollback if someone has changed the plugin since this page was drawn.
  const switchTo = (wanted, verb, title) => async () => {
    const consequence = `New jobs will use version ${wanted}. Running jobs keep theirs.`;
    if (!(await confirmed(`${title} ${name}?`, consequence, title))) return;
    const { plugin } = await send("POST", path`plugins/${`${name}@${wanted}`}/${verb}`).finally(refresh);
    toast("good", `${name} now means ${plugin}`);
  };
  const isOwn = session.owns(entry);
  const columns = {
    Version: (it) => [it.version, it.version === version && h("span.badge.done", {}, "current")],
    Source: ({ source }) => source,
    "SHA-256": ({ digest }) => h("code", { title: digest }, digest.slice(0, 16)),
    Added: ({ at }) => moment(at),
    "": (it) => [
      isOwn && it.version !== version && action("button.quiet", "Make current", switchTo(it.version, "use", "Switch")),
      manifest && h("a.button.quiet.writes", { href: path`#/new/${`${name}@${it.version}`}` }, "Run this version"),
    ],
  };
  const about = error ?? manifest?.about ?? `Fills another plugin's import: ${exports.map(shortName).join(", ")}.`;
  const isPushed = versions.every(({ source }) => source === "pushed");
  const badges = [h("span.badge", {}, `version ${version}`), isPushed && h("span.badge", {}, `owner: ${owner}`)];
  const actions = [
    isOwn && isPushed && shareButton("button", "plugins", name),
    isOwn && previous !== null && action("button", "Roll back", switchTo(previous, "rollback", "Roll back")),
    manifest && h("a.button.writes", { href: path`#/new/${name}` }, "Run"),
  ];
  return h(
    "section.card",
    { "aria-label": name },
    h(
      "header.heading",
      {},
      h("div", {}, h("h2", {}, name, badges), h("p.muted", {}, about)),
      h("div.actions", {}, actions),
    ),
    h("details", {}, h("summary", {}, count(versions.length, "version")), table(versions.toReversed(), columns, [""])),
  );
}

function askForComponent(refresh) {
  const file = h("input", { type: "file", accept: ".wasm", required: true });
  const name = textControl("", { placeholder: "The name in its manifest, or that of its file" });
  const push = async (force) => {
    const [component] = file.files;
    const query = new URLSearchParams({
      fallback_name: component.name.replace(/\.wasm$/i, "").replaceAll("_", "-"),
      force,
    });
    if (name.read()) query.set("name", name.read());
    try {
      toast("good", `Pushed ${(await sendWithProgress(component.name, "POST", `plugins?${query}`, component)).plugin}`);
    } catch (error) {
      const [, difference] = error.message.match(/^(.*): [^:]* --force$/) ?? [];
      if (!difference) throw error;
      const consequence = `${difference}. Whatever uses that name will stop working until you roll back.`;
      return (await confirmed("Replace it with something else?", consequence, "Replace")) && push(true);
    }
    await refresh();
  };
  formDialog("Push a plugin", [field("Component", "", file), field("Name", "", name.control)], "Push", () =>
    push(false),
  );
}
