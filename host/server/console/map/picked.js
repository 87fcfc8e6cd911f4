// The features under a click, and their attributes.

import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { facts } from "../lib/widgets.js";
import { isAt } from "./geometry.js";

const MAX_FEATURES_LISTED = 50;

/** Returns each `{ shape, row }` at `point`, the points and lines before the polygons. */
export async function featuresAt(source, [x, y], slack) {
  const blocks = source.blocksIn([x - slack, y - slack, x + slack, y + slack]);
  const shapes = await source.shapes(blocks, source.directory.levels.length - 1);
  const found = [];
  for (const [at, block] of blocks.entries()) {
    const hits = [...shapes[at].entries()].filter(([, shape]) => isAt(shape, [x, y], slack));
    const [rows] = hits.length > 0 ? await source.rows([block]) : [];
    found.push(...hits.map(([index, shape]) => ({ shape, row: rows[index] })));
  }
  return found.sort((a, b) => (a.shape.draw === "polygons") - (b.shape.draw === "polygons"));
}

/** One feature is unfolded at a time, and `onSelect` is given its shape. */
export function pickedList(found, { fields }, colouring, onSelect) {
  if (found.length === 0) return [h("p", {}, "No feature is here.")];
  // The title of each is its value of the first field that tells them apart.
  const telling = fields.findIndex((_, field) => found.some(({ row }) => row[field] !== found[0].row[field]));
  const describe = ({ shape, row }, index) =>
    h(
      "details",
      { name: "picked", open: index === 0, ontoggle: ({ target }) => target.open && onSelect(shape) },
      h("summary", {}, legendEntry(colouring.entryOf(shape, row)), telling >= 0 && `: ${row[telling] ?? "null"}`),
      facts(fields.map((name, field) => [name, row[field] ?? h("span.muted", {}, "null")])),
    );
  const leftOut =
    found.length > MAX_FEATURES_LISTED ? `, of which these are the first ${number(MAX_FEATURES_LISTED)}` : "";
  const title = found.length > 1 ? [h("strong", {}, `${count(found.length, "feature")} are here${leftOut}`)] : [];
  return [...title, ...found.slice(0, MAX_FEATURES_LISTED).map(describe)];
}

export const legendEntry = ({ name, color }) =>
  h("span", {}, h("span.swatch", { style: { backgroundColor: color } }), name);
