// The map of a result.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { Pool, start } from "./harness.js";
import { box, controlOf, drawnMap, feature, layer, press, ring, square, uploadAs } from "./steps.js";

/** In CSS pixels, around the result. */
const MARGIN = 16;

/** Runs an overlay. Returns its map, and functions that take places from −1 to 1 in the square that the result fills. */
async function overlay(page, url, base, other) {
  await page.goto(`${url}/#/new/overlay`);
  await uploadAs(page, "base", base);
  await uploadAs(page, "overlay", other);
  await press(page, "Start job");
  const map = await drawnMap(page);
  const { width, height } = await map.boundingBox();
  const reach = Math.min(width, height) / 2 - MARGIN;
  const pixel = (right, up) => ({ x: width / 2 + right * reach, y: height / 2 - up * reach });
  const opacity = (canvas, { x, y }) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[3];
  return {
    click: (...place) => map.click({ position: pixel(...place) }),
    opacityAt: (...place) =>
      map
        .locator("canvas")
        .last()
        .evaluate(opacity, pixel(...place)),
  };
}

test("points and lines are drawn, and a click near one picks it", async (t) => {
  const { pool, page } = await start(t, "--workers", "1");
  // As a closed ring, the road would pass through the well, at the centre of the map.
  const road = ring(1.1, 1.1, 0.8).slice(0, 3);
  const places = [feature({ name: "well" }, "Point", [1.5, 1.5]), feature({ name: "road" }, "LineString", road)];
  const map = await overlay(page, pool.url, layer("places.geojson", places), square("zone.geojson"));
  assert.deepEqual([await map.opacityAt(0, 0), await map.opacityAt(0.5, -0.5)], [255, 0]);
  for (const [name, ...place] of [
    ["well", 0.01, 0.01],
    ["road", 0, -0.99],
    ["No feature is here", 0.5, 0.5],
  ]) {
    await map.click(...place);
    await page.locator(".attributes").filter({ hasText: name }).waitFor();
  }
});

test("the map fits the result, lists stacked pieces, colours by a field, and has a legend of what is there", async (t) => {
  const { pool, page } = await start(t, "--workers", "1");
  // Each layer reaches far beyond the result. One piece has two parts, each with a hole.
  const holed = (left) => [ring(left, 1.6, 0.4), ring(left + 0.1, 1.7, 0.2).reverse()];
  const parts = feature({ use: "wood" }, "MultiPolygon", [holed(1), holed(1.6)]);
  const base = [box({ use: "farm" }, 1, 1, 0.5), box({ use: "lease" }, 1, 1, 0.5), parts, box({ use: "far" }, 8, 8, 1)];
  const other = layer("zones.geojson", [box({}, 1, 1, 1), box({}, 1, 8, 1), box({}, 8, 1, 1)]);
  const map = await overlay(page, pool.url, layer("uses.geojson", base), other);
  const opacities = [
    [-0.97, -0.97],
    [0.97, 0.97],
    [-0.6, 0.6],
    [0.6, 0.6],
  ].map((place) => map.opacityAt(...place));
  assert.deepEqual(await Promise.all(opacities), [255, 255, 0, 0]);
  const legend = page.locator(".map .legend > span");
  assert.deepEqual(await legend.allInnerTexts(), ["both layers"]);

  await map.click(-0.5, -0.5);
  await page.getByText("2 features are here").waitFor();
  assert.match(await page.locator(".attributes").textContent(), /farm.*lease|lease.*farm/);
  await controlOf(page, "Colour by").selectOption({ label: "use" });
  await legend.getByText("wood").waitFor();
  assert.deepEqual(await legend.allInnerTexts(), ["farm", "lease", "wood"]);
});

test("the operator's tiles are fetched for the place of a projected layer", async (t) => {
  const [pool, tiles] = [await Pool.create(t), []];
  const answer = ({ url }, response) => {
    tiles.push(url.split("/").slice(1).map(Number));
    response
      .setHeader("content-type", "image/svg+xml")
      .end('<svg xmlns="http://www.w3.org/2000/svg" width="256" height="256"/>');
  };
  const origin = await pool.listen(createServer(answer), "http", t);
  await pool.serve("--workers", "1", "--map-tiles", `${origin}/{z}/{x}/{y}`, "--map-credit", "<b>Tiles</b>");
  const { page, complaints } = await pool.open();
  // In UTM zone 32, this square of 100 m is centred on 9° E, 50° N.
  const crs = { type: "name", properties: { name: "urn:ogc:def:crs:EPSG::25832" } };
  const plot = (name) => layer(name, [box({}, 499_950, 5_538_581, 100)], { crs });
  await overlay(page, pool.url, plot("a.geojson"), plot("b.geojson"));
  await page.getByText("<b>Tiles</b>").waitFor();
  const [east, south] = [(180 + 9) / 360, (1 - Math.asinh(Math.tan((50 * Math.PI) / 180)) / Math.PI) / 2];
  const tilesAway = tiles.map(([z, x, y]) =>
    Math.max(Math.abs(x - Math.floor(east * 2 ** z)), Math.abs(y - Math.floor(south * 2 ** z))),
  );
  assert.ok(
    tiles.every(([z]) => z >= 17) && tilesAway.includes(0) && Math.max(...tilesAway) <= 5,
    JSON.stringify(tiles),
  );
  assert.deepEqual(complaints, []);
});

test("without the library, the map is a picture that says why", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "1");
  await page.route("**/vendor/ol.js", (route) => route.fulfill({ status: 404 }));
  await visit("new/overlay");
  for (const option of ["base", "overlay"]) await uploadAs(page, option, square("a.geojson"));
  await press(page, "Start job");
  await page.getByText("the map library did not load").waitFor();
  await page.waitForFunction(() => document.querySelector(".map img").naturalWidth > 0);
  assert.equal((await pool.api("GET", "jobs/last")).state, "done");
});
