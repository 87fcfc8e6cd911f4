// Getting on after a mistake in a form or an upload.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { sample, start } from "./harness.js";
import { controlOf, fieldOf, file, follow, press, square, untilState, uploadAs } from "./steps.js";

/** Holds back the uploads of one data set until the returned function is called. */
async function holdUpload(page, name) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(`**/data/${name}`, (route) => released.then(() => route.continue()));
  return release;
}

test("a Shapefile without its index is marked, fails, and is mended from the form that Back restores", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "1");
  await pool.run(
    "run",
    "overlay",
    "--base",
    sample("districts.gml"),
    "--overlay",
    sample("lakes.gml"),
    "--out",
    "parcels.shp",
  );
  const parts = (...endings) => endings.map((ending) => join(pool.folder, `parcels.${ending}`));
  await visit("new/overlay");
  await uploadAs(page, "base", parts("shp", "dbf", "prj"));
  await uploadAs(page, "overlay", [sample("lakes.gml"), sample("lakes.xsd")]);
  await controlOf(page, "Op").selectOption("union");
  await fieldOf(page, "Base").locator(".notice.bad").getByText(/shx/).waitFor();
  await press(page, "Start job");
  await untilState(page, "failed");
  assert.deepEqual(await page.locator("main .primary").allInnerTexts(), ["Edit and run again"]);

  for (const returnToForm of [() => page.goBack(), () => page.reload()]) {
    await returnToForm();
    assert.equal(await controlOf(page, "Base").inputValue(), "data:parcels.shp");
    assert.equal(await controlOf(page, "Op").inputValue(), "union");
  }
  await page.getByLabel("Upload base").setInputFiles(parts("shx"));
  await fieldOf(page, "Base")
    .getByText(/^Shapefile · polygons · EPSG:\d+ · \d+ fields$/)
    .waitFor();
  await page.getByText("More options").click();
  await page.getByRole("group", { name: "Fields for Base fields" }).getByRole("button").first().click();
  const chosen = await controlOf(page, "Base fields").inputValue();
  await press(page, "Start job");
  await untilState(page, "done");
  await page.locator(".facts").getByText(chosen, { exact: true }).waitFor();
});

test("Edit and run again keeps every option and limit, and a result becomes an input", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "1");
  const layers = ["--base", "data:lakes-2.gml", "--overlay", "data:lakes-2.gml", "--op", "clip", "--add-area"];
  const limits = [
    "--name",
    "first",
    "--seed",
    "18446744073709551615",
    "--memory",
    "300MiB",
    "--timeout",
    "90",
    "--keep",
  ];
  await pool.run("data", "put", sample("lakes.gml"), "--name", "lakes-2.gml");
  await pool.run("run", ...limits, "--with", "clipper=clipper-geo", "overlay", ...layers, "--out", "clipped.gpkg");
  const first = await pool.api("GET", "jobs/first");
  await visit("jobs/first");
  assert.equal(await page.locator(".facts dd").first().innerText(), "lakes-2.gml");
  await follow(page, "Edit and run again");
  const [submitted] = await Promise.all([page.waitForRequest("**/v1/jobs"), press(page, "Start job")]);
  assert.match(submitted.postData(), /"seed":18446744073709551615/);
  await untilState(page, "done");
  const second = await pool.api("GET", "jobs/last");
  assert.notEqual(second.job, first.job);
  assert.deepEqual(await pool.api("GET", "jobs/last/request"), await pool.api("GET", `jobs/${first.job}/request`));

  await follow(page, "clipped.gpkg");
  await page.getByRole("heading", { name: "overlay", exact: true }).click();
  await fieldOf(page, "Base")
    .getByText(/^GeoPackage · polygons/)
    .waitFor();
  await controlOf(page, "Overlay").selectOption(`job:${first.job}/out`);
  await press(page, "Start job");
  await untilState(page, "done");
  const inputs = { base: `job:${second.job}/out`, overlay: `job:${first.job}/out` };
  assert.deepEqual((await pool.api("GET", "jobs/last")).input_names, inputs);
});

test("a refusal names the form's fields, and stands at one of them", async (t) => {
  const { page, visit } = await start(t, "--workers", "0");
  await visit("new/overlay");
  await uploadAs(page, "base", square("a.geojson"));
  await uploadAs(page, "overlay", square("b.geojson"));
  await page.getByText("More options").click();
  await controlOf(page, "Preview").fill("result.gml");
  await press(page, "Start job");
  await fieldOf(page, "Preview").getByText("“Preview” and another output would both be named result.gml").waitFor();
  await controlOf(page, "Preview").fill("");
  await controlOf(page, "Base fields").fill("nothing");
  await controlOf(page, "Base fields").blur();
  await fieldOf(page, "Base fields")
    .locator(".fault")
    .getByText(/“Base fields”.*nothing/)
    .waitFor();
  assert.doesNotMatch(await page.locator("form").innerText(), /--(base|op|preview)/);
});

test("files are uploaded as people pick them", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const all = (stem) =>
    ["dbf", "qmd", "sbn", "sbx", "shp", "shp.xml", "PRJ"].map((ending) => file(`${stem}.${ending}`));
  await visit("data");
  const picker = page.locator(".drop-zone input[multiple]");
  await picker.setInputFiles([...all("parcels"), ...all("行政区域"), file("notes.txt")]);
  await page.getByText("Stored notes.txt").waitFor();
  await picker.setInputFiles(file("行政区域.shx"));
  await page.getByRole("cell", { name: /\.shx/ }).waitFor();
  await visit("new/overlay");
  await uploadAs(page, "base", all("parcels"));
  await page.getByText("left out: parcels.qmd, parcels.sbn, parcels.sbx, parcels.shp.xml").waitFor();
  assert.deepEqual(
    (await pool.api("GET", "data")).map(({ name, companions }) => [name, ...companions].join(" ")),
    ["notes.txt", "parcels-2.shp dbf prj", "parcels.shp dbf prj", "行政区域.shp dbf prj shx"],
  );
});

test("a slow upload keeps its progress bar on other pages, and does not replace a later choice", async (t) => {
  const { page, visit } = await start(t, "--workers", "0");
  const [releaseSlow, releaseOther] = [await holdUpload(page, "slow.geojson"), await holdUpload(page, "other.geojson")];
  await visit("new/overlay");
  await page.getByLabel("Upload base").setInputFiles(square("slow.geojson"));
  await page.getByLabel("Upload of slow.geojson").waitFor();
  await page.getByLabel("Upload base").setInputFiles(square("quick.geojson"));
  await controlOf(page, "Base")
    .getByRole("option", { name: /^quick.geojson \(/ })
    .waitFor({ state: "attached" });
  releaseSlow();
  await controlOf(page, "Base")
    .getByRole("option", { name: /^slow.geojson \(/ })
    .waitFor({ state: "attached" });
  assert.equal(await controlOf(page, "Base").inputValue(), "data:quick.geojson");

  await page.getByLabel("Upload overlay").setInputFiles(square("other.geojson"));
  await page.getByLabel("Upload of other.geojson").waitFor();
  await follow(page, "Workers");
  await page.getByText("No live workers").waitFor();
  assert.ok(await page.getByLabel("Upload of other.geojson").isVisible());
  await page.goBack();
  await controlOf(page, "Overlay").waitFor();
  releaseOther();
  await controlOf(page, "Overlay").and(page.locator(":valid")).waitFor();
  assert.equal(await controlOf(page, "Overlay").inputValue(), "data:other.geojson");
});
