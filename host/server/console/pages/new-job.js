import { JobForm, savedDraft } from "../form/job-form.js";
import { get, path } from "../lib/api.js";
import { catalog, isInput, nameOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { heading, notice } from "../lib/widgets.js";

/** How many of the latest finished jobs offer their results as inputs. An older job's page offers its own. */
const JOBS_OFFERED = 25;

/** The query may have `from`, a job to copy; `input`, the value of the first input; and a `cron` expression. */
export async function newJobPage({ session, name, query, signal }) {
  if (/\.wasm$/i.test(name))
    throw new Error(`${name} was run from a file. Push it on the Plugins page to run it here.`);
  const [component, entries] = await Promise.all([get(path`plugins/${name}`, signal), catalog(signal)]);
  const { plugin, manifest } = component;
  if (!manifest) throw new Error(`${plugin} runs no tasks of its own: it fills another plugin's import.`);
  const hasInputs = manifest.options.some(isInput);
  const [values, dataSets, doneJobs] = await Promise.all([
    savedDraft() ?? firstValues(manifest, query, signal),
    get("data", signal),
    hasInputs ? get(`jobs?state=done&limit=${JOBS_OFFERED}`, signal) : [],
  ]);
  signal.throwIfAborted();
  const form = new JobForm(component, values, { session, entries, dataSets, doneJobs, signal });
  const current = entries.find((entry) => entry.name === nameOf(plugin))?.plugin ?? plugin;
  const link = h("a", { href: `#/new/${encodeURIComponent(current)}?${query}` }, `Use ${current} instead`);
  const outdated = current === plugin ? [] : [notice("warn", `${plugin} is not the current version. `, link)];
  return [heading(`Run ${plugin}`, manifest.about), ...outdated, form.element];
}

async function firstValues(manifest, query, signal) {
  if (query.has("from")) return { job: await get(path`jobs/${query.get("from")}/request`, signal) };
  const options = query.has("input") ? { [manifest.options.find(isInput)?.name]: query.get("input") } : {};
  return { job: { options }, schedule: { cron: query.get("cron") ?? undefined } };
}
