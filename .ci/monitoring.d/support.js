// What the checks share.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const read = (path) => readFileSync(inProject(path), "utf8");

export const dashboards = readdirSync(inProject("grafana/dashboards")).map((file) =>
  JSON.parse(read(join("grafana/dashboards", file))),
);

/** Repeats a check until it stops throwing, for at most a minute. */
export async function eventually(check) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(300);
    }
  }
}
