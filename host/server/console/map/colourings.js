// The ways to colour a map. A colouring has the legend's `entries`, each `{ name, color }`. Its `entryOf(shape, row)`
// gives that of one feature, and gets the row only if it `needsRows`.

import { number } from "../lib/format.js";

/** The classes of a field are chosen from this many blocks, spread over the map, so they stay the same as it moves. */
const SAMPLED_BLOCKS = 64;
const CATEGORY_COLOURS = ["#4c84ea", "#e9a23b", "#2fb39b", "#d9574a", "#a273e0", "#8db446", "#e078ac", "#45b8dc"];
const RANGE_COLOURS = ["#f3e08a", "#9fd08b", "#48ae9c", "#2f7cb0", "#3a3f8f"];
const NO_VALUE = { name: "no value", color: "#c9ced6" };
const OTHER = { name: "other", color: "#8a94a6" };

/** The colours that the plugin chose. */
export function byClass({ directory: { classes } }) {
  return { entries: classes, entryOf: (shape) => classes[shape.kind], needsRows: false };
}

/** A field of many different numbers is cut into ranges of about equal counts. Any other shows its commonest values. */
export async function byField(source, field) {
  const { blocks } = source.directory;
  const step = Math.ceil(blocks.length / SAMPLED_BLOCKS);
  const rows = (await source.rows(blocks.filter((_, index) => index % step === 0))).flat();
  const values = rows.map((row) => row[field]).filter((value) => value !== null);
  const isNumeric = new Set(values).size > CATEGORY_COLOURS.length && values.every(isNumber);
  const { entries, entryOf } = isNumeric ? ranges(values.map(Number)) : categories(values);
  return {
    entries: [...entries, OTHER, NO_VALUE],
    entryOf: (_, row) => (row[field] === null ? NO_VALUE : (entryOf(row[field]) ?? OTHER)),
    needsRows: true,
  };
}

const isNumber = (text) => text.trim() !== "" && Number.isFinite(Number(text));

function ranges(values) {
  values.sort((a, b) => a - b);
  const quantiles = RANGE_COLOURS.map((_, index) => values[Math.floor((index * values.length) / RANGE_COLOURS.length)]);
  const breaks = [...new Set([...quantiles, values.find((value) => value > values[0])])].sort((a, b) => a - b).slice(1);
  if (breaks.length === RANGE_COLOURS.length) breaks.shift();
  const nameOf = (low, high) => {
    if (low === undefined) return `under ${number(high)}`;
    return high === undefined ? `${number(low)} or more` : `${number(low)} to under ${number(high)}`;
  };
  const entries = [undefined, ...breaks].map((low, index) => ({
    name: nameOf(low, breaks[index]),
    color: RANGE_COLOURS[Math.round((index * (RANGE_COLOURS.length - 1)) / breaks.length)],
  }));
  return {
    entries,
    entryOf: (text) => (isNumber(text) ? entries[breaks.findLastIndex((low) => Number(text) >= low) + 1] : null),
  };
}

function categories(values) {
  const commonest = [...Map.groupBy(values, (value) => value)].sort(([, a], [, b]) => b.length - a.length);
  const names = commonest.slice(0, CATEGORY_COLOURS.length).map(([name]) => name);
  names.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const entries = new Map(names.map((name, index) => [name, { name, color: CATEGORY_COLOURS[index] }]));
  return { entries: [...entries.values()], entryOf: (text) => entries.get(text) };
}
