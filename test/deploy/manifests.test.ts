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
const reviewPodOf = (objects) => ofKind(objects, "CronJob")[0].spec.jobTemplate.spec.template;
/** The rules with the review's alerts among them. */
const rulesWith = (prometheusRule: object, review = { enabled: true }) =>
  alertsOf(
    ofKind(renderChart({ review, prometheusRule: { enabled: true, ...prometheusRule } }), "PrometheusRule")[0].spec,
  );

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
    expect(ofKind(objects, "NetworkPolicy")).toHaveLength(2);
    expect(reviewPodOf(objects).spec.containers).toMatchObject([
      { image: containerOf(objects).image, args: expect.arrayContaining(["--prometheus=YOUR_PROMETHEUS_URL"]) },
    ]);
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
    [{ review: { prometheus: "prometheus:9090" } }, /prometheus/],
    [{ image: { tag: 1.1 } }, /tag/],
    [{ prometheusRule: { overrides: { HpaCaped: { for: "1m" } } } }, /HpaCaped/],
    [{ prometheusRule: { enabled: true }, copyLabels: ["severity"] }, /severity of their own/],
  ])("refuses the values %j", (values, cause) => {
    expect(() => chartYaml(values)).toThrow(cause);
  });

  it("ships the CRD, the rules and the dashboard as their sources have them", () => {
    const objects = renderChart(EVERY_OPTION);
    const crds = ["hpahealths", "hpareviews"].flatMap((plural) => readDocuments(`crds/${plural}.hpahealth.dev.yaml`));
    expect(ofKind(objects, "CustomResourceDefinition").map(({ spec }) => spec)).toEqual(crds.map(({ spec }) => spec));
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
    expect(rulesWith({ alerts: { [name]: false } })).toEqual(alerts.filter(({ alert }) => alert !== name));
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
    expect(
      rulesWith({ runbookBaseUrl: "https://example.com/docs/" }).map((alert) => alert.annotations.runbook_url),
    ).toEqual(alerts.map((alert) => `https://example.com/${alert.annotations.runbook_url}`));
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

describe("the review", () => {
  const withReview = (review: object) => renderChart({ ...EVERY_OPTION, review: { enabled: true, ...review } });

  it("is off by default, and then has no alerts but those that the values ask for", () => {
    expect(chartYaml({ ...EVERY_OPTION, review: {} })).not.toMatch(/name: hpa-health-review|alert: HpaAtRisk/);
    const names = rulesWith({ alerts: { HpaAtRisk: true } }, { enabled: false }).map(({ alert }) => alert);
    expect(names.filter((name) => /AtRisk|ChangeHurt|ReviewStale/.test(name))).toEqual(["HpaAtRisk"]);
  });

  it("has pods that only its own NetworkPolicy selects", () => {
    const objects = withReview({});
    const { labels } = reviewPodOf(objects).metadata;
    const selecting = objects.filter(({ spec }) => {
      const selector = spec?.podSelector ?? spec?.selector;
      return Object.entries(selector?.matchLabels ?? selector ?? { none: "" }).every(
        ([key, value]) => labels[key] === value,
      );
    });
    expect(selecting.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual([
      "NetworkPolicy/hpa-health-review",
    ]);
  });

  it.each([
    ["http://prometheus-server.monitoring", [80, 9090]],
    ["https://user:secret@thanos.example/prefix", [443, 9090]],
    ["http://vmselect.monitoring:8481/select/0/prometheus", [8481, 9090]],
  ])("may reach %s", (prometheus, ports) => {
    const { egress } = ofKind(withReview({ prometheus }), "NetworkPolicy").at(-1).spec;
    expect(egress.at(-1).ports.map(({ port }) => port)).toEqual(ports);
  });

  it("may use the API server's proxy only where it is told to, and only for that Service", () => {
    const proxying = (objects) => objects.filter(({ rules = [] }) => JSON.stringify(rules).includes("proxy"));
    expect(proxying(withReview({}))).toEqual([]);
    expect(proxying(withReview({ prometheus: "monitoring/prometheus:9090/prefix" }))).toMatchObject([
      {
        kind: "Role",
        metadata: { namespace: "monitoring" },
        rules: [{ resourceNames: ["prometheus:9090"], verbs: ["get"] }],
      },
    ]);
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
