// Sending files to the server. Their progress shows in a corner of every page.

import { get, path, upload } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";

const MAX_NAME_LENGTH = 64;

const cancellers = new Set();
/** For the full name of each data set that is being uploaded, a promise of that data set. */
const underWay = new Map();

export const uploadUnderWay = (name) => underWay.get(name);

export function cancelUploads() {
  for (const canceller of cancellers) canceller.abort();
}

/** Starts to store a main file and its companions. Returns the data set's `name`, and a promise that it is `stored`. */
export const uploadSet = (files, session) => uploadNew(files[0].name, formOf(files), "", session);

/** Like `uploadSet`, for the files of a folder that the user picked. Each one's path starts with the folder's name. */
export function uploadFolder(files, session) {
  const [title] = files[0].webkitRelativePath.split("/");
  const form = formOf(files, (file) => encodeURIComponent(file.webkitRelativePath.slice(title.length + 1)));
  return uploadNew(title, form, path`?folder=${title}`, session);
}

/** Like `uploadSet`, for more companions of the data set `name`. */
export function uploadCompanions(files, name) {
  return track(name, sendWithProgress(files[0].name, "POST", path`data/${name}/companions`, formOf(files)));
}

export async function sendWithProgress(title, method, resource, body) {
  const [canceller, size] = [new AbortController(), sizeOf(body)];
  const [bar, sent] = [h("progress", { value: 0, "aria-label": `Upload of ${title}` }), h("span.muted")];
  const stop = h("button.quiet", { onclick: () => canceller.abort(), "aria-label": `Stop uploading ${title}` }, "×");
  const row = h("div.toast.upload", {}, h("span", {}, title), bar, sent, stop);
  const onProgress = (share) => {
    bar.value = share;
    sent.textContent = `${bytes(share * size)} of ${bytes(size)}`;
  };
  document.getElementById("uploads").append(row);
  cancellers.add(canceller);
  try {
    return await upload(method, resource, body, onProgress, canceller.signal);
  } finally {
    cancellers.delete(canceller);
    row.remove();
  }
}

async function uploadNew(title, form, query, session) {
  if (sizeOf(form) > session.maxUploadBytes) {
    throw new Error(
      `${title} has ${bytes(sizeOf(form))}, and this server takes ${bytes(session.maxUploadBytes)} at most.`,
    );
  }
  const stored = new Set((await get("data")).map((data) => data.name));
  const isFree = (name) => !stored.has(session.ownName(name)) && !underWay.has(session.ownName(name));
  const name = session.ownName(freeName(title, isFree));
  return track(name, sendWithProgress(title, "PUT", path`data/${name}` + query, form));
}

function track(name, sending) {
  const stored = sending.finally(() => underWay.delete(name));
  underWay.set(name, stored);
  return { name, stored };
}

function formOf(files, nameOf = (file) => file.name) {
  const form = new FormData();
  for (const file of files) form.append("file", file, nameOf(file));
  return form;
}

const sizeOf = (body) =>
  (body instanceof Blob ? [body] : body.getAll("file")).reduce((sum, file) => sum + file.size, 0);

/** Two files of one name from different folders must not replace each other. */
function freeName(fileName, isFree) {
  const plain = fileName.normalize().replaceAll(/[^\p{Letter}\p{Mark}\p{Number}_.-]+/gu, "-");
  const [, start, ending = ""] = plain.match(/^(.*?)(\.[^.]{1,16})?$/u);
  const stem = [...(start.replace(/^[_.-]+/, "") || "data")];
  for (let copy = 1; ; copy++) {
    const suffix = `${copy === 1 ? "" : `-${copy}`}${ending}`;
    const name = stem.slice(0, MAX_NAME_LENGTH - suffix.length).join("") + suffix;
    if (isFree(name)) return name;
  }
}

addEventListener("beforeunload", (event) => cancellers.size > 0 && event.preventDefault());
