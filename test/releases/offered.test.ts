import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import packageJson from "../../package.json" with { type: "json" };
import { ALL_REASONS } from "../../src/api/reasons.ts";
import { asDocuments, hpaHealth } from "../cli/program.ts";
import { EVERY_OPTION, ofKind, readDocuments, renderChart } from "../deploy/render.ts";
import { fieldsOf, LATEST_RELEASE } from "./releases.ts";

const { commit, offered, calls, path } = LATEST_RELEASE;

/** What has gone on purpose. The changelog must give its upgrade step. */
const WITHDRAWN = [
  "options[].patch",
  "proposed.patch",
  "items[].saving",
  "hpa:hpa_health_reporting_gap:max3m",
  "cluster:hpa_health_reporting_gap:max3m",
];

/** By call: a figure that it gave as zero although nothing recorded it. The changelog has this too. */
const NO_LONGER_INVENTED = { "a tuning of a queue": [".totals.usedCores: number"] };

const isWithdrawn = (item: string) => WITHDRAWN.some((name) => item === name || item.includes(`.${name}.`));
const lacking = (released: string[], present: readonly string[]) =>
  released.filter((item) => !present.includes(item) && !isWithdrawn(item));

/** Every constraint of a schema, without the descriptions. */
function constraintsOf(schema, path = ""): string[] {
  if (typeof schema !== "object") return [`${path} = ${schema}`];
  return Object.entries(schema).flatMap(([key, value]) =>
    key === "description" ? [] : constraintsOf(value, Array.isArray(schema) ? `${path}[]` : `${path}.${key}`),
  );
}

describe(`what ${commit} offered is still there`, () => {
  it.each(WITHDRAWN)("but for %s, which the changelog names", (name) => {
    expect(readFileSync("CHANGELOG.md", "utf8")).toContain(`\`${name}\``);
  });

  it("its programs", () => {
    expect(lacking(offered.programs, Object.keys(packageJson.bin))).toEqual([]);
  });

  it.concurrent.each(Object.keys(offered.flags))("the flags of hpa-health %s", async (command) => {
    const { stdout } = await hpaHealth(command ? [command, "--help-all"] : ["--help"]);
    expect(offered.flags[command].filter((flag) => !stdout.includes(`\n  ${flag} `))).toEqual([]);
  });

  it.concurrent.each<any>(calls)("the exit code and JSON fields for $name", async (call) => {
    const { name, args, input, code, fields } = call;
    const result = await hpaHealth(args, { input: asDocuments(...input), cwd: path(".") });
    expect(result.code, result.stderr).toBe(code);
    expect(lacking(fields, args.includes("json") ? fieldsOf(JSON.parse(result.stdout)) : [])).toEqual(
      NO_LONGER_INVENTED[name] ?? [],
    );
  });

  it("its reasons", () => {
    expect(lacking(offered.reasons, ALL_REASONS)).toEqual([]);
  });

  it("every field and column of its CRD, and none newly required", () => {
    const [released, present] = [path("crd.yaml"), "crds/hpahealths.hpahealth.dev.yaml"].map((file) =>
      constraintsOf(readDocuments(file)[0]),
    );
    expect(lacking(released, present)).toEqual([]);
    const isOfReleasedObject = (line) => released.some((old) => old.startsWith(line.replace(/ = .*/, "")));
    const required = present.filter((line) => line.includes(".required[]") && isOfReleasedObject(line));
    expect(lacking(required, released)).toEqual([]);
  });

  it("its alerts, with their severities, waits and runbooks, and its recorded series", () => {
    const { rules } = ofKind(renderChart(EVERY_OPTION), "PrometheusRule")[0].spec.groups[0];
    const alerts = offered.alerts.map(({ alert }) => rules.find((rule) => rule.alert === alert));
    expect(alerts).toMatchObject(offered.alerts);
    const runbooks = readFileSync("docs/metrics-and-alerts.md", "utf8");
    expect(offered.alerts.filter(({ alert }) => !runbooks.includes(`### ${alert}\n`))).toEqual([]);
    const records = rules.map(({ record }) => record);
    expect(lacking(offered.records, records)).toEqual([]);
  });

  it("its chart values, each with the effect that it has by default", () => {
    const [values] = readDocuments(path("values.yaml"));
    expect(lacking(fieldsOf(values), fieldsOf(readDocuments("config/chart/values.yaml")[0]))).toEqual([]);
    expect(renderChart(values)).toEqual(renderChart());
  });

  it("its switches for single alerts", () => {
    const alerts = Object.fromEntries(offered.alerts.map(({ alert }) => [alert, false]));
    const [rule] = ofKind(renderChart({ prometheusRule: { enabled: true, alerts } }), "PrometheusRule");
    expect(rule.spec.groups[0].rules.filter(({ alert }) => alert in alerts)).toEqual([]);
  });
});
