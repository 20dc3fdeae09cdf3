// What an operator sees of a storm. The tests are the steps of one incident, and run in order.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { Prometheus } from "./prometheus.js";
import { FLOODER, ODD_USER, Storm } from "./storm.js";
import { dashboards, eventually, read } from "./support.js";

const storm = new Storm();
const prometheus = new Prometheus();
const requested = [];
const complaints = [];
let browser;
let page;
let link;

const rows = () => page.locator("#flows tbody tr");
const rowOf = (text) => rows().filter({ hasText: text });
const firstRowHas = (text) => rows().first().filter({ hasText: text }).waitFor();
const probe = (user, agent) => storm.send(user, agent, "GET", "/api/v1/namespaces/shop");

async function addRule(row, action, target = 0) {
  // A user has a row for each agent, and the probes bring their own.
  await rowOf(row).first().getByRole("button", { name: action }).dispatchEvent("click");
  await page.locator("#rule-target").selectOption({ index: target });
  await page.locator("#rule-apply").click();
  await page.locator("dialog").waitFor({ state: "hidden" });
}

async function removeRule() {
  await page.getByRole("button", { name: "Remove" }).click();
  await page.locator("#overrides caption").waitFor();
}

before(async () => {
  await storm.start();
  await prometheus.start(new URL(storm.admin).host);
  link = (await storm.usher("ui")).trim();
  browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--host-resolver-rules=MAP rebound.test 127.0.0.1"],
  });
  page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.setDefaultTimeout(60_000);
  page.on("request", (request) => requested.push(request.url()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && complaints.push(line.text()));
  if (process.env.USHER_PICTURE) await sleep(15_000);
  storm.flood();
});

after(() => Promise.all([browser?.close(), prometheus.stop(), storm.stop()]));

test("without the right token the page shows nothing", async () => {
  await page.goto(storm.admin);
  await page.locator("#token").fill("wrong");
  await page.getByRole("button", { name: "Open" }).click();
  await page.getByText("usher refused that token").waitFor();
  assert.equal(await rows().count(), 0);
});

test("the link opens it on the storm, and leaves no token in the address", async () => {
  await page.goto(link);
  await firstRowHas(FLOODER);
  assert.equal(page.url(), `${storm.admin}/`);
  await page.reload();
  await firstRowHas("list configmaps in reports, unpaged");
  await rowOf("system:node:*").filter({ hasText: "40 users" }).waitFor();
  await page.locator("#watched tr", { hasText: "configmaps settings in shop40" }).waitFor();
  await page.locator("#levels tr", { hasText: "workload-low" }).waitFor();
  assert.equal(await page.locator(".plot polyline").count(), 7);
  const overflow = await page.locator(".scroll").first().evaluate((box) => box.scrollWidth - box.clientWidth);
  assert.equal(overflow, 0, "the buttons are out of sight");
  if (process.env.USHER_PICTURE) {
    await sleep(40_000);
    await page.screenshot({ path: process.env.USHER_PICTURE, fullPage: true });
  }
});

test("the table sorts and filters", async () => {
  await page.getByRole("button", { name: "Watches" }).click();
  await firstRowHas("system:node:*");
  await page.getByRole("button", { name: "User and agent" }).click();
  await page.getByRole("button", { name: "User and agent" }).click();
  await firstRowHas("shop:operator");
  await page.locator("#filter").fill("ALICE");
  assert.equal(await rows().count(), 1);
  await page.locator("#filter").fill("");
});

test("/metrics passes promtool, and the manual lists all that is usher's", async () => {
  const text = await (await fetch(`${storm.admin}/metrics`)).text();
  execFileSync("promtool", ["check", "metrics"], { input: text });
  const served = [...text.matchAll(/^# TYPE (usher_\w+)/gm)].map((match) => match[1]);
  const listed = [...read("docs/monitoring.md").matchAll(/^\| `(usher_\w+)`/gm)].map((match) => match[1]);
  assert.deepEqual(served.sort(), listed.sort());
  for (const [name] of read("config/prometheus/alerts.yaml").matchAll(/(?<= |\()(usher|process)_\w+/g)) {
    assert.match(text, new RegExp(`^${name}[ {]`, "m"));
  }
});

for (const dashboard of dashboards) {
  test(`every query of ${dashboard.title} draws something`, async () => {
    const expand = await eventually(() => prometheus.expander(dashboard));
    for (const { expr } of dashboard.panels.flatMap((panel) => panel.targets)) {
      await eventually(async () => assert.ok((await prometheus.numbers(expand(expr))).length, expr));
    }
  });
}

test("every rule evaluates, and every record has a value", () =>
  eventually(async () => {
    const rules = (await prometheus.api("rules")).groups.flatMap((group) => group.rules);
    assert.ok(rules.length > 0);
    for (const { name, type, health } of rules) {
      assert.equal(health, "ok", name);
      assert.ok(type !== "recording" || (await prometheus.numbers(name)).length, name);
    }
  }));

test("a cap, then a block that takes its place, then neither", async () => {
  await addRule(FLOODER, "Cap");
  await page.locator("#overrides tr", { hasText: "at most 2 at once" }).waitFor();
  await addRule(FLOODER, "Block");
  await page.locator("#overrides tr", { hasText: "blocked" }).waitFor();
  assert.equal(await page.locator("#overrides tbody tr").count(), 1);
  assert.equal(await probe(FLOODER, "any"), 429);
  assert.equal(await probe("alice", "kubectl"), 200);
  await removeRule();
});

test("a fleet is blocked as one", async () => {
  await rowOf("system:node:*").getByRole("button", { name: "Block" }).click();
  await page.getByText("it would hit 40 present clients").waitFor();
  await page.locator("#rule-apply").click();
  await page.locator("#overrides tr", { hasText: "system:nodes" }).waitFor();
  assert.equal(await probe("system:node:worker-7", "kubelet"), 429);
  assert.equal(await probe("alice", "kubelet"), 200);
  await removeRule();
});

test("a client's markup stays text, and that very client can be blocked", async () => {
  const agent = '<b>"a",b\\';
  await storm.send(ODD_USER, agent, "GET", "/api/v1/%3Csvg%20onload=alert(1)%3E%E2%80%AE");
  await rowOf(ODD_USER).filter({ hasText: "list <svg onload=alert(1)>\\u202e" }).waitFor();
  assert.equal(await page.locator("#flows :is(img, b, svg)").count(), 0);
  await addRule(ODD_USER, "Block", 1);
  assert.equal(await probe(ODD_USER, agent), 429);
  assert.equal(await probe(ODD_USER, "kubectl"), 200);
  await removeRule();
});

test("another site can neither frame it nor call it, even under its own name", async (t) => {
  const site = createServer((_, response) => {
    response.setHeader("content-type", "text/html");
    response.end(`<iframe src="${storm.admin}/"></iframe>`);
  }).listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");
  const put = (url) =>
    fetch(url, { method: "PUT", body: '{"spec":{"maxInFlight":1}}', credentials: "include" }).then(
      (response) => response.status,
      () => "stopped by the browser",
    );

  // In the operator's own tab, which holds the token.
  const [earlierRequests, earlierComplaints] = [requested.length, complaints.length];
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  assert.equal(await page.frames()[1].locator("#login").count(), 0);
  assert.equal(await page.evaluate(put, `${storm.admin}/v1/overrides/x`), "stopped by the browser");
  await page.goto(storm.admin.replace("127.0.0.1", "rebound.test"));
  await page.locator("#login").waitFor();
  assert.equal(await page.evaluate(put, "/v1/overrides/x"), 401);
  await page.goto(storm.admin);
  await page.locator("#overrides caption").waitFor();
  requested.length = earlierRequests;
  complaints.length = earlierComplaints;
});

test("observe mode is shown as such, and a block still holds", async () => {
  await storm.usher("mode", "observe");
  await page.getByRole("button", { name: "Would refuse/s" }).waitFor();
  await addRule(FLOODER, "Block");
  assert.equal(await probe(FLOODER, "any"), 429);
});

test("with the API server down it still shows who asks, and takes a rule", async () => {
  storm.killApiServer();
  await page.getByText("The API server is not answering").waitFor();
  await probe("alice", "asked-while-down");
  await rowOf("asked-while-down").filter({ hasText: "alice" }).waitFor();
  await addRule("shop:operator", "Cap");
  await page.locator("#overrides tr", { hasText: "shop:operator" }).waitFor();
  await eventually(async () => assert.ok((await prometheus.numbers("usher_upstream_available")).includes(0)));
});

test("it asked nobody else, put the token in no URL, and broke no rule of its own", () => {
  const token = new URL(link).hash.replace("#token=", "");
  assert.ok(requested.length > 10);
  const stray = (url) => !url.startsWith(`${storm.admin}/`) || url.split("#")[0].includes(token);
  assert.deepEqual(requested.filter(stray), []);
  assert.deepEqual(complaints, []);
});

test("when usher goes, the page says that it is out of date", async () => {
  await storm.stop();
  await page.getByText("usher is not answering").waitFor();
});
