// The table of who is asking.

import { bar, byId, html, inUse, table } from "./dom.js";
import { bytes, count, duration, percent } from "./format.js";
import { canTarget, openRuleDialog } from "./overrides.js";

const MOST_ROWS = 50;

let flows = [];
let observing = false;
let sort = { field: "share", descending: true };

const keyOf = (flow) => JSON.stringify([flow.user, flow.userAgent]);

/** A zero is faint, so that what is happening stands out. */
const figure = (value, format, alarm) =>
  html("span", { class: value === 0 ? "faint" : alarm }, format(value));

/** Short of room, a service account loses its prefix before its name. */
function who(flow) {
  const [, prefix, rest] = flow.user.match(/^(system:serviceaccount:|)(.*)$/s);
  const fleet = flow.members.length > 0;
  const size = `${count(flow.users)}${flow.moreUsers ? "+" : ""} users`;
  const name = [
    prefix ? html("span", { class: "prefix" }, prefix) : null,
    html("bdi", { class: "name" }, rest),
    fleet ? html("span", { class: "badge", title: `${flow.members.join(", ")}, …` }, size) : null,
  ];
  return [
    html("div", { title: flow.user }, name),
    html("small", { title: flow.userAgent }, html("bdi", {}, flow.userAgent || "no user agent")),
  ];
}

function shapes(flow) {
  const line = ({ summary, share, requestsPerSecond }, index) =>
    html(
      index === 0 ? "div" : "small",
      { title: `${summary}: ${percent(share)}, ${count(requestsPerSecond)} a second` },
      summary,
    );
  return flow.shapes.slice(0, 2).map(line);
}

function actions(flow) {
  const button = (action, label) =>
    html(
      "button",
      { class: action, "data-key": action + keyOf(flow), click: () => openRuleDialog(action, flow) },
      label,
    );
  return canTarget(flow) ? [button("cap", "Cap"), button("block", "Block")] : [];
}

function sortable(field, title, cell, kind) {
  const number = kind === "number";
  const choose = () => {
    sort = { field, descending: sort.field === field ? !sort.descending : number };
    draw();
  };
  const direction = sort.descending ? "descending" : "ascending";
  return {
    title: html("button", { "data-key": field, click: choose }, title),
    header: { "aria-sort": sort.field === field ? direction : undefined },
    class: kind,
    cell,
  };
}

function columns() {
  const number = (field, title, format, alarm) =>
    sortable(field, title, (flow) => figure(flow[field], format, alarm), "number");
  const wouldRefuse = number("wouldRefusePerSecond", "Would refuse/s", count, "warn");
  return [
    sortable("user", "User and agent", who, "who"),
    sortable("share", "Share", (flow) => [bar(flow.share), percent(flow.share)], "number"),
    number("requestsPerSecond", "Requests/s", count),
    number("bytesPerSecond", "Bytes/s", bytes),
    number("queued", observing ? "Would queue" : "Queued", count, "warn"),
    number("meanWaitSeconds", observing ? "Would wait" : "Wait", duration),
    number("refusedPerSecond", "Refused/s", count, "bad"),
    ...(observing ? [wouldRefuse] : []),
    number("openWatches", "Watches", count),
    sortable("priorityLevel", "Level", (flow) => flow.priorityLevel, "level"),
    { title: "Costliest requests", class: "shapes", cell: shapes },
    { title: "", class: "actions", cell: actions },
  ];
}

function compare(one, other) {
  const [a, b] = [one[sort.field], other[sort.field]];
  const order = typeof a === "string" ? a.localeCompare(b) : a - b;
  return sort.descending ? -order : order;
}

function draw() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const words = (flow) =>
    [flow.user, flow.userAgent, flow.priorityLevel, ...flow.shapes.map((shape) => shape.summary)];
  const matching = flows.filter((flow) => words(flow).join(" ").toLowerCase().includes(wanted));
  const shown = matching.sort(compare).slice(0, MOST_ROWS);
  const part = shown.length < flows.length ? `, ${shown.length} of ${count(flows.length)}` : "";
  byId("flows-note").textContent = `over the last 10 seconds${part}`;
  table(byId("flows"), columns(), shown, flows.length > 0 ? "Nothing matches." : "No requests.");
}

export function showFlows(items, isObserving) {
  const element = byId("flows");
  flows = items;
  observing = isObserving;
  if (!inUse(element)) draw();
}

byId("filter").addEventListener("input", draw);
