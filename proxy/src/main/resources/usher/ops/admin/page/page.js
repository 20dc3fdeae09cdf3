// Asks usher once a second, and shows the answers.

import { Unauthorized, call, hasToken, setToken, takeTokenFromLink } from "./api.js";
import { bar, byId, html, table } from "./dom.js";
import { showFlows } from "./flows.js";
import { count, duration, percent } from "./format.js";
import { showOverrides } from "./overrides.js";
import { Plot } from "./plot.js";

const main = document.querySelector("main");

const PLOTS = [
  {
    title: "Requests a second",
    format: count,
    least: 10,
    series: [
      { field: "requestsPerSecond", label: "arrived", tone: "blue", area: true },
      { field: "refusedPerSecond", label: "refused", tone: "red" },
    ],
  },
  {
    title: "Capacity, in seats",
    format: count,
    least: 10,
    series: [
      { field: "executingSeats", label: "in use", tone: "blue", area: true },
      { field: "limitSeats", label: "limit", tone: "grey" },
    ],
  },
  {
    title: "Server delay",
    format: duration,
    least: 0.01,
    series: [{ field: "serverDelaySeconds", label: "beyond idle", tone: "blue", area: true }],
  },
  {
    title: "Queue wait",
    format: duration,
    least: 0.01,
    series: [
      { field: "meanWaitSeconds", label: "mean", tone: "blue", area: true },
      { field: "longestWaitSeconds", label: "longest", tone: "amber" },
    ],
  },
].map((spec) => new Plot(spec));

function showHeader(status) {
  const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);
  const badges = [
    status.upstreamAvailable ? null : badge("bad", "The API server is not answering"),
    status.outsideLoad ? badge("warn", "Load from outside usher") : null,
    ...status.warnings.map((warning) => badge("warn", warning)),
    status.mode === "observe"
      ? badge("warn", "Observing: waits are what enforcing would give")
      : badge("good", "Enforcing"),
  ];
  byId("upstream").textContent = status.upstream;
  byId("badges").replaceChildren(...badges.filter(Boolean));
}

function seatColumns(title, seatsOfFullBar, third) {
  const used = (row) => bar(row.executingSeats / Math.max(1, seatsOfFullBar(row)));
  const queued = (row) => html("span", { class: row.queued ? "warn" : "faint" }, count(row.queued));
  return [
    { title, cell: (row) => row.name },
    { title: "Seats in use", class: "number", cell: (row) => [used(row), count(row.executingSeats)] },
    { class: "number", ...third },
    { title: "Queued", class: "number", cell: queued },
  ];
}

/** With `seats: auto`, nominal seats mean something only as a part of their sum. */
function showLevels(levels) {
  const sum = (field) => levels.reduce((total, level) => total + level[field], 0);
  const share = (level) => percent(level.nominalSeats / Math.max(1, sum("nominalSeats")));
  const columns = seatColumns("Level", () => sum("executingSeats"), { title: "Fair share", cell: share });
  table(byId("levels"), columns, levels, "None.");
}

function showLanes(lanes) {
  const limit = { title: "Limit", cell: (lane) => count(lane.limitSeats) };
  table(byId("lanes"), seatColumns("Lane", (lane) => lane.limitSeats, limit), lanes, "None.");
  byId("lanes-card").hidden = lanes.length === 0;
}

function watched({ resource, apiGroup, namespace, name }) {
  const text = [apiGroup ? `${resource}.${apiGroup}` : resource, name].filter(Boolean).join(" ");
  return [text, namespace ? html("span", { class: "muted" }, ` in ${namespace}`) : null];
}

function showStatus(status) {
  showHeader(status);
  PLOTS.forEach((plot) => plot.show(status.history, status.uptimeSeconds));
  showLevels(status.levels);
  showLanes(status.lanes);
  const watchColumns = [
    { title: "Key", class: "wrap", cell: watched },
    { title: "Watches", class: "number", cell: (key) => count(key.count) },
  ];
  table(byId("watched"), watchColumns, status.mostWatched, "No open watches.");
}

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = text === "";
  main.classList.toggle("stale", text !== "");
}

let timer;
let latest;

async function refresh() {
  const asked = (latest = Symbol());
  clearTimeout(timer);
  try {
    const [status, flows, overrides] = await Promise.all(
      ["status", "flows", "overrides"].map((route) => call(route)),
    );
    if (asked !== latest) return;
    byId("login").hidden = true;
    main.hidden = false;
    showProblem("");
    showStatus(status);
    showFlows(flows.items, status.mode === "observe");
    showOverrides(overrides.items);
  } catch (error) {
    if (asked !== latest) return;
    if (error instanceof Unauthorized) {
      main.hidden = true;
      byId("login").hidden = false;
      showProblem(hasToken() ? "usher refused that token." : "");
      return;
    }
    showProblem(`usher is not answering, so what is shown is out of date (${error.message}).`);
  }
  timer = setTimeout(refresh, 1000);
}

function start() {
  takeTokenFromLink();
  refresh();
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId("token").value);
  byId("token").value = "";
  refresh();
});
addEventListener("hashchange", start);
addEventListener("overrideschange", refresh);
byId("plots").append(...PLOTS.map((plot) => plot.element));
start();
