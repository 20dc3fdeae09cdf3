// The table of overrides, and the dialog that makes one from a flow.

import { call } from "./api.js";
import { byId, html, inUse, table } from "./dom.js";
import { count, duration, printable } from "./format.js";

const dialog = document.querySelector("dialog");

/** The flow as it was when its button was pressed, whatever the table has done since. */
let draft = null;

const quoted = (value) => `"${value.replace(/["\\]/g, "\\$&")}"`;

/** Text that usher had to cut, and its own stand-ins for many callers, name nobody. */
const isExact = (text) => !text.endsWith("…");
const STAND_INS = ["usher:others", "usher:unidentified"];

const GROUP_OF_FLEET = new Map([
  ["system:node:*", "system:nodes"],
  ["system:bootstrap:*", "system:bootstrappers"],
  ["usher:unverified:*", "system:unauthenticated"],
]);

/** Whom a rule for this flow may be aimed at, the likeliest first. */
function targetsOf(flow) {
  const agent = `userAgent=${quoted(flow.userAgent)}`;
  const running = flow.userAgent ? `running ${flow.userAgent}` : "with no user agent";
  const fleet = flow.members.length > 0 || flow.moreUsers;
  const named = !fleet && isExact(flow.user) && !STAND_INS.includes(flow.user);
  const targets = [];
  if (named) {
    targets.push({ label: flow.user, stem: flow.user, spec: { users: [flow.user] } });
  }
  if (!isExact(flow.userAgent) || flow.user === "usher:others") {
    return targets;
  }
  const narrowed = (label, term) => {
    const spec = { selector: `${term},${agent}` };
    targets.push({ label: `${label}, when ${running}`, stem: flow.userAgent, spec });
  };
  if (named) {
    narrowed(flow.user, `user=${quoted(flow.user)}`);
  } else if (GROUP_OF_FLEET.has(flow.user)) {
    const group = GROUP_OF_FLEET.get(flow.user);
    narrowed(`The group ${group}`, `group=${group}`);
  }
  targets.push({ label: `Everyone ${running}`, stem: flow.userAgent, spec: { selector: agent } });
  return targets;
}

export const canTarget = (flow) => targetsOf(flow).length > 0;

/** One name for each target, so that a block takes the place of its cap and of nothing else. */
function nameOf({ stem, spec }) {
  let hash = 0x811c9dc5;
  for (const character of JSON.stringify(spec)) {
    hash = Math.imul(hash ^ character.codePointAt(0), 0x01000193) >>> 0;
  }
  const short = stem.replace("system:serviceaccount:", "").toLowerCase().slice(-40);
  const words = short.match(/[a-z0-9]+/g) ?? [];
  return [...words, hash.toString(36)].join("-");
}

function put(more = "") {
  const target = draft.targets[byId("rule-target").selectedIndex];
  const effect = draft.blocks ? { deny: true } : { maxInFlight: byId("rule-limit").valueAsNumber };
  const spec = { ...target.spec, ...effect, ttl: byId("rule-ttl").value };
  return call(`overrides/${nameOf(target)}?replace=true&priority=auto${more}`, "PUT", { spec });
}

function showNotes(notes, tone) {
  byId("rule-notes").replaceChildren(...notes.map((note) => html("li", { class: tone }, note)));
}

function reach(flows) {
  const some = flows.slice(0, 3).map(({ user, userAgent }) => `${user} (${userAgent})`);
  return `it would hit ${count(flows.length)} present clients, the busiest being ${some.join(", ")}`;
}

/** Shows usher's warnings before the rule is made. Only the latest answer counts. */
async function preview() {
  const asked = (draft.latest = Symbol());
  showNotes([]);
  try {
    const { warnings, replaced, flows } = await put("&dryRun=true");
    const notes = [...warnings, ...replaced.map((name) => `it replaces the rule "${name}"`)];
    if (flows.length > 1) notes.unshift(reach(flows));
    if (asked === draft.latest) showNotes(notes, "warn");
  } catch (error) {
    if (asked === draft.latest) showNotes([error.message], "bad");
  }
}

export function openRuleDialog(action, flow) {
  draft = { blocks: action === "block", targets: targetsOf(flow) };
  byId("rule-title").textContent = draft.blocks ? "Block requests" : "Cap requests";
  byId("rule-apply").textContent = draft.blocks ? "Block" : "Cap";
  byId("rule-cap").hidden = byId("rule-limit").disabled = draft.blocks;
  byId("rule-target").replaceChildren(...draft.targets.map(({ label }) => html("option", {}, label)));
  dialog.showModal();
  preview();
}

function announce(text, tone) {
  byId("overrides-note").className = tone;
  byId("overrides-note").textContent = printable(text);
  dispatchEvent(new Event("overrideschange"));
}

async function apply(event) {
  event.preventDefault();
  draft.latest = null;
  try {
    const rule = await put();
    dialog.close();
    announce(`Added ${rule.metadata.name}.`, "muted");
  } catch (error) {
    showNotes([error.message], "bad");
  }
}

async function remove(name) {
  try {
    await call(`overrides/${encodeURIComponent(name)}`, "DELETE");
    announce(`Removed ${name}.`, "muted");
  } catch (error) {
    announce(error.message, "bad");
  }
}

function effect({ spec, status }) {
  const invalid = status.conditions.find((each) => each.type === "Valid" && each.status !== "True");
  if (invalid) {
    return html("span", { class: "bad" }, `Not in force: ${invalid.message}`);
  }
  const limits = [
    [spec.maxInFlight, "at once"],
    [spec.requestsPerSecond, "a second"],
    [spec.maxWatches, "watches"],
  ].filter(([limit]) => typeof limit === "number");
  const each = spec.per === "user" ? " for each user" : "";
  return [
    spec.deny ? "blocked" : null,
    ...limits.map(([limit, unit]) => `at most ${limit} ${unit}${each}`),
    spec.priorityLevel ? `queued at ${spec.priorityLevel}` : null,
  ]
    .filter(Boolean)
    .join(", ");
}

const expiry = ({ status }) =>
  status.expiresAt
    ? `in ${duration(Math.max(1, (Date.parse(status.expiresAt) - Date.now()) / 1000))}`
    : "never";

const removal = ({ metadata: { name }, status }) =>
  status.source === "admin"
    ? html("button", { "data-key": name, click: () => remove(name) }, "Remove")
    : html("span", { class: "muted" }, status.source);

const COLUMNS = [
  { title: "Name", class: "name", cell: (rule) => rule.metadata.name },
  {
    title: "Applies to",
    class: "wrap",
    cell: ({ spec }) => spec.users?.join(", ") || spec.selector || "everyone",
  },
  { title: "Effect", class: "wrap", cell: effect },
  { title: "Refused", class: "number", cell: (rule) => count(rule.status.refused) },
  { title: "Expires", cell: expiry },
  { title: "Hash", class: "muted", cell: (rule) => rule.status.hash },
  { title: "", class: "actions", cell: removal },
];

export function showOverrides(rules) {
  if (!inUse(byId("overrides"))) {
    table(byId("overrides"), COLUMNS, rules, "None. Cap or block a client from its row above.");
  }
}

byId("rule").addEventListener("submit", apply);
byId("rule").addEventListener("input", preview);
byId("rule-cancel").addEventListener("click", () => dialog.close());
