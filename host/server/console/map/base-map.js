// The operator's tiles under a map. The library warps them into the map's own coordinate system, of which it needs to
// know only where each point lies on the Earth.

import ol from "../vendor/ol.js";

const NOWHERE = [Number.NaN, Number.NaN];
/** Web Mercator ends here. */
const MAX_LATITUDE = 85.06;
const MAX_ZOOM = 19;

/** Returns null if the map does not say where it lies. */
export function baseMapLayer(tiles, source, projection) {
  const { crs, lon_lat: grid } = source.directory;
  if (!grid) return null;
  // Web Mercator maps often span the world, where interpolation would be kilometres out.
  const toLonLat = (point) =>
    crs === "EPSG:3857" ? ol.proj.toLonLat(source.place(point)) : interpolate(grid, source.place(point));
  const toMercator = (point) => ol.proj.fromLonLat(toLonLat(point));
  ol.proj.addCoordinateTransforms(projection, "EPSG:4326", toLonLat, () => NOWHERE);
  ol.proj.addCoordinateTransforms(projection, "EPSG:3857", toMercator, () => NOWHERE);
  // Public tile servers refuse a request that does not say which site it comes from.
  const options = { url: tiles, maxZoom: MAX_ZOOM, referrerPolicy: "origin" };
  return new ol.layer.Tile({ source: new ol.source.XYZ(options), className: "base-map" });
}

/** By a cubic in each direction, through the 4 × 4 nearest nodes of the grid. */
function interpolate({ origin, step, rows }, point) {
  const [across, up] = [rows[0].length, rows.length].map((nodes, axis) =>
    cubicWeights((point[axis] - origin[axis]) / step, nodes),
  );
  const terms = up.flatMap(([row, first]) => across.map(([column, second]) => [rows[row][column], first * second]));
  if (terms.some(([node]) => node === null)) return NOWHERE;
  // Longitudes are counted from one node's, so that they do not jump at 180°.
  const [reference] = terms[0][0];
  const longitude = terms.reduce((sum, [node, weight]) => sum + weight * wrapped(node[0] - reference), reference);
  const latitude = terms.reduce((sum, [node, weight]) => sum + weight * node[1], 0);
  return Math.abs(latitude) > MAX_LATITUDE ? NOWHERE : [wrapped(longitude), latitude];
}

const wrapped = (degrees) => degrees - 360 * Math.round(degrees / 360);

/** Returns the index and the Lagrange weight of each of the four nodes around `position`. */
function cubicWeights(position, nodes) {
  const first = Math.min(Math.max(Math.floor(position) - 1, 0), nodes - 4);
  const indices = [0, 1, 2, 3].map((offset) => first + offset);
  const weightOf = (own) =>
    indices.reduce((weight, other) => (other === own ? weight : (weight * (position - other)) / (own - other)), 1);
  return indices.map((index) => [index, weightOf(index)]);
}
