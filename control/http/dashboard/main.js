// Reads /status once a second, and says so when it can't.

import { byId } from "./dom.js";
import { refreshFleet, showNoFleet } from "./fleet.js";
import { duration, words } from "./format.js";
import { showOverview } from "./overview.js";
import { plot } from "./plots.js";
import { read, storedToken, storeToken } from "./relay.js";
import { refreshRooms, showNoRooms } from "./rooms.js";
import "./search.js";
import { checkSeats, refreshSeats, showNoSeats } from "./seats.js";

const INTERVAL_MS = 1000;
const LIVE_MS = 3000; // a request may take longer, but the figures before it are then not live
const main = document.querySelector("main");

let previous = null; // the last status, and its time

function showState(state, tone, notice) {
  Object.assign(byId("state"), { textContent: state, className: `badge ${tone}` });
  Object.assign(byId("notice"), { className: `notice ${tone}`, hidden: !notice });
  // A screen reader says an alert again whenever it is written.
  if (byId("notice").textContent !== notice) byId("notice").textContent = notice;
}

// Counters start again with the dataplane, so a fall is no rate.
function addDropRates(figures, before, seconds) {
  figures.drop_rate = null;
  if (!before || before.stale || seconds * 1000 > LIVE_MS) return;
  figures.drop_rates = Object.fromEntries(Object.entries(figures.drops).map(([reason, count]) =>
    [reason, Math.max(count - before.drops[reason], 0) / seconds || 0]));
  figures.drop_rate = Object.values(figures.drop_rates).reduce((sum, rate) => sum + rate, 0);
}

function showStatus(status) {
  const time = Date.now();
  const seconds = previous && (time - previous.time) / 1000;
  addDropRates(status.totals, previous && previous.totals, seconds);
  status.cores.forEach((core, i) => addDropRates(core, previous && previous.cores[i], seconds));
  previous = { ...status, time };

  document.title = `${status.node} · tickrelay`;
  byId("node").textContent = status.node;
  byId("age").textContent = `${status.stale ? "" : `up ${duration(status.uptime_s)} · `}version ${status.version}`;
  const trouble = status.healthy ? "warn" : "bad";
  showState(words(status.state), status.state === "ready" ? "good" : trouble, status.problem || "");
  // A link can't carry the token.
  document.querySelectorAll("nav a").forEach((link) => link.toggleAttribute("hidden", Boolean(storedToken())));
  main.hidden = false;
  showOverview(status);
  plot(status, time);
  checkSeats(status.cores);
  refreshSeats();
  refreshRooms(status.cores);
  refreshFleet();
}

function showUnreachable(reason = "The relay does not answer. Is tickrelay-control running?") {
  showState("unreachable", "bad", `${reason} Trying again.`);
  if (!previous) return;
  const asStale = (figures) => ({ ...figures, stale: true });
  const status = { totals: asStale(previous.totals), cores: previous.cores.map(asStale) };
  byId("age").textContent = `last heard at ${new Date(previous.time).toLocaleTimeString()}`;
  showOverview(status);
  plot(status, Date.now());
  [showNoFleet, showNoRooms, showNoSeats].forEach((show) => show("Unknown, since the relay does not answer"));
}

// A 401 asks for a token, in words that are meant for programs.
function askForToken({ status, message }) {
  const wrongToken = storedToken() ? "The relay refused that token." : "";
  showState("locked", "warn", status === 401 ? wrongToken : message);
  main.hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

async function poll() {
  const started = performance.now();
  const overdue = setInterval(showUnreachable, LIVE_MS);
  try {
    showStatus(await read("status").finally(() => clearInterval(overdue)));
  } catch (error) {
    if (error.status === 401 || error.status === 403) {
      askForToken(error);
      return;
    }
    showUnreachable(error.status && `${error.message}.`);
  }
  setTimeout(poll, INTERVAL_MS - (performance.now() - started));
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  storeToken(byId("token").value.trim());
  byId("login").reset();
  byId("login").hidden = true;
  poll();
});

const theme = document.documentElement.dataset;
theme.theme = localStorage.getItem("theme") || "";
byId("theme").addEventListener("click", () => {
  const isDark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", theme.theme);
});

poll();
