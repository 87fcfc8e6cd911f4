// Numbers and times as people read them.

export const number = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: Number.isInteger(value) ? 21 : 7 });

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${(size / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

/** `think-ms` becomes `Think ms`. */
export const label = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll(/[-_]/g, " ");

export function value(json) {
  if (typeof json === "number") return number(json);
  return typeof json === "string" ? json : JSON.stringify(json);
}

export const MEBIBYTE = 2 ** 20;

/** `data:parcels` becomes `parcels`. */
export const inputName = (source) => source.replace(/^data:/, "");

export const jobTitle = (name, plugin) => (name ? `${name} (${plugin})` : plugin);
