// From an upload to a download, in each browser and behind a proxy.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { Pool, sample } from "./harness.js";
import { drawnMap, fieldOf, follow, press, uploadAs } from "./steps.js";

test("in Firefox, two layers are uploaded and overlaid with a swapped clipper, then clicked and downloaded", async (t) => {
  const pool = await Pool.create(t);
  await pool.serve("--workers", "0");
  await mainFlow(pool, await pool.open(pool.link, { browser: "firefox" }));
});

test("the same works in Chromium, behind a proxy that adds TLS", async (t) => {
  const pool = await Pool.create(t);
  await pool.serve("--workers", "0");
  const proxy = await pool.listen(await tlsProxy(pool), "https", t);
  await mainFlow(pool, await pool.open(pool.link.replace(pool.url, proxy), { ignoreHTTPSErrors: true }));
});

/** It passes every header on unchanged, as the manual asks. */
async function tlsProxy({ folder, url }) {
  const words = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem";
  await promisify(execFile)("openssl", words.split(" "), { cwd: folder });
  const [key, cert] = await Promise.all(["key.pem", "cert.pem"].map((name) => readFile(join(folder, name))));
  return createServer({ key, cert }, (incoming, outgoing) => {
    const onAnswer = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    const passed = request(url + incoming.url, { method: incoming.method, headers: incoming.headers }, onAnswer);
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
  });
}

async function mainFlow(pool, { page, complaints }) {
  await follow(page, "New job");
  assert.doesNotMatch(page.url(), /token/);
  await page.getByRole("heading", { name: "overlay", exact: true }).click();
  await uploadAs(page, "base", [sample("districts.xsd"), sample("districts.gml")]);
  await uploadAs(page, "overlay", [sample("lakes.gml"), sample("lakes.xsd")]);
  await fieldOf(page, "Overlay")
    .getByText(/^GML · polygons · /)
    .waitFor();
  await page.getByText(/^(About|At least) .* on 1 slot$/).waitFor();
  await press(page, "Start job");

  await page.getByText("No live worker can take this job").waitFor();
  await press(page, "Change code");
  await page.getByLabel("Replacement").selectOption("clipper-geo@1");
  await press(page, "Swap");
  await page.getByRole("cell", { name: "clipper-geo@1" }).waitFor();
  pool.spawn("worker", "--slots", "1");
  await page.getByRole("status").getByText("overlay@1 is done").waitFor();
  assert.equal(await page.getByRole("cell", { name: "clipper-exact@1" }).count(), 0);
  await page.locator(".timeline .track span").first().waitFor();

  const map = await drawnMap(page);
  await map.click({ position: await map.locator("canvas").evaluate(pointInAFeature) });
  const attributes = await page.locator(".attributes dl").first().innerText();
  const lakes = [...(await readFile(sample("lakes.gml"), "utf8")).matchAll(/<s:name>(.*?)</g)].map(([, name]) => name);
  assert.equal(lakes.filter((name) => attributes.includes(name)).length, 1, attributes);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download result.gml")]);
  assert.equal(download.suggestedFilename(), "result.gml");
  const layers = ["--base", sample("districts.gml"), "--overlay", sample("lakes.gml")];
  await pool.run("run", "--with", "clipper=clipper-geo", "overlay", ...layers, "--out", "result.gml");
  assert.equal(await readFile(await download.path(), "utf8"), await readFile(join(pool.folder, "result.gml"), "utf8"));
  assert.deepEqual(complaints, []);
}

/** Where a point of the canvas has the colour of a feature, well inside it and clear of the map's buttons. */
function pointInAFeature(canvas) {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new Uint32Array(data.buffer);
  const isInside = (pixel, at) => [-8, 8, -8 * width, 8 * width].every((step) => pixels[at + step] === pixel);
  const index = pixels.findIndex((pixel, at) => pixel >>> 24 === 255 && at % width > 60 && isInside(pixel, at));
  return { x: index % width, y: Math.floor(index / width) };
}
