// Safety, outages, and the pages that the other files leave out.

import assert from "node:assert/strict";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { guest, kill, Pool, READ_TOKEN } from "./harness.js";
import { drawnMap, press, square, untilState, uploadAs } from "./steps.js";

const MARKUP = `<img src=x onerror=alert(1)><b>&amp;`;

test("markup in file names, attributes, errors and logs stays text", async (t) => {
  const pool = await Pool.create(t);
  await pool.serve("--workers", "1");
  const { page, complaints } = await pool.open();
  const staysText = async (selector) => {
    await page.locator(selector).filter({ hasText: MARKUP }).first().waitFor();
    assert.equal(await page.locator("main img, main b").count(), 0);
  };
  const overlay = async (base) => {
    await page.goto(`${pool.url}/#/new/overlay`);
    await uploadAs(page, "base", base);
    await uploadAs(page, "overlay", square("other.geojson", {}));
    await page.getByLabel("Out", { exact: true }).fill(`${MARKUP}.geojson`);
    await press(page, "Start job");
  };
  // No bundled plugin logs what it is given, so this one answer is made up.
  const lines = [{ at: "2000-01-01T00:00:00Z", task: "0".repeat(24), text: MARKUP }];
  await page.route("**/logs", (route) => route.fulfill({ json: { total: 1, lines } }));

  await overlay(square(`${MARKUP}.geojson`, { note: MARKUP }));
  await (await drawnMap(page)).press("Enter");
  for (const selector of [".attributes dd", ".download", ".facts dd", "pre"]) await staysText(selector);

  await overlay({ ...square(`${MARKUP}.geojson`), buffer: Buffer.from("{ cut short") });
  await untilState(page, "failed");
  for (const selector of [".notice", "td"]) await staysText(selector);
  await page.getByRole("link", { name: "Data" }).click();
  await page.getByRole("cell", { name: "other-2.geojson", exact: true }).waitFor();
  await staysText("td");
  assert.deepEqual(complaints, []);
});

test("the page recovers when the server is killed in mid-job, and the job finishes", async (t) => {
  const pool = await Pool.create(t);
  const server = await pool.serve("--workers", "1", "--in-flight", "1", "--lease", "1");
  const { page, complaints } = await pool.open();
  await page.goto(`${pool.url}/#/new/simulator`);
  await page.getByLabel("Tasks", { exact: true }).fill("200");
  await page.getByLabel("Think ms").fill("400");
  await page.keyboard.press("Enter");
  await page.waitForFunction(() => document.querySelector("progress.running")?.value > 2);

  await kill(server);
  await page.getByText("The server does not answer. Trying again").waitFor();
  await untilState(page, "running");
  await pool.serve("--workers", "1");
  await untilState(page, "done");
  assert.equal(await page.locator(".result dd").innerText(), "200");
  assert.equal(await page.locator("#offline").isVisible(), false);
  assert.deepEqual(complaints, []);
});

test("a wrong token is turned away, and the read-only one is offered nothing to change", async (t) => {
  const pool = await Pool.create(t);
  await pool.serve("--workers", "0");
  const job = await pool.run("run", "--detach", "simulator");
  const { page, complaints } = await pool.open(`${pool.url}/#/jobs/${job}`);
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await signIn("wrong");
  await page.getByText("does not accept that token").waitFor();
  await signIn(READ_TOKEN);
  await untilState(page, "running");
  assert.equal(await page.getByRole("button", { name: /Cancel|Change code/ }).count(), 0);
  assert.deepEqual(complaints, []);
});

test("a faulty component is refused, and a job is paused, compared, cancelled and deleted", async (t) => {
  const pool = await Pool.create(t);
  await pool.serve("--workers", "1");
  const { page, complaints } = await pool.open();
  await writeFile(join(pool.folder, "broken.wasm"), "no component");
  await page.getByRole("link", { name: "Plugins" }).click();
  await press(page, "Push a plugin");
  await page.getByLabel("Component", { exact: true }).setInputFiles(join(pool.folder, "broken.wasm"));
  await press(page, "Push");
  await page.getByRole("dialog").getByRole("alert").waitFor();

  const job = await pool.run("bag", "open", "--name", "sweep", "simulator");
  await writeFile(join(pool.folder, "items.jsonl"), "1\n2\n3\n");
  await pool.run("bag", "add", job, "items.jsonl");
  await page.goto(`${pool.url}/#/jobs/sweep`);
  await page.getByRole("cell", { name: "3 / 3" }).waitFor();
  await press(page, "Pause");
  await untilState(page, "paused");
  await press(page, "Resume");
  await untilState(page, "running");
  await press(page, "Change code");
  await press(page, "Compare");
  await page.getByText("simulator@1 against simulator@1, on 3 tasks").waitFor();
  await page.keyboard.press("Escape");
  await press(page, "Cancel");
  await press(page, "Cancel job");
  await untilState(page, "cancelled");
  await press(page, "Delete");
  await press(page.getByRole("dialog"), "Delete");
  await page.getByText("No jobs yet").waitFor();
  assert.deepEqual(complaints, []);
});

test("a folder is uploaded, and an output folder comes back as an archive", async (t) => {
  const pool = await Pool.create(t);
  await mkdir(join(pool.folder, "notes/may"), { recursive: true });
  await writeFile(join(pool.folder, 'notes/may/"100%".txt'), "a note");
  await pool.run("plugin", "push", guest("copier"));
  await pool.serve("--workers", "1");
  const { page } = await pool.open();
  await page.getByRole("link", { name: "New job" }).click();
  await page.getByRole("heading", { name: "copier", exact: true }).click();
  await page.getByLabel("Upload a folder as source").setInputFiles(join(pool.folder, "notes"));
  await page.getByRole("option", { name: /^notes \(/ }).waitFor({ state: "attached" });
  await page.getByRole("textbox", { name: "Out", exact: true }).fill("copy");
  await press(page, "Start job");
  await untilState(page, "done");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download copy.tar")]);
  assert.match(await readFile(await download.path(), "latin1"), /^copy\/may\/"100%"\.txt.*a note/s);
  await press(page, "Files in copy");
  const [one] = await Promise.all([page.waitForEvent("download"), press(page, 'may/"100%".txt')]);
  assert.equal(await readFile(await one.path(), "utf8"), "a note");
});
