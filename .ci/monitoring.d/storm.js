// A small cluster behind usher: nodes, an operator and a person, and an exporter that floods it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:http2";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { inProject } from "./support.js";

export const FLOODER = "system:serviceaccount:reports:exporter";
export const ODD_USER = '<img src=x onerror="alert(1)">';

const OPERATOR = "system:serviceaccount:shop:operator";
const NODES = Array.from({ length: 40 }, (_, number) => `system:node:worker-${number}`);
const CLIENTS = [
  ["admin", "system:masters"],
  ["alice", "tenants"],
  [ODD_USER, "tenants"],
  [FLOODER, "tenants", "system:serviceaccounts"],
  [OPERATOR, "tenants", "system:serviceaccounts"],
  ...NODES.map((node) => [node, "tenants", "system:nodes"]),
];

const JAR = inProject("proxy/target/usher.jar");
const JAVA = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, "bin/java") : "java";
const SHOP = "/api/v1/namespaces/shop/configmaps";
const REPORTS = "/api/v1/namespaces/reports/configmaps";

export class Storm {
  #cluster;
  #sessions = new Map();
  #over = false;

  async start() {
    const source = inProject(".ci/monitoring.d/Cluster.java");
    this.#cluster = spawn(JAVA, ["-cp", JAR, source, ...CLIENTS.map((names) => names.join())], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const lines = createInterface(this.#cluster.stdout)[Symbol.asyncIterator]();
    Object.assign(this, JSON.parse((await lines.next()).value ?? "the cluster did not start"));

    const create = (path, name, more) =>
      this.send("admin", "kubectl", "POST", path, { metadata: { name }, ...more });
    await create("/api/v1/namespaces", "shop");
    await create("/api/v1/namespaces", "reports");
    await create(SHOP, "settings");
    const data = { text: "x".repeat(50_000) };
    await Promise.all(Array.from({ length: 100 }, (_, n) => create(REPORTS, `r${n}`, { data })));

    for (const node of NODES) {
      const watch = `${SHOP}?watch=true&fieldSelector=metadata.name%3Dsettings`;
      this.#repeat(1000, () => this.send(node, "kubelet", "GET", watch));
      this.#repeat(2000, () => this.send(node, "kubelet", "GET", `${SHOP}/settings`));
    }
    const change = () => ({ data: { time: `${Date.now()}` } });
    const operator = (...request) => this.send(OPERATOR, "shop-operator", ...request);
    this.#repeat(1000, () => operator("GET", "/api/v1/namespaces/shop/pods?watch=true"));
    this.#repeat(250, () => operator("PATCH", `${SHOP}/settings`, change()));
    this.#repeat(200, () => this.send("alice", "kubectl", "GET", `${SHOP}?limit=500`));
  }

  flood() {
    for (let worker = 0; worker < 90; worker++) {
      this.#repeat(500, () => this.send(FLOODER, "report-exporter", "GET", `${REPORTS}?timeout=8s`));
    }
  }

  /** Resolves, once the response has ended, to its status, or to 0 if there was none. */
  send(user, agent, method, path, body) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { ":method": method, ":path": path, "user-agent": `${agent}/1.0` };
    const stream = this.#session(user).request({ ...headers, "content-type": type });
    if (body) stream.end(JSON.stringify(body));
    return new Promise((resolve) => {
      let status = 0;
      stream.on("response", (response) => (status = response[":status"]));
      stream.on("error", () => {}).on("close", () => resolve(status));
      stream.resume();
    });
  }

  /** Runs a command of usher's, and resolves to what it printed. */
  async usher(...words) {
    const { stdout } = await promisify(execFile)(JAVA, ["-jar", JAR, ...words, "--config", this.config]);
    return stdout;
  }

  killApiServer() {
    this.#cluster.stdin.write("\n");
  }

  async stop() {
    this.#over = true;
    this.#sessions.forEach((session) => session.destroy());
    if (this.#cluster.exitCode === null) {
      this.#cluster.stdin.end();
      await once(this.#cluster, "exit");
    }
  }

  async #repeat(millis, request) {
    while (!this.#over) {
      await sleep(millis * (0.5 + Math.random()));
      if (!this.#over) await request();
    }
  }

  #session(user) {
    const open = this.#sessions.get(user);
    if (open && !open.closed && !open.destroyed) return open;
    const file = (name) => readFileSync(join(dirname(this.config), name));
    const name = `client-${CLIENTS.findIndex((names) => names[0] === user)}`;
    const tls = { ca: file("ca.crt"), cert: file(`${name}.crt`), key: file(`${name}.key`) };
    const session = connect(this.url, { ...tls, maxSessionMemory: 100 }).on("error", () => {});
    this.#sessions.set(user, session);
    return session;
  }
}
