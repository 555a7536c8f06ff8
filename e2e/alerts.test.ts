// One story in one cluster: quiet HPAs, then an outage, then HPAs in trouble, then no operator.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { monitoringObject, type Prometheus, startPrometheus } from "./alerts/prometheus.ts";
import { eventsOfOperator, Site } from "./faults/site.ts";
import type { KubeObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { ROOT } from "./harness/control-plane.ts";
import { consistently, eventually } from "./harness/eventually.ts";
import { perPod } from "./harness/load.ts";
import { deployment, hpa } from "./harness/manifests.ts";
import type { Operator } from "./harness/operator.ts";
import { CORE } from "./scenarios/core.ts";
import { type Scenario, wavesOf } from "./scenarios/scenario.ts";
import { Stage } from "./scenarios/stage.ts";

const FLEET_SIZE = 50;
/** Longer than the shortened `for` of every warning and critical alert. */
const LONG_ENOUGH_MS = 9000;

const core = (...names: string[]) => CORE.filter(({ name }) => names.includes(name));

const QUIET: Scenario[] = [
  ...core("warms-up", "idle", "pinned-busy", "pinned-idle", "load-gone"),
  {
    name: "content-at-max",
    objects: [deployment({ replicas: 3 }), hpa({ max: 3 })],
    load: perPod(70),
    expected: { state: "Healthy", reason: "AtMax" },
  },
  {
    name: "scaled-to-zero",
    objects: [deployment({ replicas: 0 }), hpa()],
    expected: { state: "Inactive", reason: "ScaledToZero" },
  },
  {
    name: "rollout",
    objects: [deployment(), hpa()],
    load: perPod(65),
    async story(s) {
      await s.reaches({ state: "Healthy" });
      await s.edit(deployment({ pods: { readyAfterSeconds: 4 } }));
      await s.kubectl("rollout", "status", "deployment/web");
    },
    expected: { state: "Healthy", replicas: { ready: 2 } },
  },
  {
    name: "fleet",
    objects: Array.from({ length: FLEET_SIZE }, (_, index) => `web-${index}`).flatMap((name) => [
      deployment({ name, replicas: 1 }),
      hpa({ name, min: 1, target: { name } }),
    ]),
    hpaName: `web-${FLEET_SIZE - 1}`,
    load: perPod(10),
    expected: { state: "Healthy" },
  },
];

let cluster: Cluster;
let operator: Operator;
let prometheus: Prometheus;
beforeAll(async () => {
  cluster = await startCluster({ graceSeconds: 30, periods: { sync: 3, downscaleStabilization: 8 } });
  operator = await cluster.startOperator(["--copy-label=team"]);
  prometheus = await startPrometheus(cluster.sandbox, operator.url);
});
afterAll(() => cluster?.stop());

async function settle(scenario: Scenario) {
  const stage = new Stage(cluster, scenario);
  await stage.play();
  await stage.settles();
}

const fleetIs = (state: string) =>
  eventually(async () => {
    expect(await prometheus.query(`hpa_health_state{namespace="fleet", state="${state}"}`)).toHaveLength(FLEET_SIZE);
  });

async function descriptionOf(alertname: string) {
  const { alerts } = await prometheus.get("alerts");
  return alerts.find(({ labels }: KubeObject) => labels.alertname === alertname).annotations.description;
}

it("fires nothing for warm-up, a rollout, idle at min, pinned, content at max or scaled to zero", async () => {
  for (const wave of wavesOf(QUIET)) await Promise.all(wave.map(settle));
  await fleetIs("Healthy");
  await consistently(async () => expect(await prometheus.everFired()).toEqual([]), LONG_ENOUGH_MS);
});

it("fires exactly one alert, and writes no Event, for a metrics outage over 50 HPAs", async () => {
  await cluster.metrics.setOutage("resource", true);
  await fleetIs("Failing");
  await eventually(async () => expect(await prometheus.firing()).toEqual(["HpaMetricsAPIDown"]));
  await consistently(async () => expect(await prometheus.firing()).toEqual(["HpaMetricsAPIDown"]), LONG_ENOUGH_MS);
  expect(await descriptionOf("HpaMetricsAPIDown")).toMatch(/^metrics.k8s.io is down, and 5\d HPAs use it/);

  await cluster.metrics.setOutage("resource", false);
  await fleetIs("Healthy");
  await eventually(async () => expect(await prometheus.firing()).toEqual([]));
  expect(await prometheus.everFired()).toEqual(["HpaMetricsAPIDown"]);
  for (const { name } of QUIET) expect(await eventsOfOperator(cluster, name)).toEqual([]);
});

it("fires for a capped, a flapping and a blind HPA, and names the reason", async (context) => {
  const flapping = new Site(cluster, context, "flapping");
  async function flap() {
    await flapping.play();
    await flapping.isHealthyAt(2);
    for (const replicas of [3, 2, 3, 2, 3]) await flapping.scaleTo(replicas);
  }
  await Promise.all([flap(), ...core("capped", "no-requests").map(settle)]);

  const expected = ["HpaCapacityShort capped", "HpaCapped capped", "HpaFailing no-requests", "HpaFlapping flapping"];
  await eventually(async () => expect(await prometheus.firing()).toEqual(expected));
  expect(await prometheus.everFired()).toEqual([...expected, "HpaMetricsAPIDown"]);
  expect(await descriptionOf("HpaFailing")).toContain("MissingRequest");
  expect(await descriptionOf("HpaCapacityShort")).toContain("CappedAtMax");
});

it("gives an HPA's alerts its team, with the rules of the kustomize component", async () => {
  await cluster.kubectl(["label", "hpa/web", "-n=capped", "team=checkout"]);
  await eventually(async () => {
    const routed = await prometheus.query('ALERTS{alertstate="firing", team="checkout"}');
    expect(routed.map(({ metric }) => `${metric.alertname} ${metric.namespace}`).toSorted()).toEqual([
      "HpaCapacityShort capped",
      "HpaCapped capped",
    ]);
  });
});

it("never fires the pending alert of an HPA that is deleted", async () => {
  // Shortened, this is 48 s: time enough to delete the HPA, and well within the three minutes that a gap is held.
  const rules = monitoringObject("prometheus-rule").spec;
  const pending = ["HpaDegraded", "HpaFailing"];
  for (const rule of rules.groups[0].rules) if (pending.includes(rule.alert)) rule.for = "2h";
  await prometheus.reload(rules, [operator.url]);
  const stage = new Stage(cluster, { ...core("no-requests")[0]!, name: "deleted" });
  const alerts = async () =>
    (await prometheus.query('ALERTS{namespace="deleted"}'))
      .map(({ metric }) => `${metric.alertname} ${metric.alertstate}`)
      .toSorted();
  await stage.play();
  await eventually(async () => expect(await alerts()).toEqual(pending.map((name) => `${name} pending`)));
  await stage.delete("HorizontalPodAutoscaler", "web");
  await eventually(async () => expect(await alerts()).toEqual([]));
  expect((await prometheus.everFired()).filter((alert) => alert.endsWith(" deleted"))).toEqual([]);
});

it("has fired none of the review's alerts without a review, and fires them with one", async () => {
  expect((await prometheus.everFired()).filter((alert) => /AtRisk|ChangeHurt|ReviewStale/.test(alert))).toEqual([]);
  const status = {
    reviewedAt: new Date().toISOString(),
    target: { kind: "Deployment", name: "web" },
    summary: { advice: "maxReplicas 5 → 10" },
    atRisk: true,
    usage: { requestedCores: 0.5, usedCores: 0.4 },
    pastChanges: [{ verdict: "Hurt" }],
    options: [{ goal: "revert", saving: { cores: -0.2 } }],
  };
  const metadata = { namespace: "capped", name: "web" };
  await cluster.api.create({ apiVersion: "hpahealth.dev/v1alpha1", kind: "HpaReview", metadata, status });
  await eventually(async () =>
    expect(await prometheus.firing()).toEqual(expect.arrayContaining(["HpaAtRisk capped", "HpaChangeHurt capped"])),
  );
});

const dashboards: KubeObject[] = Object.values<string>(monitoringObject("dashboard").data).map((text) =>
  JSON.parse(text),
);
const ONE_HPA = { cluster: "", namespace: "capped", hpa: "web", label: "label_team" };

function withVariables({ templating }: KubeObject, expression: string, chosen: Record<string, string> = {}) {
  for (const { name, allValue } of templating.list) {
    expression = expression.replaceAll(`$${name}`, chosen[name] ?? allValue ?? ONE_HPA[name as keyof typeof ONE_HPA]);
  }
  return expression.replaceAll("$__rate_interval", "1m");
}

it.for<KubeObject>(
  dashboards.flatMap((dashboard) => dashboard.panels.map((panel: object) => ({ ...panel, dashboard }))),
)("has data for the dashboard panel $title", async ({ targets, dashboard }) => {
  for (const { expr } of targets) expect(await prometheus.query(withVariables(dashboard, expr))).not.toEqual([]);
});

it("filters the fleet by a copied label, whose rows lead to the view of one HPA", async () => {
  const [fleet, one] = dashboards as [KubeObject, KubeObject];
  await cluster.kubectl(["label", "hpa/web", "-n=capped", "team=checkout"]);
  const { targets, fieldConfig } = fleet.panels.find(({ type }: KubeObject) => type === "table");
  await eventually(async () =>
    expect(await prometheus.query(withVariables(fleet, targets[0].expr, { value: "checkout" }))).toMatchObject([
      { metric: { namespace: "capped" } },
    ]),
  );
  const byTeam = fleet.panels.find(({ title }: KubeObject) => title === "Cores, by team").targets[0].expr;
  expect(await prometheus.query(withVariables(fleet, byTeam))).toMatchObject([
    { metric: { label_team: "checkout" }, value: [expect.anything(), "0.5"] },
  ]);
  const [{ url }] = fieldConfig.overrides[0].properties[0].value;
  expect([url.split("?")[0], ...url.match(/(?<=var-)\w+/g)]).toEqual([
    `/d/${one.uid}`,
    ...one.templating.list.slice(1).map(({ name }: KubeObject) => name),
  ]);
});

it.for(dashboards)("offers values for the variables of $title", async (dashboard) => {
  const values: Record<string, string[]> = {};
  for (const { name, query } of dashboard.templating.list.filter(({ type }: KubeObject) => type === "query")) {
    const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(withVariables(dashboard, query))!;
    values[name] = await prometheus.get(`label/${label}/values`, { "match[]": series! });
  }
  expect(values).toMatchObject({
    cluster: [],
    namespace: expect.arrayContaining(["fleet", "capped"]),
    hpa: expect.arrayContaining(["web"]),
  });
});

it("exports only metrics that the manual lists", async () => {
  const manual = readFileSync(join(ROOT, "docs/metrics-and-alerts.md"), "utf8");
  const exported = (await operator.scrape()).text.match(/(?<=^# TYPE )hpa_health_\w+/gm)!;
  expect(exported.filter((name) => !new RegExp(`\`${name}\\b`).test(manual))).toEqual([]);
});

it("fires when the operator is gone", async () => {
  await operator.stop();
  await eventually(async () => expect(await prometheus.firing()).toContain("HpaHealthOperatorDown"));
});
