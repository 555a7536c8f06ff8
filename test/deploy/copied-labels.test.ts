// The manual's way to get copied labels into the alerts without installing the chart.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it } from "vitest";
import { folderWith } from "../cli/program.ts";
import { ofKind, renderKustomization } from "./render.ts";

it("gives every alert for one HPA the team, by the manual's command and a kustomize patch", () => {
  const [command] = /^helm template [^`]*/m.exec(readFileSync("docs/metrics-and-alerts.md", "utf8"))!;
  const cwd = folderWith();
  cpSync("config", join(cwd, "config"), { recursive: true });
  const env = { PATH: `${resolve(".tools/test/bin")}:${process.env.PATH}`, HOME: cwd, KUBECONFIG: "/dev/null" };
  execFileSync("sh", ["-c", command.replace("YOUR_DOCS_URL", "https://docs.example")], { cwd, env });
  const overlay = {
    resources: ["config/default"],
    components: ["config/components/monitoring"],
    patches: [{ path: "team-rules.yaml" }],
  };
  writeFileSync(join(cwd, "kustomization.yaml"), JSON.stringify(overlay));

  const [{ spec }] = ofKind(renderKustomization(cwd), "PrometheusRule");
  const routed = spec.groups[0].rules.filter(({ expr }) => expr.includes("group_left (team)"));
  expect(routed.map(({ alert }) => alert).sort()).toEqual([
    "HpaAtRisk",
    "HpaCapacityShort",
    "HpaCapped",
    "HpaChangeHurt",
    "HpaDegraded",
    "HpaFailing",
    "HpaFlapping",
    "HpaReviewStale",
  ]);
});
