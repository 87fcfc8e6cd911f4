// The control of an input: a stored data set, a result of another job, or an upload.

import { h, redraw } from "../lib/dom.js";
import { bytes, inputName, jobTitle, moment } from "../lib/format.js";
import { toast } from "../lib/toasts.js";
import { acceptDrops, fileButton } from "../lib/widgets.js";
import { FileRules, namesOf } from "../uploads/sets.js";
import { uploadCompanions, uploadFolder, uploadSet, uploadUnderWay } from "../uploads/transfer.js";
import { showFault } from "./field.js";

/** `context` has the `session`, its `dataSets` and `doneJobs`, and `allInputs`, the input options of all plugins. */
export function inputPicker(option, value, context) {
  const picker = new InputPicker(option, context);
  if (value) picker.restore(value);
  return picker;
}

class InputPicker {
  #stored = h("optgroup", { label: "Data sets" });
  #results = h("optgroup", { label: "Results of jobs" });
  #remark = h("p.help");
  /** Counts the user's choices, so that an upload does not replace a choice that was made after it began. */
  #choices = 0;

  constructor(option, { session, dataSets, doneJobs, allInputs }) {
    const [takesFile, takesFolder] = [option.type === "input", option.type === "input-folder" || option.or_folder];
    const takes = (isFolder) => (isFolder ? takesFolder : takesFile);
    Object.assign(this, { session, rules: new FileRules([option], allInputs) });
    this.dataSets = new Map(dataSets.map((data) => [`data:${data.name}`, data]));
    for (const data of dataSets.filter((data) => takes(data.folder_files !== null))) this.#list(data);
    for (const { source, text } of doneJobs.flatMap(resultsOf).filter(({ isFolder }) => takes(isFolder))) {
      this.#entry(source, this.#results).textContent = text;
    }
    this.control = h("select", {}, h("option", { value: "" }, "Choose, or upload"), this.#stored, this.#results);
    this.control.addEventListener("input", () => this.#startChoice());

    const pick = (files) => this.#choose(() => this.#uploadFiles(files));
    const pickFolder = (files) => this.#choose(() => uploadFolder(files, session));
    const forFiles = { multiple: option.companions.length > 0, "aria-label": `Upload ${option.name}` };
    const forFolder = { webkitdirectory: true, "aria-label": `Upload a folder as ${option.name}` };
    const buttons = [
      takesFile && fileButton("button.writes", "Upload", pick, forFiles),
      takesFolder && fileButton("button.writes", "Upload folder", pickFolder, forFolder),
    ];
    this.content = h("div", {}, h("div.picker", {}, this.control, buttons), this.#remark);
    if (takesFile) acceptDrops(this.content, pick);
  }

  read = () => this.control.value || undefined;

  /** Takes the value of a draft or of an earlier job, which may no longer be there to choose. */
  restore(source) {
    const name = inputName(source);
    if (uploadUnderWay(name)) return this.#choose(() => ({ name, stored: uploadUnderWay(name) }));
    if (source.startsWith("job:")) this.#entry(source, this.#results);
    this.control.value = source;
    if (this.control.value) return;
    this.control.value = "";
    const reason = source.startsWith("data:") ? "is no longer stored" : "was read from the submitter's disk";
    redraw(this.#remark, `${name} ${reason}. Upload it to use it again.`);
  }

  /** Companions with no main file join the data set that is chosen. */
  #uploadFiles(files) {
    const { sets, strays, leftOut } = this.rules.sort(files);
    const chosen = this.dataSets.get(this.control.value);
    if (sets.length === 0 && chosen && strays.every((file) => this.rules.isCompanionOf(file.name, chosen.file))) {
      return uploadCompanions(strays, chosen.name);
    }
    if (sets.length === 0) throw new Error(`Pick ${namesOf(strays)} together with the main file of the same name.`);
    if (sets.length > 1)
      throw new Error(`This takes one file, but ${namesOf(sets.map(([main]) => main))} were picked.`);
    const unused = [...strays, ...leftOut];
    if (unused.length > 0) redraw(this.#remark, `Not needed, and left out: ${namesOf(unused)}`);
    return uploadSet(sets[0], this.session);
  }

  async #choose(startUpload) {
    const choice = this.#startChoice();
    const isLatest = () => choice === this.#choices;
    this.control.setCustomValidity("Wait for the upload to finish.");
    let source, fault;
    try {
      const { name, stored } = await startUpload();
      source = `data:${name}`;
      const entry = this.#entry(source, this.#stored);
      if (isLatest()) {
        entry.selected = true;
        this.#announce();
      }
      this.#list(await stored);
    } catch (error) {
      if (source && !this.dataSets.has(source)) this.#entry(source, this.#stored).remove();
      if (error.name !== "AbortError") fault = error.message;
    }
    if (isLatest()) {
      this.control.setCustomValidity("");
      this.#announce();
    }
    if (!fault) return;
    if (isLatest() && this.control.isConnected) showFault(this.control.closest(".field"), fault);
    else toast("bad", fault);
  }

  #startChoice() {
    this.control.setCustomValidity("");
    redraw(this.#remark);
    return ++this.#choices;
  }

  #announce() {
    this.control.dispatchEvent(new Event("change", { bubbles: true }));
  }

  #list(data) {
    this.dataSets.set(`data:${data.name}`, data);
    this.#entry(`data:${data.name}`, this.#stored).textContent = `${data.name} (${bytes(data.bytes)})`;
  }

  /** Finds the entry for `source` in a group of the list, or adds it. */
  #entry(source, group) {
    const known = [...group.children].find((entry) => entry.value === source);
    return known ?? group.appendChild(h("option", { value: source }, inputName(source)));
  }
}

/** The files and folders that a finished job wrote, each with the `source` by which another job takes it. */
export function resultsOf({ job, name, plugin, created, output_names, outputs, folders }) {
  const written = [...outputs.filter((file) => file.media_type === null).map((file) => file.name), ...folders];
  return Object.entries(output_names)
    .filter(([, file]) => written.includes(file))
    .map(([option, file]) => ({
      source: `job:${job}/${option}`,
      file,
      isFolder: folders.includes(file),
      text: `${file}, of ${jobTitle(name, plugin)}, ${moment(created)}`,
    }));
}
