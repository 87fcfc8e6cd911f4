// The frame around the pages: routing, signing in, and the theme.

import { connection, get, setToken } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { announceEndings } from "./lib/endings.js";
import { notice } from "./lib/widgets.js";
import { dataPage } from "./pages/data.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { choosePluginPage, newJobPage } from "./pages/new-job.js";
import { pluginsPage } from "./pages/plugins.js";
import { signInPage } from "./pages/sign-in.js";
import { workersPage } from "./pages/workers.js";

// A page is given the session, the name in its address, and a signal for when it is left. It returns its elements.
const ROUTES = [
  [/^(?:#\/?|#\/jobs)?$/, jobsPage],
  [/^#\/jobs\/([^/]+)$/, jobPage],
  [/^#\/new$/, choosePluginPage],
  [/^#\/new\/([^/]+)$/, newJobPage],
  [/^#\/data$/, dataPage],
  [/^#\/plugins$/, pluginsPage],
  [/^#\/workers$/, workersPage],
];

const main = document.querySelector("main");
let visit = new AbortController();

async function route() {
  takeTokenFromLink();
  const signal = leavePage();
  try {
    const session = await get("session", signal);
    document.body.dataset.role = session.role;
    document.getElementById("read-only").hidden = session.role !== "read";
    const [pattern, page] = ROUTES.find(([pattern]) => pattern.test(location.hash)) ?? [];
    if (!page) throw new Error("There is no such page.");
    const name = decodeURIComponent(location.hash.match(pattern)[1] ?? "");
    const elements = await page({ session, name, signal });
    if (!signal.aborted) show(elements);
  } catch (error) {
    if (!signal.aborted) show([h("h1", {}, "Cannot show this page"), notice("bad", error.message)]);
  }
}

function leavePage() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

function show(elements) {
  main.replaceChildren(...elements);
  document.title = `${main.querySelector("h1").textContent} · Taskbag`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = (location.hash || "#/jobs").startsWith(link.hash) ? "page" : null;
  }
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** The start-up link carries the token after its `#`, which browsers never send. */
function takeTokenFromLink() {
  const token = location.hash.match(/^#token=(.+)$/)?.[1];
  if (!token) return;
  setToken(token);
  history.replaceState(null, "", "#/jobs");
}

function askForToken() {
  leavePage();
  delete document.body.dataset.role;
  show(signInPage(route));
}

function setUpTheme() {
  const button = document.getElementById("theme");
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const theme = localStorage.getItem("theme") ?? (systemIsDark.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    button.textContent = theme === "dark" ? "Light theme" : "Dark theme";
  };
  button.onclick = () => {
    localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}

document.getElementById("sign-out").onclick = () => {
  setToken(null);
  askForToken();
};
connection.addEventListener("refused", askForToken);
connection.addEventListener("lost", () => (document.getElementById("offline").hidden = false));
connection.addEventListener("answered", () => (document.getElementById("offline").hidden = true));
addEventListener("hashchange", route);
addEventListener("storage", (event) => event.key === "token" && route());
setUpTheme();
announceEndings();
route();
