// What `make generate` writes. Neither kustomize nor Helm reads a file outside its own folder, so each needs copies.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { rulesIndex, runbookIndex } from "./from-reasons.ts";

const CRD = "crds/hpahealths.hpahealth.dev.yaml";
const REVIEW_CRD = "crds/hpareviews.hpahealth.dev.yaml";
const WITH_REVIEW = "review.enabled=true";
/** A rule must name each label that it passes on. This one does nothing until the operator copies that label. */
const WITH_TEAM = "copyLabels={team}";

function notice(source: string): string {
  return `# Generated from ${source} by \`make generate\`. Do not edit.\n`;
}

function copyOf(source: string): string {
  return notice(source) + readFileSync(source, "utf8");
}

function rendered(template: string, ...settings: string[]): string {
  const manifests = execFileSync(
    ".tools/test/bin/helm",
    [
      "template",
      "hpa-health",
      "config/chart",
      "--namespace=hpa-health",
      "--kubeconfig=/dev/null",
      `--show-only=templates/${template}`,
      ...settings.map((setting) => `--set=${setting}`),
    ],
    { encoding: "utf8" },
  );
  const withoutHelmComments = manifests.replace(/^# Source: .*\n/gm, "").replace(/^---\n/, "");
  return `${notice("config/chart")}${withoutHelmComments.replace(/\n+(?=\n---\n)/g, "").trim()}\n`;
}

/** The path of each generated file, with the function that makes its text. */
export const GENERATED_FILES: Readonly<Record<string, () => string>> = {
  "src/diagnosis/rules/index.ts": rulesIndex,
  "docs/reasons/README.md": runbookIndex,
  "config/chart/files/crd.yaml": () => copyOf(CRD),
  "config/chart/files/review-crd.yaml": () => copyOf(REVIEW_CRD),
  "config/default/crd.yaml": () => copyOf(CRD),
  "config/default/review-crd.yaml": () => copyOf(REVIEW_CRD),
  "config/default/rbac.yaml": () => rendered("rbac.yaml"),
  "config/default/deployment.yaml": () => rendered("deployment.yaml"),
  "config/default/service.yaml": () => rendered("service.yaml"),
  "config/components/monitoring/service-monitor.yaml": () =>
    rendered("service-monitor.yaml", "serviceMonitor.enabled=true"),
  "config/components/monitoring/prometheus-rule.yaml": () =>
    rendered("prometheus-rule.yaml", "prometheusRule.enabled=true", WITH_REVIEW, WITH_TEAM),
  "config/components/monitoring/dashboard.yaml": () => rendered("dashboard.yaml", "dashboard.enabled=true"),
  "config/components/network-policy/network-policy.yaml": () =>
    rendered("network-policy.yaml", "networkPolicy.enabled=true", WITH_REVIEW),
  "config/components/review/cron-job.yaml": () => rendered("review-cron-job.yaml", WITH_REVIEW),
  "config/components/review/rbac.yaml": () => rendered("review-rbac.yaml", WITH_REVIEW),
};
