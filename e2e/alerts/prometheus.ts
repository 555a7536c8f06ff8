import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { KubeObject } from "../harness/api.ts";
import { ROOT } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { freePort } from "../harness/ports.ts";
import type { Sandbox } from "../harness/processes.ts";

const SPEED_UP = 150;

export const monitoringObject = (name: string): KubeObject =>
  parse(readFileSync(join(ROOT, "config/components/monitoring", `${name}.yaml`), "utf8"));

/** Stand-ins for the Prometheus Operator's CRDs, which check no field. */
export const MONITORING_CRDS = ["ServiceMonitor", "PrometheusRule"].map((kind) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.monitoring.coreos.com` },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
}));

function hurried(shipped: KubeObject, except: string) {
  const spec = structuredClone(shipped);
  for (const rule of spec.groups.flatMap(({ rules }: KubeObject) => rules)) {
    if (rule.alert !== except)
      rule.for &&= `${(Number.parseInt(rule.for) * (rule.for.endsWith("h") ? 3600 : 60)) / SPEED_UP}s`;
  }
  return spec;
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;

/** A real Prometheus with the shipped rules, in which only the `for` times are shortened, but for one `unhurried` alert. */
export async function startPrometheus(
  sandbox: Sandbox,
  operatorUrl: string,
  { rules = monitoringObject("prometheus-rule").spec, alertmanager = "", cluster = "", unhurried = "" } = {},
) {
  const file = (name: string) => join(sandbox.dir, name);
  const config = {
    global: { scrape_interval: "2s", evaluation_interval: "1s", external_labels: cluster ? { cluster } : {} },
    alerting: { alertmanagers: alertmanager ? [{ static_configs: [{ targets: [alertmanager] }] }] : [] },
    rule_files: [file("rules.json")],
    scrape_configs: [
      {
        job_name: "hpa-health",
        honor_labels: monitoringObject("service-monitor").spec.endpoints[0].honorLabels,
        file_sd_configs: [{ files: [file("targets.json")] }],
      },
    ],
  };
  writeFileSync(file("prometheus.json"), JSON.stringify(config));
  function configure(spec: KubeObject, urls: string[]) {
    writeFileSync(file("rules.json"), JSON.stringify(hurried(spec, unhurried)));
    // As the Prometheus Operator does, give the target the namespace that it runs in.
    const targets = [{ targets: urls.map((url) => new URL(url).host), labels: { namespace: "hpa-health" } }];
    writeFileSync(file("targets.json"), JSON.stringify(targets));
  }
  configure(rules, [operatorUrl]);
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--config.file=${file("prometheus.json")}`,
    `--storage.tsdb.path=${file("tsdb")}`,
    "--web.enable-lifecycle",
  ];
  sandbox.spawn(join(ROOT, ".tools/test/bin/prometheus"), [...flags, `--web.listen-address=${address}`], {
    stdio: ["ignore", "ignore", "ignore"],
  });

  async function get(path: string, parameters: Record<string, string> = {}): Promise<any> {
    const response = await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters).toString()}`);
    const { status, error, data } = (await response.json()) as KubeObject;
    assert.equal(status, "success", error);
    return data;
  }
  const query = async (expression: string): Promise<KubeObject[]> => (await get("query", { query: expression })).result;

  // Until the first scrape, Prometheus rightly holds the operator to be down.
  const isUp = 'hpa_health_leader unless on () ALERTS{alertname="HpaHealthOperatorDown"}';
  await eventually(async () => assert.equal((await query(isUp)).length, 1));
  const scrapedAt = Date.now();

  async function alertsOf(expression: string) {
    const series = await query(expression);
    return series.map(({ metric }) => `${metric.alertname} ${metric.namespace ?? ""}`.trim()).toSorted();
  }
  return {
    get,
    query,
    /** Puts other rules in force, and scrapes other operators. */
    async reload(spec: KubeObject, urls: string[]) {
      configure(spec, urls);
      const response = await fetch(`http://${address}/-/reload`, { method: "POST" });
      assert(response.ok, await response.text());
    },
    /** When the timer of each firing alert began, by its labels. */
    async activeSince() {
      const alerts: KubeObject[] = (await get("alerts")).alerts.filter(({ state }: KubeObject) => state === "firing");
      return Object.fromEntries(alerts.map(({ labels, activeAt }) => [JSON.stringify(labels), activeAt]));
    },
    /** As `alertname namespace`. */
    firing: () => alertsOf('ALERTS{alertstate="firing"}'),
    everFired: () => alertsOf(`max_over_time(ALERTS{alertstate="firing"}[${Date.now() - scrapedAt}ms])`),
  };
}
