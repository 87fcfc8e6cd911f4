// A map view's shapes as the library's geometries.

import ol from "../vendor/ol.js";

const { MultiLineString, MultiPoint, MultiPolygon, Polygon } = ol.geom;

export function toGeometry({ draw, rings }) {
  if (draw === "points") return new MultiPoint(rings.flat());
  if (draw === "lines") return new MultiLineString(rings);
  return new MultiPolygon(intoPolygons(rings.map(closed)));
}

/** Whether a polygon has `point` in it, by the even-odd rule, or a point or line is within `slack` of it. */
export function isAt(shape, point, slack) {
  if (shape.draw === "polygons") {
    return shape.rings.filter((ring) => new Polygon([closed(ring)]).intersectsCoordinate(point)).length % 2 === 1;
  }
  const [x, y] = toGeometry(shape).getClosestPoint(point);
  return Math.hypot(x - point[0], y - point[1]) <= slack;
}

const closed = (ring) => [...ring, ring[0]];

/** A ring inside the last outer ring is one of its holes. */
function intoPolygons(rings) {
  const polygons = [];
  let outer;
  for (const ring of rings) {
    // Rings may touch at a corner, so this tests the middle of an edge.
    const point = [0, 1].map((axis) => (ring[0][axis] + ring[1][axis]) / 2);
    if (outer?.intersectsCoordinate(point)) {
      polygons.at(-1).push(ring);
    } else {
      polygons.push([ring]);
      outer = rings.length > 1 ? new Polygon([ring]) : undefined;
    }
  }
  return polygons;
}
