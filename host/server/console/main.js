// The frame around the pages: routing, signing in and out, and the state of the connection.

import { connection, get, setToken } from "./lib/api.js";
import { closeDialogs } from "./lib/dialogs.js";
import { h } from "./lib/dom.js";
import { announceEndings, forgetJobs } from "./lib/endings.js";
import { Session } from "./lib/session.js";
import { setUpTheme } from "./lib/theme.js";
import { clearToasts } from "./lib/toasts.js";
import { notice } from "./lib/widgets.js";
import { changesPage } from "./pages/changes.js";
import { choosePluginPage } from "./pages/choose-plugin.js";
import { dataPage } from "./pages/data.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { newJobPage } from "./pages/new-job.js";
import { pipelinePage, pipelinesPage } from "./pages/pipelines.js";
import { pluginsPage } from "./pages/plugins.js";
import { schedulesPage } from "./pages/schedules.js";
import { signInPage } from "./pages/sign-in.js";
import { tasksPage } from "./pages/tasks.js";
import { usersPage } from "./pages/users.js";
import { workersPage } from "./pages/workers.js";
import { cancelUploads } from "./uploads/transfer.js";

// A page is given the session, the name and the query in its address, and a signal for when it is left. It returns its
// elements.
const ROUTES = [
  [/^(?:#\/?|#\/jobs)?$/, jobsPage],
  [/^#\/jobs\/([^/]+)$/, jobPage],
  [/^#\/jobs\/([^/]+)\/tasks$/, tasksPage],
  [/^#\/new$/, choosePluginPage],
  [/^#\/new\/([^/]+)$/, newJobPage],
  [/^#\/pipelines$/, pipelinesPage],
  [/^#\/pipelines\/([^/]+)$/, pipelinePage],
  [/^#\/schedules$/, schedulesPage],
  [/^#\/data$/, dataPage],
  [/^#\/plugins$/, pluginsPage],
  [/^#\/workers$/, workersPage],
  [/^#\/users$/, usersPage],
  [/^#\/users\/changes$/, changesPage],
];

const CONNECTION_WARNINGS = {
  slow: "The server is taking a long time to answer. This page may be out of date.",
  lost: "The server does not answer. Trying again…",
  answered: "",
};

const main = document.querySelector("main");
let visit = new AbortController();

async function route() {
  takeTokenFromLink();
  const signal = leavePage();
  document.body.dataset.loading = "";
  try {
    const session = new Session(await get("session", signal));
    document.body.dataset.role = session.role;
    document.getElementById("user").textContent = session.mayWrite ? session.user : `${session.user} (read-only)`;
    const [, place, query] = location.hash.match(/^([^?]*)(.*)$/);
    const [pattern, page] = ROUTES.find(([pattern]) => pattern.test(place)) ?? [];
    if (!page) throw new Error("There is no such page.");
    const name = decodeURIComponent(place.match(pattern)[1] ?? "");
    const elements = await page({ session, name, query: new URLSearchParams(query), signal });
    if (!signal.aborted) show(elements);
  } catch (error) {
    if (!signal.aborted) show([h("h1", {}, "Cannot show this page"), notice("bad", error.message)]);
  }
}

function leavePage() {
  visit.abort();
  visit = new AbortController();
  closeDialogs();
  clearToasts(".bad");
  return visit.signal;
}

function show(elements) {
  delete document.body.dataset.loading;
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

/** Nothing of the last user's stays on the screen. */
function askForToken() {
  leavePage();
  cancelUploads();
  forgetJobs();
  clearToasts();
  warnOfConnection("");
  delete document.body.dataset.role;
  show(signInPage(route));
}

function warnOfConnection(text) {
  Object.assign(document.getElementById("offline"), { textContent: text, hidden: text === "" });
}

document.getElementById("sign-out").onclick = () => {
  setToken(null);
  askForToken();
};
connection.addEventListener("refused", askForToken);
for (const [event, text] of Object.entries(CONNECTION_WARNINGS)) {
  connection.addEventListener(event, () => warnOfConnection(text));
}
addEventListener("hashchange", route);
addEventListener("storage", (event) => event.key === "token" && route());
setUpTheme(document.getElementById("theme"));
announceEndings();
route();
