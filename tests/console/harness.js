// A server with a store of its own, and a browser page signed in to it.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { chromium, firefox } from "playwright-core";

const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
const TARGET = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target");
const TASKBAG = process.env.TASKBAG_BIN ?? join(TARGET, "debug/taskbag");
/** Generous, since a slow machine must not fail a test. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 300_000);

export const READ_TOKEN = "read-token-of-this-test";

export const sample = (name) => join(REPOSITORY, "samples", name);

/** One of the plugins in tests/guests, which the host's tests build. */
export const guest = (name) => join(TARGET, "guests/wasm32-wasip2/release", `${name}.wasm`);

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      // Chromium's own sandbox does not start as root.
      chromiumSandbox: process.getuid() !== 0,
    }),
  // This channel drives an ordinary Firefox, through WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr",
      firefoxUserPrefs: {
        "toolkit.telemetry.enabled": false,
        "toolkit.telemetry.unified": false,
        "datareporting.healthreport.uploadEnabled": false,
        "datareporting.policy.dataSubmissionEnabled": false,
        "datareporting.usage.uploadEnabled": false,
      },
    }),
};

const browsers = {};
after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));

export class Pool {
  #processes = [];
  #contexts = [];
  /** Where a page may send requests, besides the server. */
  otherSites = [];

  /** Everything that it starts or writes goes when `test` ends. */
  static async create(test) {
    const pool = new Pool();
    pool.folder = await mkdtemp(join(tmpdir(), "taskbag-console-"));
    test.after(async () => {
      await Promise.all(pool.#contexts.map((context) => context.close()));
      await Promise.all(pool.#processes.map(kill));
      await rm(pool.folder, { recursive: true });
    });
    return pool;
  }

  get #options() {
    const own = { TASKBAG_STORE: "store", XDG_DATA_HOME: this.folder, TASKBAG_CACHE: join(TARGET, "tmp/cache") };
    return { cwd: this.folder, env: { ...own, TASKBAG_READ_TOKEN: READ_TOKEN, TASKBAG_LOG: "warn" } };
  }

  async run(...words) {
    return (await promisify(execFile)(TASKBAG, words, this.#options)).stdout.trim();
  }

  spawn(...words) {
    this.#processes.push(spawn(TASKBAG, words, { ...this.#options, stdio: ["ignore", "pipe", "inherit"] }));
    return this.#processes.at(-1);
  }

  /** A second server takes the port of the first. */
  async serve(...options) {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const server = this.spawn("serve", "--json", "--listen", address, ...options);
    for await (const line of createInterface(server.stdout)) {
      Object.assign(this, JSON.parse(line), { server });
      return server;
    }
    assert.fail("the server exited");
  }

  /** A request with the admin's token. Returns the answer's JSON. */
  async api(method, resource, body) {
    const headers = { authorization: `Bearer ${this.link.split("#token=")[1]}`, "content-type": "application/json" };
    const response = await fetch(`${this.url}/api/v1/${resource}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text || "null");
  }

  /** `complaints` gathers script errors, breaches of the content policy, and requests to anywhere else. */
  async open(link = this.link, { browser = "chromium", ...options } = {}) {
    browsers[browser] ??= await LAUNCHERS[browser]();
    const context = await browsers[browser].newContext({ viewport: { width: 1280, height: 860 }, ...options });
    this.#contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    const [page, complaints] = [await context.newPage(), []];
    const isExpected = (url) => [this.url, ...this.otherSites].some((site) => new URL(url).origin === site);
    page.on("pageerror", (error) => complaints.push(error.stack));
    page.on("console", (message) => /Security.Policy|Trusted/.test(message.text()) && complaints.push(message.text()));
    page.on("request", (request) => isExpected(request.url()) || complaints.push(request.url()));
    await page.goto(link);
    return { page, complaints };
  }

  /** Starts a server of the test's own on loopback, which pages may then use. Returns its origin. */
  async listen(server, scheme, test) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    test.after(() => server.close().closeAllConnections());
    this.otherSites.push(`${scheme}://127.0.0.1:${server.address().port}`);
    return this.otherSites.at(-1);
  }
}

/** A new pool with a server, and a page that is signed in to it. The test fails if the page has any complaint. */
export async function start(test, ...options) {
  const pool = await Pool.create(test);
  await pool.serve(...options);
  const { page, complaints } = await pool.open();
  test.after(() => assert.deepEqual(complaints, []));
  await page.getByRole("heading", { name: "Jobs" }).waitFor();
  return { pool, page, visit: (place) => page.goto(`${pool.url}/#/${place}`) };
}

export async function kill(child) {
  if (child.exitCode === null && child.signalCode === null)
    await Promise.all([once(child, "exit"), child.kill("SIGKILL")]);
}
