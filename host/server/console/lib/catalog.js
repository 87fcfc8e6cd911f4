// The store's plugins, with their manifests and interfaces.

import { get, path } from "./api.js";

/** By digest. A component never changes, so it is asked for only once. */
const descriptions = new Map();

/** Each current version, with its `manifest`, `imports` and `exports`, or else the `error` that reading it gave. */
export async function catalog(signal) {
  const describe = async (entry) => {
    try {
      if (!descriptions.has(entry.digest))
        descriptions.set(entry.digest, await get(path`plugins/${entry.plugin}`, signal));
      return { ...descriptions.get(entry.digest), ...entry };
    } catch (error) {
      return { ...entry, manifest: null, imports: [], exports: [], error: error.message };
    }
  };
  return Promise.all((await get("plugins", signal)).map(describe));
}

export const isInput = ({ type }) => type === "input" || type === "input-folder";

export const nameOf = (plugin) => plugin.split("@")[0];

/** `taskbag:clipper/clipper@1.0.0` becomes `clipper`. */
export const shortName = (interfaceName) => nameOf(interfaceName).split("/").pop();

export const fillersOf = (entries, importName) =>
  entries.filter((entry) => entry.exports.some((name) => shortName(name) === importName));

/** Every `NAME@VERSION` of the entries, the newest of each first. */
export const versionsOf = (entries) =>
  entries.flatMap(({ name, versions }) => versions.map(({ version }) => `${name}@${version}`).reverse());

/** The options of all the entries that take a file. */
export const inputsOf = (entries) =>
  entries.flatMap((entry) => entry.manifest?.options ?? []).filter(({ type }) => type === "input");
