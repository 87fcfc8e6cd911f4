// Messages are written for the command line. This makes them name the console's fields and buttons instead.

import { label } from "./format.js";

const RETRY_WITH_LIMIT = /`taskbag retry JOB --[^`]*`/g;
const COMMANDS = [
  [RETRY_WITH_LIMIT, "“Retry failed tasks”"],
  [/`taskbag data list`/g, "the Data page"],
  [/`taskbag plugin list`/g, "the Plugins page"],
  [/`taskbag status`/g, "the Jobs page"],
];

/** A flag, which may be in backticks together with a value. */
const FLAG = /(?<![\w-])(?:`--([a-z][a-z0-9-]*)([^`]*)`|--([a-z][a-z0-9]*(?:-[a-z0-9]+)*))/g;

/** Maps the flag of each of a manifest's options to the title of its field. */
export const titlesOf = (manifest) => new Map(manifest?.options.map(({ name }) => [name, label(name)]));

/** A flag that `titles` does not have stays as it is. */
export function inConsoleWords(message, titles = new Map()) {
  const text = COMMANDS.reduce((text, [command, words]) => text.replaceAll(command, words), message);
  return text.replaceAll(FLAG, (whole, quoted, value, plain) => {
    const title = titles.get(quoted ?? plain);
    return title ? `“${title}”${value ?? ""}` : whole;
  });
}

export const flagsIn = (message) => [...message.matchAll(FLAG)].map(([, quoted, , plain]) => quoted ?? plain);

export const advisesHigherLimit = (message) => message.search(RETRY_WITH_LIMIT) >= 0;
