// Checks that need no running usher.

import assert from "node:assert/strict";
import { test } from "node:test";
import ts from "typescript";
import { dashboards, inProject, read } from "./support.js";

// Grafana publishes its schema as TypeScript types, so the compiler is the validator.
const PRELUDE = `
  import type { Dashboard, Panel, GraphFieldConfig } from "@grafana/schema";
  import type { Options as Series } from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";
  import type { Options as Stat } from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";

  // JSON holds an enum's values, not its members.
  type Json<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
  type Known =
    | (Omit<Panel, "options"> & { type: "timeseries"; options: Series })
    | (Omit<Panel, "options"> & { type: "stat"; options: Stat });
  type Checked = Json<Omit<Dashboard, "panels"> & { panels: Known[] }>;
`;

function schemaErrors(dashboard) {
  const custom = dashboard.panels.map((panel) => panel.fieldConfig.defaults.custom ?? {});
  const source = `${PRELUDE}
    export const dashboard: Checked = ${JSON.stringify(dashboard, null, 1)};
    export const custom: Json<GraphFieldConfig>[] = ${JSON.stringify(custom)};`;
  const file = inProject(".ci/monitoring.d/dashboard.ts");
  const options = {
    strict: true,
    skipLibCheck: true,
    lib: ["lib.es2020.d.ts"],
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === file ? source : ts.sys.readFile(name));
  return ts
    .getPreEmitDiagnostics(ts.createProgram([file], options, host))
    .map((error) => ts.flattenDiagnosticMessageText(error.messageText, "\n"));
}

for (const dashboard of dashboards) {
  test(`${dashboard.title} fits Grafana's schema, and uses the data source variable`, () => {
    assert.deepEqual(schemaErrors(dashboard), []);
    assert.ok(dashboard.templating.list.some(({ type }) => type === "datasource"));
    dashboard.panels.forEach((panel) => assert.equal(panel.datasource.uid, "${datasource}"));
  });
}

test("the schema check notices a wrong key and a wrong value", () => {
  const spoiled = JSON.stringify(dashboards[0])
    .replace('"graphTooltip"', '"graphToolTip"')
    .replace('"showPoints":"never"', '"showPoints":"seldom"');
  const errors = schemaErrors(JSON.parse(spoiled)).join("\n");
  assert.match(errors, /graphToolTip/);
  assert.match(errors, /seldom/);
});

test("each alert links to its own section of the manual", () => {
  const alerts = read("config/prometheus/alerts.yaml").split("- alert: ").slice(1);
  assert.ok(alerts.length > 0);
  for (const alert of alerts) {
    const name = alert.split("\n")[0];
    assert.ok(alert.includes(`runbook_url: docs/operations.md#${name.toLowerCase()}\n`), name);
    assert.ok(read("docs/operations.md").includes(`\n### ${name}\n`), name);
  }
});
