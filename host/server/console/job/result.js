// A job's result, and its files to download.

import { resultsOf } from "../form/input-picker.js";
import { address, get, path } from "../lib/api.js";
import { closeButton, dialog } from "../lib/dialogs.js";
import { h, redraw } from "../lib/dom.js";
import { bytes, label, number, value } from "../lib/format.js";
import { action, card, notice, stat, table } from "../lib/widgets.js";
import { MAP_TYPE } from "../map/source.js";

const MAX_RESULT_CHARACTERS = 20_000;
const MAX_RESULT_FACTS = 8;
const MAX_FACT_CHARACTERS = 24;
const MAX_FILES_LISTED = 200;

export function resultPanel(status) {
  const { job, state, result, outputs, folders, bag } = status;
  if (state !== "done" && !bag) return null;
  const button = (title, size, resource) =>
    action("button.download", [title, h("span", {}, size)], () => download(job, resource), {
      "aria-label": `Download ${title}`,
    });
  const isAmbiguous = (file) =>
    outputs.some((it) => it !== file && it.name === file.name && it.media_type === file.media_type);
  const files = outputs
    .filter((file) => file.media_type !== MAP_TYPE && !isAmbiguous(file))
    .map((file) =>
      button(file.name, bytes(file.bytes), path`${file.media_type ? "attachments" : "files"}/${file.name}?`),
    );
  for (const name of folders) {
    files.push(
      button(`${name}.tar`, "", path`folders/${name}?`),
      action("button", `Files in ${name}`, () => listFolder(job, name)),
    );
  }
  const rows = bag && [button("results.csv", "", "results?format=csv&"), button("results.jsonl", "", "results?")];
  if (result === null && outputs.length + folders.length === 0 && !rows) return null;
  const [headline, whole] = describe(result);
  const top = h("div.result", {}, headline ?? h("h2", {}, "Result"), h("div.actions", {}, files, rows));
  const advice = ["Some outputs share a name, so only ", h("code", {}, `taskbag wait ${job}`), " can save them."];
  return card(null, top, outputs.some(isAmbiguous) && notice("warn", advice), whole, nextJobs(status));
}

function nextJobs(status) {
  const link = ({ source, file }, index) => [index > 0 && ", ", h("a", { href: path`#/new?input=${source}` }, file)];
  const links = resultsOf(status).map(link);
  return links.length > 0 && h("p.muted.writes", {}, "Use as the input of a new job: ", links);
}

/** The browser saves the file itself, whatever its size. `resource` ends in `?` or `&`. */
async function download(job, resource) {
  const { ticket } = await get(path`jobs/${job}/ticket`);
  h("a", { href: address(path`jobs/${job}/` + resource + path`ticket=${ticket}`), download: "" }).click();
}

async function listFolder(job, name) {
  const files = await get(path`jobs/${job}/folders/${name}/files`);
  const columns = {
    File: (file) => action("button.link", file.path, () => download(job, path`folders/${name}?path=${file.path}&`)),
    Size: (file) => bytes(file.bytes),
  };
  const list = h("div.stack");
  const show = (words) => {
    const found = files.filter((file) => file.path.toLowerCase().includes(words.toLowerCase()));
    const leftOut = found.length > MAX_FILES_LISTED && `The first ${MAX_FILES_LISTED} of ${number(found.length)}.`;
    redraw(list, table(found.slice(0, MAX_FILES_LISTED), columns, ["Size"]), h("p.muted", {}, leftOut));
  };
  show("");
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    oninput: () => show(search.value),
  });
  dialog(`Files in ${name}`, search, list, h("div.actions", {}, closeButton()));
}

/** The numbers and short texts at the top of a result stand out, and the rest is folded away. */
function describe(result) {
  const entries = typeof result === "object" && !Array.isArray(result) ? Object.entries(result ?? {}) : [];
  const isBrief = ([, it]) => typeof it === "number" || (typeof it === "string" && it.length <= MAX_FACT_CHARACTERS);
  const brief = entries.filter(isBrief).slice(0, MAX_RESULT_FACTS);
  const stats = brief.map(([name, it]) => stat(label(name), value(it)));
  const text = JSON.stringify(result, null, 2);
  const rest = text.length > MAX_RESULT_CHARACTERS && "\n… `taskbag status --json` gives the rest.";
  const whole = h("pre", { tabindex: 0 }, text.slice(0, MAX_RESULT_CHARACTERS), rest);
  if (brief.length === 0) return [null, result !== null && whole];
  const fold = brief.length < entries.length && h("details", {}, h("summary", {}, "The whole result"), whole);
  return [h("dl.stats", {}, stats), fold];
}
