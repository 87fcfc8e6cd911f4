// Users and sharing, pipelines and schedules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "./harness.js";
import { controlOf, fieldOf, file, follow, press, untilState } from "./steps.js";

test("an admin adds a user, who sees only their own and what is shared, until their token is revoked", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const { job } = await pool.api("POST", "jobs", { plugin: "simulator", name: "shared" });
  await follow(page, "Users");
  await press(page, "Add a user");
  await controlOf(page, "Name").fill("user-a");
  await controlOf(page, "Running tasks").fill("4");
  await press(page, "Add");
  const { page: own, complaints } = await pool.open(await controlOf(page, "Sign-in link").inputValue());
  await own.getByText("No jobs yet").waitFor();
  assert.equal(await own.getByRole("link", { name: "Users" }).count(), 0);
  await follow(own, "Data");
  await own.getByLabel("Files to upload").setInputFiles(file("notes.txt", Buffer.alloc(1 << 20)));
  await own.getByRole("row", { name: /^user-a:notes.txt notes.txt user-a/ }).waitFor();

  await visit(`jobs/${job}`);
  await press(page, "Share");
  await controlOf(page, "User").fill("user-a");
  await press(page.getByRole("dialog"), "Share");
  await page.getByRole("row", { name: /^user-a read/ }).waitFor();
  await follow(own, "Jobs");
  await own.getByRole("row", { name: /admin/ }).getByRole("link").click();
  await untilState(own, "running");
  assert.equal(await own.getByRole("button", { name: /Cancel|Share/ }).count(), 0);

  await visit("users");
  await page.getByRole("cell", { name: "4 running tasks" }).waitFor();
  await press(page, "Storage by owner");
  await page.getByRole("dialog").getByRole("cell", { name: "user-a" }).waitFor();
  await press(page, "Close");
  await press(page, "Tokens: user-a");
  await page.getByRole("button", { name: /^Revoke / }).click();
  await press(page, "Revoke");
  await own.getByText("does not accept that token").waitFor();
  await follow(page, "Who changed what");
  await page.getByRole("row", { name: /user-a .*notes.txt/ }).waitFor();
  assert.deepEqual(complaints, []);
});

test("a pipeline is drawn as a graph, and its steps say what they wait for and what they reused", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  const step = (name, tasks, ...after) => ({ name, plugin: "simulator", options: { tasks, "think-ms": 0 }, after });
  const steps = [
    step("first", 1),
    step("left", 2, "first"),
    step("right", 3, "first"),
    step("again", 1, "left", "right", "first"),
  ];
  await pool.api("POST", "pipelines", { name: "weekly", steps });
  await follow(page, "Pipelines");
  await follow(page, "weekly");
  const boxOf = (name) => page.locator(".step").filter({ hasText: name });
  const [first, left, right, again] = await Promise.all(steps.map(({ name }) => boxOf(name).boundingBox()));
  assert.ok(first.x < left.x && left.x === right.x && left.y !== right.y && right.x < again.x);
  assert.equal(await page.locator(".graph path").count(), 5);
  await boxOf("again").click();
  await untilState(page, "waiting");
  assert.equal(await page.locator(".notice").getByRole("link").count(), 3);
  pool.spawn("worker", "--slots", "1");
  await page.locator(".stat").filter({ hasText: "Reused" }).waitFor();
  await visit("pipelines/weekly");
  await untilState(page, "done");
});

test("the form delays a job, and adds a schedule", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  await visit("new/simulator");
  await page.getByText("Waiting and notifying").click();
  await controlOf(page, "Not before").fill("2h");
  await press(page, "Start job");
  await page.getByText(/^This job waits until \d/).waitFor();

  await follow(page, "Schedules");
  await follow(page, "New schedule");
  await page.getByRole("heading", { name: "simulator", exact: true }).click();
  await controlOf(page, "Schedule name").fill("leap-day");
  await controlOf(page, "Cron expression").fill("61 6 29 2 *");
  await press(page, "Add schedule");
  await page.locator(".launch .notice.bad").waitFor();
  await controlOf(page, "Cron expression").fill("0 6 29 2 *");
  await fieldOf(page, "Time zone").getByRole("textbox").fill("Asia/Tokyo");
  await press(page, "Add schedule");
  await page.getByRole("row", { name: /^leap-day.* 0 6 29 2 \* Asia\/Tokyo 2\d Feb/ }).waitFor();
  await press(page, "Delete leap-day");
  await press(page.getByRole("dialog"), "Delete");
  await page.getByText("No schedules yet").waitFor();
  assert.deepEqual(await pool.api("GET", "schedules"), []);
});
