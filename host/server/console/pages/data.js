import { get, path, send } from "../lib/api.js";
import { catalog, inputsOf } from "../lib/catalog.js";
import { confirmed } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { bytes, count, moment } from "../lib/format.js";
import { live } from "../lib/live.js";
import { toast } from "../lib/toasts.js";
import { acceptDrops, action, card, empty, fileButton, heading, table } from "../lib/widgets.js";
import { FileRules, namesOf } from "../uploads/sets.js";
import { uploadCompanions, uploadFolder, uploadSet } from "../uploads/transfer.js";
import { shareButton } from "../users/sharing.js";

const fileRules = async () => new FileRules(inputsOf(await catalog()));

const ADVICE = "Or drop files here. Files that belong together, such as a .shp and its .dbf, become one data set.";

export async function dataPage({ session, signal }) {
  const report = async (startUpload) => {
    try {
      toast("good", `Stored ${(await (await startUpload()).stored).name}`);
      await list.refresh();
    } catch (error) {
      if (error.name !== "AbortError") toast("bad", error.message);
    }
  };
  const store = async (files) => {
    const rules = await fileRules();
    const { sets, strays, leftOut } = rules.sort(files);
    if (leftOut.length > 0) toast("warn", `No plugin needs ${namesOf(leftOut)}. To store one anyway, upload it alone.`);
    for (const set of sets) await report(() => uploadSet(set, session));
    for (const file of strays) await report(() => uploadStray(file, rules, session));
  };
  const storeFolder = (files) => report(() => uploadFolder(files, session));
  const addTo = (data) => (files) =>
    report(async () => {
      const rules = await fileRules();
      const wrong = files.filter((file) => !rules.isCompanionOf(file.name, data.file));
      if (wrong.length > 0) throw new Error(`${namesOf(wrong)} cannot be a companion of ${data.file}.`);
      return uploadCompanions(files, data.name);
    });
  const remove = async ({ name }) => {
    if (!(await confirmed(`Delete ${name}?`, "Jobs that are reading it will finish.", "Delete"))) return;
    await send("DELETE", path`data/${name}`).finally(list.refresh);
  };
  const buttons = (data) => [
    data.folder_files === null &&
      fileButton("button.quiet", "Add files", addTo(data), { multiple: true, "aria-label": `Add to ${data.name}` }),
    shareButton("button.quiet", "data", data.name),
    action("button.quiet", "Delete", () => remove(data), { "aria-label": `Delete ${data.name}` }),
  ];
  const columns = {
    Name: ({ name }) => h("strong", {}, name),
    Files: describeFiles,
    Owner: ({ owner }) => owner,
    Size: (data) => bytes(data.bytes),
    Stored: ({ at }) => moment(at),
    "": (data) => session.owns(data) && buttons(data),
  };
  const render = (sets) =>
    card(null, sets.length > 0 ? table(sets, columns, ["Size", "Stored", ""]) : empty("No data sets yet"));
  const list = await live(() => "data", render, signal);
  const pickers = [
    fileButton("button.primary", "Upload files", store, { multiple: true, "aria-label": "Files to upload" }),
    fileButton("button", "Upload a folder", storeFolder, { webkitdirectory: true }),
  ];
  return [
    heading("Data", "Input files and folders, uploaded once for any number of jobs."),
    acceptDrops(h("div.drop-zone.writes", {}, h("div.actions", {}, pickers), h("p.muted", {}, ADVICE)), store),
    list.element,
  ];
}

function describeFiles({ file, companions, folder_files }) {
  if (folder_files !== null) return [`${file}/`, h("span.badge", {}, count(folder_files, "file"))];
  return [file, companions.map((ending) => h("span.badge", {}, `.${ending}`))];
}

/** A companion with no main file joins the user's one data set that lacks it. With no such data set it is stored alone. */
async function uploadStray(file, rules, session) {
  const lacksIt = (data) =>
    data.name === session.ownName(data.name.split(":").pop()) &&
    data.folder_files === null &&
    rules.isCompanionOf(file.name, data.file) &&
    !data.companions.includes(file.name.split(".").pop().toLowerCase());
  const lacking = (await get("data")).filter(lacksIt);
  if (lacking.length > 1)
    throw new Error(`${file.name} fits ${namesOf(lacking)}. Press “Add files” beside the right one.`);
  return lacking.length === 1 ? uploadCompanions([file], lacking[0].name) : uploadSet([file], session);
}
