// How long a search and a Cancel take, with 10,000 jobs in the store and twenty tabs open. Run it on a release build:
// TASKBAG_BIN=$PWD/target/release/taskbag npm run bench --prefix tests/console

import { test } from "node:test";
import { start } from "./harness.js";
import { press, untilState } from "./steps.js";

const JOBS = Number(process.env.JOBS ?? 10_000);
const TABS = 20;
const TRIALS = 5;
const PARALLEL_SUBMISSIONS = 8;

/** Does `act` in the page, and returns the milliseconds until `selector` finds `text` there. */
const timeInPage = (page, act, selector, text) =>
  page.evaluate(
    ([act, selector, text]) =>
      new Promise((resolve) => {
        const started = performance.now();
        const isShown = () => document.querySelector(selector)?.textContent.includes(text);
        new MutationObserver(() => isShown() && resolve(Math.round(performance.now() - started))).observe(
          document.body,
          { subtree: true, childList: true, characterData: true },
        );
        const target = document.querySelector(act.selector);
        if (act.type === undefined) return target.click();
        target.value = act.type;
        target.dispatchEvent(new Event("input"));
      }),
    [act, selector, text],
  );

test("searching and cancelling among many jobs", async (t) => {
  const { pool, page, visit } = await start(t, "--workers", "0");
  await visit("workers");
  let submitted = 0;
  const submitEndedJobs = async () => {
    while (submitted < JOBS) {
      const { job } = await pool.api("POST", "jobs", { plugin: "simulator", name: `survey-${submitted++}-x` });
      await pool.api("POST", `jobs/${job}/cancel`);
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_SUBMISSIONS }, submitEndedJobs));

  const tabs = [];
  while (tabs.length < TABS) {
    const [tab, { job }] = [await page.context().newPage(), await pool.api("POST", "jobs", { plugin: "simulator" })];
    await tab.goto(`${pool.url}/#/jobs/${job}`);
    await untilState(tab, "running");
    tabs.push(tab);
  }
  const times = { "first list": [], search: [], cancel: [] };
  times["first list"].push(await timeInPage(page, { selector: 'nav a[href="#/jobs"]' }, "td .title", "simulator"));
  for (const [trial, tab] of tabs.slice(0, TRIALS).entries()) {
    const name = `survey-${Math.floor((JOBS * trial) / TRIALS)}-x`;
    // A user acts in the tab that is in front. A browser draws the others only once a second.
    await page.bringToFront();
    times.search.push(await timeInPage(page, { selector: '[aria-label="Search"]', type: name }, "td .title", name));
    await tab.bringToFront();
    await press(tab, "Cancel");
    times.cancel.push(await timeInPage(tab, { selector: "dialog .danger" }, ".heading .state", "cancelled"));
  }
  t.diagnostic(`milliseconds: ${JSON.stringify(times)}`);
});
