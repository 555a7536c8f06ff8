import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { GENERATED_FILES } from "../../scripts/generated-files.ts";
import { FINDING_REASONS, scopeOf, traitsOf } from "../../src/api/reasons.ts";
import {
  chartYaml,
  EVERY_OPTION,
  ofKind,
  readDocuments,
  renderChart,
  renderKustomization,
  runTool,
  VERSION,
} from "./render.ts";

const RUNBOOKS = "docs/metrics-and-alerts.md";
const alertsOf = (ruleFile) => ruleFile.groups.flatMap((group) => group.rules).filter((rule) => rule.alert);
const alerts = alertsOf(readDocuments("config/chart/files/rules.yaml")[0]);
const containerOf = (objects) => ofKind(objects, "Deployment")[0].spec.template.spec.containers[0];

describe("generated files", () => {
  it.each(Object.entries(GENERATED_FILES))("%s is what `make generate` writes", (path, text) => {
    expect(readFileSync(path, "utf8")).toBe(text());
  });
});

describe("kustomize", () => {
  it("needs no other CRD in the base", () => {
    const groups = renderKustomization("config/default").map((object) => object.apiVersion);
    expect(new Set(groups)).toEqual(
      new Set(["v1", "apps/v1", "apiextensions.k8s.io/v1", "rbac.authorization.k8s.io/v1"]),
    );
  });

  it("sets the image, the monitoring labels and the runbook address in the example overlay", () => {
    const objects = renderKustomization("config/examples/kustomize");
    const [rule] = ofKind(objects, "PrometheusRule");
    expect(containerOf(objects).image).toBe(`YOUR_REGISTRY/hpa-health:${VERSION}`);
    expect(ofKind(objects, "ServiceMonitor")[0].metadata.labels.release).toBe("YOUR_PROMETHEUS_RELEASE");
    expect(ofKind(objects, "NetworkPolicy")).toHaveLength(1);
    expect(alertsOf(rule.spec).map((alert) => alert.annotations.runbook_url)).toEqual(
      alerts.map((alert) => alert.annotations.runbook_url.replace("docs", "YOUR_DOCS_URL")),
    );
  });
});

describe("the chart", () => {
  it("passes helm lint", () => {
    expect(runTool("helm", ["lint", "--strict", "--kubeconfig=/dev/null", "config/chart"])).toContain(
      "0 chart(s) failed",
    );
  });

  it("has the package's version", () => {
    expect(readDocuments("config/chart/Chart.yaml")[0]).toMatchObject({ version: VERSION, appVersion: VERSION });
  });

  it("renders the same text every time", () => {
    expect(chartYaml(EVERY_OPTION)).toBe(chartYaml(EVERY_OPTION));
  });

  it.each([
    [{ replica: 2 }, /replica/],
    [{ namespaces: ["Not A Name"] }, /namespaces/],
    [{ prometheusRule: { alerts: { HpaCaped: false } } }, /HpaCaped/],
    [{ image: { tag: 1.1 } }, /tag/],
    [{ prometheusRule: { overrides: { HpaCaped: { for: "1m" } } } }, /HpaCaped/],
    [{ prometheusRule: { enabled: true }, copyLabels: ["severity"] }, /severity of their own/],
  ])("refuses the values %j", (values, cause) => {
    expect(() => chartYaml(values)).toThrow(cause);
  });

  it("ships the CRD, the rules and the dashboard as their sources have them", () => {
    const objects = renderChart(EVERY_OPTION);
    const [crd] = readDocuments("crds/hpahealths.hpahealth.dev.yaml");
    expect(ofKind(objects, "CustomResourceDefinition")[0].spec).toEqual(crd.spec);
    expect(ofKind(objects, "PrometheusRule")[0].spec).toEqual(readDocuments("config/chart/files/rules.yaml")[0]);
    expect(ofKind(objects, "ConfigMap")[0].data).toEqual({
      "hpa-health.json": readFileSync("config/chart/files/dashboard.json", "utf8"),
      "hpa-health-one.json": readFileSync("config/chart/files/dashboard-one.json", "utf8"),
    });
  });

  it("puts extra labels on the monitoring objects and the pod, and none in a selector", () => {
    const option = { enabled: true, labels: { release: "monitoring" } };
    const values = { serviceMonitor: option, prometheusRule: option, dashboard: option, podLabels: option.labels };
    const objects = renderChart(values);
    const labelled = objects.filter((object) => object.metadata.labels?.release === "monitoring");
    expect(labelled.map((object): string => object.kind).toSorted()).toEqual([
      "ConfigMap",
      "PrometheusRule",
      "ServiceMonitor",
    ]);
    const { selector, template } = ofKind(objects, "Deployment")[0].spec;
    expect(template.metadata.labels).toEqual({ ...selector.matchLabels, release: "monitoring" });
    expect(selector.matchLabels).not.toHaveProperty("release");
  });

  it("leads the ServiceMonitor to the container's port, and keeps the HPA's namespace label", () => {
    const objects = renderChart(EVERY_OPTION);
    const [monitor] = ofKind(objects, "ServiceMonitor");
    const [service] = ofKind(objects, "Service");
    expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
    expect(monitor.spec.endpoints).toMatchObject([{ port: service.spec.ports[0].name, honorLabels: true }]);
    expect(containerOf(objects).ports[0].name).toBe(service.spec.ports[0].targetPort);
  });

  it.each(alerts.map((alert) => alert.alert))("can leave out %s alone", (name) => {
    const objects = renderChart({ prometheusRule: { enabled: true, alerts: { [name]: false } } });
    expect(alertsOf(ofKind(objects, "PrometheusRule")[0].spec)).toEqual(alerts.filter(({ alert }) => alert !== name));
  });

  it("takes labels and annotations for all alerts, and a wait and a severity for one", () => {
    const overrides = { HpaCapped: { for: "30m", severity: "info", labels: { tier: "two" } } };
    const prometheusRule = { enabled: true, ruleLabels: { tier: "one" }, ruleAnnotations: { board: "x" }, overrides };
    const rendered = alertsOf(ofKind(renderChart({ prometheusRule }), "PrometheusRule")[0].spec);
    expect(rendered.filter(({ alert }) => /Capped|Flapping/.test(alert))).toMatchObject([
      { for: "30m", labels: { severity: "info", tier: "two" }, annotations: { board: "x" } },
      { for: "15m", labels: { severity: "warning", tier: "one" }, annotations: { board: "x" } },
    ]);
  });

  it("passes on relabelings, and the labels to copy", () => {
    const lists = {
      relabelings: [{ targetLabel: "cluster", replacement: "prod" }],
      metricRelabelings: [{ action: "labeldrop", regex: "pod" }],
    };
    const objects = renderChart({
      ...EVERY_OPTION,
      serviceMonitor: { enabled: true, ...lists },
      copyLabels: ["example.com/owner"],
    });
    expect(ofKind(objects, "ServiceMonitor")[0].spec.endpoints).toMatchObject([lists]);
    expect(containerOf(objects).args).toContain("--copy-label=example.com/owner");
    expect(ofKind(objects, "ConfigMap")[0].data["hpa-health.json"]).toContain("label_example_com_owner");
  });

  it("links runbooks under the given address", () => {
    const objects = renderChart({ prometheusRule: { enabled: true, runbookBaseUrl: "https://example.com/docs/" } });
    expect(alertsOf(ofKind(objects, "PrometheusRule")[0].spec).map((alert) => alert.annotations.runbook_url)).toEqual(
      alerts.map((alert) => `https://example.com/${alert.annotations.runbook_url}`),
    );
  });

  it("passes the image, flags and scheduling values to the pod", () => {
    const digest = `sha256:${"0".repeat(64)}`;
    const scheduling = { nodeSelector: { pool: "system" }, tolerations: [{ operator: "Exists" }] };
    const objects = renderChart({ image: { digest }, extraArgs: ["--grace-period=5m"], ...scheduling });
    expect(containerOf(objects).image).toBe(`hpa-health@${digest}`);
    expect(containerOf(objects).args.at(-1)).toBe("--grace-period=5m");
    expect(ofKind(objects, "Deployment")[0].spec.template.spec).toMatchObject(scheduling);
  });

  it("renders nothing cluster-wide for chosen namespaces", () => {
    const objects = renderChart({ ...EVERY_OPTION, namespaces: ["shop", "2048"], crd: { install: false } });
    expect(new Set(objects.map((object) => object.metadata.namespace))).toEqual(
      new Set(["hpa-health", "shop", "2048"]),
    );
    expect(containerOf(objects).args).toEqual(expect.arrayContaining(["--namespace=shop", "--namespace=2048"]));
  });
});

describe("the alerts", () => {
  it("say what to do for each reason that can fire one for an HPA", () => {
    const { description } = alerts.find(({ alert }) => alert === "HpaFailing").annotations;
    const firing = FINDING_REASONS.filter(
      (reason) => traitsOf(reason).severity !== "info" && scopeOf(reason) !== "cluster",
    );
    expect(firing.filter((reason) => !description.includes(`"${reason}"`))).toEqual(["RemovedAPIVersion"]);
  });

  it.each(alerts)("$alert has a summary, a description and a runbook", ({ alert, annotations }) => {
    expect(annotations).toEqual({
      summary: expect.any(String),
      description: expect.any(String),
      runbook_url: `${RUNBOOKS}#${alert.toLowerCase()}`,
    });
    expect(readFileSync(RUNBOOKS, "utf8")).toContain(`\n### ${alert}\n`);
  });
});
