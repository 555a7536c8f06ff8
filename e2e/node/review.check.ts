// The whole way of the nightly review: from the chart's CronJob to an alert, a fix, and the review that judges that fix.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { afterAll, beforeAll, expect, it } from "vitest";
import { chartYaml, ofKind, renderChart } from "../../test/deploy/render.ts";
import { manifestsOf } from "../../test/tuning/example.ts";
import { pastOf, STEP_MS } from "../../test/tuning/fleet.ts";
import { dailyLoad, DAY } from "../../test/tuning/loads.ts";
import { END, listen, passOn, startWithFleet, writePast } from "../../test/tuning/prometheus.ts";
import { startPrometheus } from "../alerts/prometheus.ts";
import type { KubeObject } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { inNamespace, namespace } from "../harness/manifests.ts";
import { BUNDLE } from "../harness/operator.ts";
import { AS_GENERATED } from "../tuning/fleet.ts";
import { startConfinedCluster } from "./cluster.ts";
import { API_ADDRESS } from "./node.ts";
import { kubectl, type RealCluster } from "./real-cluster.ts";
import { autoscaled, IDLE, shell } from "./scenarios/workloads.ts";

const [DAYS_BEFORE, DAYS_AFTER] = [7, 4];
const CHANGED_AT = END - DAYS_AFTER * DAY;
const TOKEN = "Bearer of-the-test";
const PATIENCE = { timeoutMs: 300_000, intervalMs: 1000 };

const WEB = shell("app", [IDLE], { resources: { requests: { cpu: "100m", memory: "16Mi" } } });
const [DEPLOYMENT, CAPPED] = autoscaled([WEB], { min: 2, max: 9, metadata: { labels: { team: "shop" } } }).map((one) =>
  inNamespace("default", one),
) as [KubeObject, KubeObject];
const daily = dailyLoad(DAYS_BEFORE + DAYS_AFTER, 1, 0.1);

function pastWith(autoscaler: KubeObject, days: number) {
  const load = (ms: number) => 0.1 * daily(ms);
  return pastOf(
    { objects: [DEPLOYMENT, autoscaler], earlier: CAPPED, load, memoryMib: 12 },
    { days, earlierDays: DAYS_BEFORE },
  );
}

let cluster: RealCluster;
beforeAll(async () => void (cluster = await startConfinedCluster({ spares: 0 })));
afterAll(() => cluster?.stop());

function saved(name: string, text: string) {
  writeFileSync(join(cluster.sandbox.dir, name), text);
  return join(cluster.sandbox.dir, name);
}

const own = (...args: string[]) => kubectl(cluster, "--namespace=hpa-health", ...args);

async function install(store: string) {
  const prometheus = await listen((request, response) => {
    if (request.headers.authorization === TOKEN) void passOn(store, request, response);
    else response.writeHead(401).end();
  }, API_ADDRESS);
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await cluster.api.create({ ...namespace("hpa-health"), metadata: { name: "hpa-health", labels } });
  await own("create", "secret", "generic", "prometheus", `--from-literal=headers=Authorization: ${TOKEN}`);
  const review = {
    enabled: true,
    schedule: "* * * * *",
    prometheus,
    headersSecret: "prometheus",
    extraArgs: AS_GENERATED,
  };
  const values = { review, copyLabels: ["team"] };
  await own("apply", "-f", saved("chart.yaml", chartYaml(values)));
  await own("rollout", "status", "deployment/hpa-health", "--timeout=3m");
  const [{ spec: rules }] = ofKind(renderChart({ ...values, prometheusRule: { enabled: true } }), "PrometheusRule");
  return startPrometheus(cluster.sandbox, await cluster.operatorUrl(), { rules });
}

/** Waits for a review that passes, and shows the Jobs' logs if none comes. */
function reviewed(check: (status: KubeObject) => void) {
  const attempt = async () => check(JSON.parse(await kubectl(cluster, "get", "hpareview/web", "-o=json")).status);
  return eventually(attempt, PATIENCE).catch(async (cause) => {
    const logs = await own("logs", "--selector=app.kubernetes.io/name=hpa-health-review", "--tail=30");
    throw new Error(`${cause}\n${await own("get", "jobs,pods")}\n${logs}`);
  });
}

it("finds a risk, alerts its team, puts the fix into the files, and then finds that it helped", async () => {
  const store = await startWithFleet(cluster.sandbox, [pastWith(CAPPED, DAYS_BEFORE)], {
    stepMs: STEP_MS,
    end: CHANGED_AT,
  });
  const manifests = saved("web.yaml", manifestsOf(DEPLOYMENT, CAPPED));
  await kubectl(cluster, "apply", "-f", manifests);
  const prometheus = await install(store);

  await reviewed((status) => expect(status).toMatchObject({ atRisk: true, recommended: "safer" }));
  expect(await kubectl(cluster, "get", "hpareview")).toMatch(/^web +true .* maxReplicas 9 → \d+ /m);
  await eventually(async () =>
    expect(await prometheus.query('ALERTS{alertname="HpaAtRisk", alertstate="firing"}')).toMatchObject([
      { metric: { namespace: "default", horizontalpodautoscaler: "web", team: "shop", severity: "warning" } },
    ]),
  );

  const input = await kubectl(cluster, "get", "hpareview", "-o=json");
  const fix = [BUNDLE, "fix", "--from=-", "--write", `-f=${manifests}`];
  const { code, stderr } = await cluster.sandbox.run(process.execPath, fix, { input });
  assert.equal(code, 0, stderr);
  const raised = parseAllDocuments(readFileSync(manifests, "utf8")).at(-1)!.toJS();
  expect(raised.spec.maxReplicas).toBeGreaterThan(9);
  await kubectl(cluster, "apply", "-f", manifests);
  await writePast(store, pastWith(raised, DAYS_BEFORE + DAYS_AFTER), { stepMs: STEP_MS, end: END }, CHANGED_AT);

  const change = { changes: [`maxReplicas 9 → ${raised.spec.maxReplicas}`], verdict: "Helped" };
  await reviewed((status) => expect(status).toMatchObject({ atRisk: false, pastChanges: [change] }));
  await eventually(async () => expect(await prometheus.firing()).toEqual([]));
  expect(await prometheus.everFired()).toEqual(["HpaAtRisk default"]);
});
