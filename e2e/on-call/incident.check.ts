// One incident, from the overload to the record of it, with the chart's rules in a real Prometheus and the manual's
// routes in a real Alertmanager. `make on-call` runs it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { parse } from "yaml";
import { ofKind, renderChart } from "../../test/deploy/render.ts";
import { listen } from "../../test/tuning/prometheus.ts";
import { type Prometheus, startPrometheus } from "../alerts/prometheus.ts";
import { eventsOfOperator } from "../faults/site.ts";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { type Cluster, startCluster } from "../harness/cluster.ts";
import { programPath, ROOT } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { shared } from "../harness/load.ts";
import { deployment, hpa } from "../harness/manifests.ts";
import { freePort } from "../harness/ports.ts";
import { stage } from "../scenarios/stage.ts";

const KEYS = ["team", "app.kubernetes.io/name"];
const FLAGS = KEYS.map((key) => `--copy-label=${key}`);

let cluster: Cluster;
let prometheus: Prometheus;
let alertmanager: string;
/** What each receiver was sent. */
const sent: KubeObject[] = [];

async function startAlertmanager() {
  const manual = readFileSync(join(ROOT, "docs/metrics-and-alerts.md"), "utf8");
  const config = parse(/```yaml\n(route:[^`]*)```/.exec(manual)![1]!);
  const url = await listen((request, response) => {
    void json(request).then(({ receiver, alerts }: any) =>
      response.end(String(sent.push(...alerts.map((alert: object) => ({ receiver, ...alert }))))),
    );
  });
  config.receivers = config.receivers.map(({ name }: KubeObject) => ({ name, webhook_configs: [{ url }] }));
  Object.assign(config.route, { group_wait: "0s", group_interval: "1s" });
  const file = join(cluster.sandbox.dir, "alertmanager.json");
  writeFileSync(file, JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    `--config.file=${file}`,
    `--storage.path=${file}.data`,
    `--web.listen-address=${address}`,
    "--cluster.listen-address=",
    "--log.level=error",
  ];
  cluster.sandbox.spawn(process.env.ALERTMANAGER!, flags, { stdio: ["ignore", "ignore", "inherit"] });
  await eventually(() => fetch(`http://${address}/-/ready`));
  return address;
}

beforeAll(async () => {
  cluster = await startCluster();
  const operator = await cluster.startOperator(FLAGS);
  alertmanager = await startAlertmanager();
  const values = { copyLabels: KEYS, prometheusRule: { enabled: true, runbookBaseUrl: "https://docs.example" } };
  const [{ spec }] = ofKind(renderChart(values), "PrometheusRule");
  prometheus = await startPrometheus(cluster.sandbox, operator.url, { rules: spec, alertmanager, cluster: "prod" });
});
afterAll(() => cluster?.stop());

const overload = (name: string, onHpa: object, onTarget: object) =>
  stage(cluster, {
    name,
    objects: [
      { ...deployment(), metadata: { name: "web", labels: onTarget } },
      hpa({ max: 3, metadata: { labels: onHpa } }),
    ],
    load: shared(420),
    expected: { state: "Degraded" },
  });
const pageOf = (namespace: string, status: string) =>
  eventually(() => {
    const page = sent.findLast(
      ({ labels }) => labels.namespace === namespace && labels.alertname === "HpaCapacityShort",
    );
    expect(page?.status).toBe(status);
    return page!;
  });
const labelsOf = async (namespace: string) =>
  (await cluster.api.get(pathOf("HpaHealth", namespace, "web"))).metadata.labels;

it("pages the right team with what to do, and leaves a record", async () => {
  const [shop, other] = await Promise.all([
    overload("shop", { team: "checkout" }, { team: "overruled", "app.kubernetes.io/name": "cart" }),
    overload("other", {}, { team: "search" }),
  ]);

  const page = await pageOf("shop", "firing");
  expect(page).toMatchObject({
    receiver: "checkout-pager",
    labels: { team: "checkout", app_kubernetes_io_name: "cart" },
  });
  expect(page.annotations.summary).toContain("shop/web in cluster prod");
  expect(page.annotations.description).toMatch(
    /CappedAtMax\. Ready 3, needed 6, max 3\. Raise maxReplicas.* https:\/\/docs.example\/reasons\/CappedAtMax.md/,
  );
  expect((await pageOf("other", "firing")).receiver).toBe("platform-pager");
  expect(await labelsOf("shop")).toEqual({ team: "checkout", "app.kubernetes.io/name": "cart" });

  await eventually(async () => {
    const alerts = (await (
      await fetch(`http://${alertmanager}/api/v2/alerts?filter=alertname=HpaCapped`)
    ).json()) as KubeObject[];
    expect(alerts.map(({ status }) => status.inhibitedBy.length)).toEqual([1, 1]);
  });
  expect(sent.filter(({ labels }) => labels.alertname === "HpaCapped")).toEqual([]);

  const activeSince = async () =>
    (await prometheus.get("alerts")).alerts
      .filter(({ labels }: KubeObject) => labels.namespace === "shop")
      .map(({ activeAt }: KubeObject) => activeAt);
  const before = await activeSince();
  await other.kubectl("label", "deployment/web", "team-");
  await eventually(async () =>
    expect(await prometheus.query('ALERTS{namespace="other", team="", alertstate="firing"}')).toHaveLength(2),
  );
  expect([await labelsOf("other"), await activeSince()]).toEqual([undefined, before]);

  const explain = /hpa-health (explain web -n shop)/.exec(page.annotations.description)![1]!.split(" ");
  const line = /kubectl .* -n shop patch .*/.exec((await cluster.hpaHealth(explain)).stdout)![0];
  const script = `kubectl() { "$KUBECTL" --kubeconfig="$CONFIG" --cache-dir="$CONFIG.cache" "$@"; }; ${line}`;
  await cluster.sandbox.run("sh", ["-c", script], {
    env: { KUBECTL: programPath("kubectl"), CONFIG: cluster.kubeconfig },
  });
  await shop.reaches({ state: "Healthy", replicas: { ready: 6 } });
  await pageOf("shop", "resolved");

  expect(shop.status()!.episodes).toMatchObject([
    { reason: "CappedAtMax", state: "Degraded", needed: 6, ready: expect.toBeOneOf([2, 3]) },
  ]);
  expect((await eventsOfOperator(cluster, "shop")).map(({ type, reason }) => `${type} ${reason}`)).toEqual([
    "Warning CappedAtMax",
    "Normal Resolved",
  ]);
  expect((await cluster.hpaHealth(explain)).stdout).toMatch(
    /\d\d:\d\d:\d\d +\d+s ago +CappedAtMax began[^]*CappedAtMax ended after/,
  );
});
