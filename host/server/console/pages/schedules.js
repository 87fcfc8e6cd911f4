import { path, send } from "../lib/api.js";
import { confirmed } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { action, card, empty, heading, jobLink, table } from "../lib/widgets.js";

const EVERY_MORNING = "0 6 * * *";

export async function schedulesPage({ signal }) {
  const remove = async (name) => {
    if (!(await confirmed(`Delete ${name}?`, "It starts no more jobs. Those that it has started stay.", "Delete")))
      return;
    await send("DELETE", path`schedules/${name}`).finally(list.refresh);
  };
  const columns = {
    Schedule: ({ name, plugin }) => h("span.title", {}, name, h("code", {}, plugin)),
    Owner: ({ owner }) => owner,
    When: ({ cron, zone }) => [h("code", {}, cron), h("div.help", {}, zone)],
    Next: ({ next }) => (next === null ? "never" : moment(next)),
    Last: ({ last_time, last_job }) => (last_job === null ? "not yet" : jobLink(last_job, moment(last_time))),
    "": ({ name }) => action("button.quiet.writes", "Delete", () => remove(name), { "aria-label": `Delete ${name}` }),
  };
  const render = (all) => card(null, all.length > 0 ? table(all, columns, [""]) : empty("No schedules yet"));
  const list = await live(() => "schedules", render, signal);
  const add = h("a.button.writes", { href: path`#/new?cron=${EVERY_MORNING}` }, "New schedule");
  return [
    heading("Schedules", "Jobs that start by themselves. Next and last are in your own time zone.", add),
    list.element,
  ];
}
