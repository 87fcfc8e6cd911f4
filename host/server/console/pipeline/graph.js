// A pipeline's steps from left to right, each with an arrow from every step that it needs.

import { h } from "../lib/dom.js";
import { progress, stateBadge } from "../lib/widgets.js";

// In CSS pixels.
const [BOX_WIDTH, BOX_HEIGHT] = [190, 76];
const [COLUMN_GAP, ROW_GAP] = [56, 28];
const ARROWHEAD = "m -7 -4 l 7 4 l -7 4";

/** Each of `steps` comes after those that it needs. */
export function pipelineGraph(steps) {
  const places = arrange(steps);
  const width = Math.max(...[...places.values()].map(({ left }) => left)) + BOX_WIDTH;
  const height = Math.max(...[...places.values()].map(({ top }) => top)) + BOX_HEIGHT + ROW_GAP;
  const arrows = steps.flatMap(({ name, needs }) =>
    needs.map((need) => h("path", { d: arrow(places.get(need), places.get(name)) })),
  );
  const boxes = steps.map((step) => box(step, places.get(step.name)));
  const style = { width: `${width}px`, height: `${height}px` };
  return h(
    "div.scrolls",
    {},
    h("div.graph", { style }, h("svg", { width, height, "aria-hidden": "true" }, arrows), boxes),
  );
}

/** A step goes one column after the last that it needs, in the first free row from that of the first that it needs. */
function arrange(steps) {
  const [places, taken] = [new Map(), new Set()];
  for (const { name, needs } of steps) {
    const needed = needs.map((need) => places.get(need));
    const column = Math.max(-1, ...needed.map((place) => place.column)) + 1;
    let row = needed.length > 0 ? Math.min(...needed.map((place) => place.row)) : 0;
    while (taken.has(`${column} ${row}`)) row++;
    taken.add(`${column} ${row}`);
    places.set(name, { column, row, left: column * (BOX_WIDTH + COLUMN_GAP), top: row * (BOX_HEIGHT + ROW_GAP) });
  }
  return places;
}

/** An arrow that skips columns runs between two rows, so that it passes behind no box. */
function arrow(from, to) {
  const [startX, startY, endY] = [from.left + BOX_WIDTH, from.top + BOX_HEIGHT / 2, to.top + BOX_HEIGHT / 2];
  const crossGap = (rise) => `c ${COLUMN_GAP / 2} 0 ${COLUMN_GAP / 4} ${rise} ${COLUMN_GAP} ${rise}`;
  if (to.column === from.column + 1) return `M ${startX} ${startY} ${crossGap(endY - startY)} ${ARROWHEAD}`;
  const laneY = from.top + BOX_HEIGHT + ROW_GAP / 2;
  return `M ${startX} ${startY} ${crossGap(laneY - startY)} H ${to.left - COLUMN_GAP} ${crossGap(endY - laneY)} ${ARROWHEAD}`;
}

function box(step, { left, top }) {
  const { name, plugin, job, needs, runs, state } = step;
  const style = { left: `${left}px`, top: `${top}px`, width: `${BOX_WIDTH}px`, height: `${BOX_HEIGHT}px` };
  return h(
    `a.step.${state}`,
    { href: `#/jobs/${job}`, style, title: needs.length > 0 ? `${name} needs ${needs.join(", ")}` : name },
    h("div", {}, h("strong", {}, name), stateBadge(step)),
    h("span.help", {}, runs ? plugin : `${plugin}, unchanged`),
    state === "running" && progress(step),
  );
}
