// Requests to the server. Reads are retried until an outage ends; writes are never repeated.

const RETRY_MS = 1000;
/** A read that has no answer after this long is reported as slow. */
const SLOW_MS = 4000;

/** Emits `answered`, `slow`, `lost`, and `refused` when the token is missing or wrong. */
export const connection = new EventTarget();

const slowReads = new Set();

/** A temporary failure, which is worth a retry. */
class Outage extends Error {}

export const hasToken = () => localStorage.getItem("token") !== null;

export function setToken(token) {
  if (token === null) localStorage.removeItem("token");
  else if (/^[!-~]+$/.test(token)) localStorage.setItem("token", token);
}

/** A template tag that escapes each value as one segment of a URL. */
export const path = (strings, ...values) => String.raw(strings, ...values.map(encodeURIComponent));

export const address = (resource) => `api/v1/${resource}`;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const authorization = () => `Bearer ${localStorage.getItem("token") ?? ""}`;

const emit = (name) => connection.dispatchEvent(new Event(name));

function outage(message = "The server does not answer.") {
  emit("lost");
  return new Outage(message);
}

function failure(status, body) {
  const message = body?.error ?? `The server answered with status ${status}.`;
  if (status === 401) emit("refused");
  return [502, 503, 504].includes(status) ? outage(message) : Object.assign(new Error(message), { status });
}

/** Browsers report a broken connection as a TypeError. */
async function overNetwork(promise) {
  try {
    return await promise;
  } catch (error) {
    throw error instanceof TypeError ? outage() : error;
  }
}

async function request(resource, options) {
  const headers = { authorization: authorization(), ...options.headers };
  const response = await overNetwork(fetch(address(resource), { ...options, headers }));
  if (slowReads.size === 0) emit("answered");
  if (!response.ok) throw failure(response.status, await response.json().catch(() => null));
  return response;
}

async function retrying(attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      await pause(RETRY_MS);
    }
  }
}

async function reportingSlowness(read) {
  const timer = setTimeout(() => {
    slowReads.add(read);
    emit("slow");
  }, SLOW_MS);
  try {
    return await read;
  } finally {
    clearTimeout(timer);
    if (slowReads.delete(read) && slowReads.size === 0) emit("answered");
  }
}

export function get(resource, signal) {
  const read = async () => parseJson(await overNetwork((await request(resource, { signal })).text()));
  return retrying(() => reportingSlowness(read()));
}

/** A double cannot hold every 64-bit seed. One that is too long becomes a string of its digits. */
export function parseJson(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const isTooLong = (value, source) => !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return JSON.parse(text, (_, value, context) => (isTooLong(value, context?.source) ? context.source : value));
}

export function getRange(resource, offset, length, signal) {
  const headers = { range: `bytes=${offset}-${offset + length - 1}` };
  const read = async () => overNetwork((await request(resource, { headers, signal })).arrayBuffer());
  return retrying(async () => new Uint8Array(length > 0 ? await read() : 0));
}

export async function send(method, resource, json, signal) {
  const headers = { "content-type": "application/json" };
  const response = await request(resource, { method, headers, body: JSON.stringify(json), signal });
  return response.status === 204 ? null : response.json();
}

/** Streams `body` from disk. Only XMLHttpRequest reports an upload's progress. */
export function upload(method, resource, body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, address(resource));
    xhr.setRequestHeader("authorization", authorization());
    xhr.responseType = "json";
    xhr.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    xhr.onload = () => (xhr.status < 300 ? resolve(xhr.response) : reject(failure(xhr.status, xhr.response)));
    xhr.onerror = () => reject(new Error("The upload was cut off. Try it again."));
    xhr.onabort = () => reject(new DOMException("The upload was cancelled.", "AbortError"));
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(body);
  });
}
