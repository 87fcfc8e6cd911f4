// Finding jobs, changing them, and pages that stay true.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { guest, start } from "./harness.js";
import { controlOf, file, follow, press, untilState } from "./steps.js";

/** Writes a component for the import of `squares`, which gives the `exact` square or `twice` that. Returns its path. */
async function squarer({ folder }, mode) {
  const [wasm, marker, path] = [await readFile(guest("squarer")), "squarer mode=", join(folder, `${mode}.wasm`)];
  wasm.write(mode, wasm.indexOf(marker) + marker.length);
  await writeFile(path, wasm);
  return path;
}

test("jobs are searched and filtered, the running first, and the address keeps the view", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  await writeFile(join(pool.folder, "wells.csv"), "lon,lat\n1,2\n");
  await pool.run(
    "run",
    "--detach",
    "--name",
    "oldest",
    "--group",
    "gpu",
    "convert",
    "--file",
    "wells.csv",
    "--out",
    "w.gpkg",
  );
  for (const name of ["middle", "newest"]) await pool.api("POST", "jobs", { plugin: "simulator", name });
  await pool.api("POST", "jobs/newest/cancel");
  const untilListed = (...names) =>
    page.waitForFunction(
      (expected) =>
        `${[...document.querySelectorAll("td .title")].map((it) => it.textContent.split(" ")[0])}` === expected,
      `${names}`,
    );
  await untilListed("middle", "oldest", "newest");
  assert.match(
    await page.getByRole("row", { name: /oldest/ }).innerText(),
    /wells\.csv.*w\.gpkg.*waits for group gpu/s,
  );
  await controlOf(page, "Search").fill("simul");
  await untilListed("middle", "newest");
  await controlOf(page, "State").selectOption("cancelled");
  await untilListed("newest");
  await page.reload();
  await untilListed("newest");
  assert.match(page.url(), /#\/jobs\?search=simul&state=cancelled$/);
  await controlOf(page, "Owner").fill("nobody");
  await page.getByText("No jobs match").waitFor();
  await visit("jobs/oldest");
  await page.getByText("which needs the group gpu. Start one with taskbag worker --group gpu").waitFor();
});

test("a job's page follows a retry and a deletion made elsewhere, and retries with higher limits", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const worker = pool.spawn("worker", "--slots", "1");
  const { job } = await pool.api("POST", "jobs", {
    plugin: "simulator",
    options: { tasks: 1, "think-ms": 1500 },
    timeout_seconds: 0.2,
    attempts: 1,
  });
  await visit(`jobs/${job}`);
  await untilState(page, "failed");
  await page.getByRole("alert").getByText("Raise it with “Retry failed tasks”").waitFor();
  worker.kill("SIGSTOP");
  await pool.api("POST", `jobs/${job}/retry`);
  await untilState(page, "running");
  assert.equal(await page.getByRole("button", { name: "Delete" }).count(), 0);
  worker.kill("SIGCONT");

  await page.locator("button.primary").getByText("Retry failed tasks").click();
  assert.equal(await controlOf(page, "Timeout (seconds)").inputValue(), "0.2");
  await controlOf(page, "Timeout (seconds)").fill("600");
  await press(page, "Retry");
  await untilState(page, "done");
  await pool.run("rm", job);
  await page.getByText("This job has been deleted").waitFor();
});

test("a bag shows its failed items, its tasks and a comparison's detail, and is redone and closed", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "1");
  for (const path of [guest("squares"), await squarer(pool, "exact"), await squarer(pool, "twice")])
    await pool.run("plugin", "push", path);
  await visit(`jobs/${await pool.run("bag", "open", "--with", "square=twice", "squares")}`);
  await page.getByLabel("File of items").setInputFiles(file("items.csv", "n\n3\nx\n"));
  await page.locator(".stat").filter({ hasText: "Failed1" }).waitFor();
  await page.getByRole("cell", { name: "1 / 2" }).waitFor();

  await press(page, "Change code");
  await controlOf(page, "Replacement").selectOption("exact@1");
  await press(page, "Compare");
  await page
    .getByRole("dialog")
    .getByRole("row", { name: /results.* 18 9 / })
    .waitFor();
  await press(page, "Swap");
  await press(page, "Redo");
  await press(page.getByRole("dialog"), "Redo");
  await page.getByRole("row", { name: "squares@1 exact@1 1" }).waitFor();

  await press(page, "Close bag");
  await press(page, "Go back");
  assert.equal((await pool.api("GET", "jobs/last")).bag.closed, false);
  await press(page, "Close bag");
  await press(page.getByRole("dialog"), "Close bag");
  await page.locator(".heading").getByText("done, 1 failed").waitFor();

  await follow(page, "Tasks");
  await controlOf(page, "State").selectOption("done");
  await page.getByRole("row", { name: /failed/ }).waitFor({ state: "detached" });
  await page.locator("td button").click();
  await page.getByRole("dialog").getByText("squaring 3").first().waitFor();
});

test("a rollback is refused after a push made meanwhile, and another kind of component needs a confirmation", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const push = async (mode) => pool.run("plugin", "push", await squarer(pool, mode), "--name", "part");
  for (const mode of ["exact", "twice"]) await push(mode);
  await visit("plugins");
  await press(page.getByRole("region", { name: "part" }), "Roll back");
  await page.getByText("New jobs will use version 1").waitFor();
  await push("exact");
  await press(page.getByRole("dialog"), "Roll back");
  await page.getByText("a rollback would return to part@2").waitFor();

  await press(page, "Push a plugin");
  await controlOf(page, "Component").setInputFiles(guest("squarer"));
  await controlOf(page, "Name").fill("overlay");
  await press(page, "Push");
  await page.getByText("overlay@1 is a plugin that runs jobs, and this is a component for the import square").waitFor();
  assert.equal((await pool.api("GET", "plugins/overlay")).plugin, "overlay@1");
  await press(page, "Replace");
  await page.getByText("Pushed overlay@2").waitFor();
});

test("eight tabs of running jobs leave the console usable", async (t) => {
  const { pool, page } = await start(t, "--workers", "0");
  const { job } = await pool.api("POST", "jobs", { plugin: "simulator" });
  let tab;
  for (let opened = 0; opened < 8; opened++) {
    tab = await page.context().newPage();
    await tab.goto(`${pool.url}/#/jobs/${job}`);
    await untilState(tab, "running");
  }
  await press(tab, "Cancel");
  await press(tab, "Cancel job");
  await untilState(tab, "cancelled");
});

test("a server that hangs is reported, and red messages go with the page and the user", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const { job } = await pool.api("POST", "jobs", { plugin: "simulator" });
  await page.route("**/pause", (route) => route.fulfill({ status: 409, json: { error: "too late" } }));
  for (const leave of [() => follow(page, "Workers"), () => press(page, "Sign out")]) {
    await visit(`jobs/${job}`);
    await press(page, "Pause");
    await page.locator(".toast.bad").waitFor();
    await leave();
    await page.getByRole("heading", { name: /Workers|Sign in/ }).waitFor();
    assert.equal(await page.locator(".toast").count(), 0);
  }

  await page.goto(pool.link);
  await page.getByRole("heading", { name: "Jobs" }).waitFor();
  pool.server.kill("SIGSTOP");
  await follow(page, "Workers");
  await page.getByLabel("Loading the page").waitFor();
  await page.getByText("The server is taking a long time to answer").waitFor();
  pool.server.kill("SIGCONT");
  await page.getByText("No live workers").waitFor();
  for (const selector of ["#loading", "#offline"]) await page.locator(selector).waitFor({ state: "hidden" });
});
