// The manual's ways to get copied labels into the alerts without installing the chart.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { folderWith } from "../cli/program.ts";
import { documentsOf, ofKind, renderKustomization } from "./render.ts";

const ALERTS_FOR_ONE_HPA = [
  "HpaAtRisk",
  "HpaCapacityShort",
  "HpaCapped",
  "HpaChangeHurt",
  "HpaDegraded",
  "HpaFailing",
  "HpaFlapping",
  "HpaReviewStale",
];

const rulesOf = (objects: any[]): any[] => ofKind(objects, "PrometheusRule")[0].spec.groups[0].rules;
const argsOf = (objects: any[]) => ofKind(objects, "Deployment")[0].spec.template.spec.containers[0].args;
const labelRecordOf = (objects: any[]) => rulesOf(objects).find(({ record }) => record === "hpa:hpa_health_labels:max");

function alertsWith(labels: string, objects: any[]): string[] {
  const routed = rulesOf(objects).filter(({ expr }) => expr.includes(`group_left (${labels})`));
  return routed.map(({ alert }): string => alert).sort();
}

function folderWithConfig(): string {
  const folder = folderWith();
  cpSync("config", join(folder, "config"), { recursive: true });
  return folder;
}

function renderOverlay(folder: string, overlay: object): any[] {
  const base = { resources: ["config/default"], components: ["config/components/monitoring"] };
  writeFileSync(join(folder, "kustomization.yaml"), JSON.stringify({ ...base, ...overlay }));
  return renderKustomization(folder);
}

const manual = readFileSync("docs/metrics-and-alerts.md", "utf8");

it("gives every alert for one HPA the team, with no more than the manual's flag in an overlay", () => {
  const [patches] = /^patches:[^`]*/m.exec(manual)!;
  const objects = renderOverlay(folderWithConfig(), documentsOf(patches)[0]);
  expect(argsOf(objects)).toContain("--copy-label=team");
  expect(labelRecordOf(objects).expr).toContain('"team", "$1", "label_team"');
  expect(alertsWith("team", objects)).toEqual(ALERTS_FOR_ONE_HPA);
});

it("takes the team from a label of another name in the example overlay", () => {
  const objects = renderKustomization("config/examples/kustomize");
  const shipped = labelRecordOf(renderOverlay(folderWithConfig(), {})).expr;
  expect(argsOf(objects)).toContain("--copy-label=YOUR_TEAM_LABEL");
  expect(labelRecordOf(objects).expr).toBe(shipped.replace('"label_team"', '"label_YOUR_TEAM_LABEL"'));
});

it("gives those alerts several labels, by the manual's command and a kustomize patch", () => {
  const [command] = /^helm template [^`]*/m.exec(manual)!;
  const cwd = folderWithConfig();
  const env = { PATH: `${resolve(".tools/test/bin")}:${process.env.PATH}`, HOME: cwd, KUBECONFIG: "/dev/null" };
  execFileSync("sh", ["-c", command.replace("YOUR_DOCS_URL", "https://docs.example")], { cwd, env });
  const objects = renderOverlay(cwd, { patches: [{ path: "team-rules.yaml" }] });
  expect(alertsWith("team, tier", objects)).toEqual(ALERTS_FOR_ONE_HPA);
});
