// The host's options for a job, which are the same for every plugin. Each key is a field of the API's request.

import { fillersOf, versionsOf } from "../lib/catalog.js";
import { label, MEBIBYTE } from "../lib/format.js";
import { choiceControl, flagControl, linesControl, numberControl, textControl } from "./field.js";

const setting = (title, kind, help, attributes) => ({ title, kind, help, attributes });
const size = { unit: MEBIBYTE, step: "any", min: 0, placeholder: "Default" };

export const LIMITS = {
  memory_bytes: setting("Memory (MiB)", numberControl, "For each task.", size),
  timeout_seconds: setting("Timeout (seconds)", numberControl, "For each run of a task.", { ...size, unit: 1 }),
  attempts: setting("Attempts", numberControl, "For a task that fails with a transient error.", {
    min: 1,
    placeholder: "Default",
  }),
  written_bytes: setting("Data written (MiB)", numberControl, "The most that one task may store.", size),
};

export const NETWORK = {
  allow_net: setting(
    "Allowed hosts",
    linesControl,
    "Tasks may make HTTP requests to these alone. `*.example.org` and `*` work too.",
  ),
  net_rate: setting("Requests a second", numberControl, "To each site, across the pool. 0 lifts the limit.", {
    ...size,
    unit: 1,
  }),
};

export const GENERAL = {
  name: setting("Job name", textControl, "Searches and commands take it in place of the job's id."),
  seed: setting("Seed", numberControl, "For the tasks' random numbers.", { min: 0, placeholder: 0 }),
  ...LIMITS,
  priority: setting("Priority", numberControl, "Workers serve jobs of higher priority first.", { placeholder: 0 }),
  group: setting("Group", textControl, "Run only on workers of this group."),
  keep: setting(
    "Keep intermediate data",
    flagControl,
    "Lets you list its tasks, compare other code, or redo its work once it is done.",
  ),
  reuse: setting(
    "Reuse earlier results",
    flagControl,
    "Skips what an earlier job with this setting has computed from the same code, options and input.",
  ),
  open_bag: setting(
    "Open bag",
    flagControl,
    "The job starts empty, and runs a task for each item that you add on its page.",
  ),
  secrets: setting("Secrets", linesControl, "The names of those that tasks may read, on workers that have them."),
};

export const ORDER = {
  after: setting("After jobs", linesControl, "The ids or names of jobs that must succeed first."),
  not_before: setting("Not before", textControl, "A delay such as `2h`, or a time such as `2030-01-31T18:00+01:00`."),
  items_from: setting(
    "Items from",
    textControl,
    "The id or name of an open bag, whose results become this job's items.",
  ),
  notify: setting("Notify URL", textControl, "The job's final status is posted there, signed with your key.", {
    type: "url",
  }),
};

/** These are the fields of a schedule, not of its job. */
export const SCHEDULE = {
  cron: setting(
    "Cron expression",
    textControl,
    "Minute, hour, day, month and weekday. `0 6 * * MON` is each Monday at 06:00.",
  ),
  zone: setting("Time zone", textControl, "Such as `Europe/Berlin` or `UTC`."),
  name: setting("Schedule name", textControl, "Its jobs have this name too, unless you give them one."),
};

/** A choice of component for each import. `chosen` may hold one that the catalog's `entries` do not. */
export function importSettings(manifest, entries, chosen = {}) {
  const describe = ([name, usual]) => {
    const fillers = fillersOf(entries, name);
    const versions = versionsOf(fillers.filter((entry) => entry.versions.length > 1));
    const values = [...new Set([usual, ...fillers.map((entry) => entry.name), ...versions, chosen[name] ?? usual])];
    return [name, setting(label(name), choiceControl, "You can swap it while the job runs.", { values })];
  };
  return Object.fromEntries(Object.entries(manifest.imports).map(describe));
}
