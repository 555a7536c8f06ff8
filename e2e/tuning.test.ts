// `replay` and `tune` end to end: the real controller, scraped into a real Prometheus.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { csvOf, DAY } from "../test/tuning/loads.ts";
import { listen, startScraping } from "../test/tuning/prometheus.ts";
import { pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { isReady } from "./harness/kubelet.ts";
import { shared } from "./harness/load.ts";
import { Recorder } from "./harness/recorder.ts";
import { stage } from "./scenarios/stage.ts";
import { deploymentSeries, hpaSeries } from "./tuning/exporter.ts";
import * as build from "./harness/manifests.ts";

const PERIOD_MS = 60_000;
const FLAGS = ["--sample-window=0s", "-o=json"];
/** In cores. Its peak is clear of the tolerance of 7 pods at 80%, within which the count would depend on the way there. */
const wave = (ms: number) => 2.25 + 0.93 * Math.sin((2 * Math.PI * ms) / PERIOD_MS);
const now = () => wave(Date.now());

const slowly = { policies: [{ type: "Pods", value: 1, periodSeconds: 6 }], stabilizationWindowSeconds: 6 };
const HPAS = {
  plain: { metrics: [build.cpu(50)] },
  paced: { metrics: [build.cpu(70)], behavior: { scaleUp: slowly, scaleDown: slowly } },
  capped: { metrics: [build.cpu(60)], max: 8 },
  pods: { metrics: [build.podsMetric("share", build.averageValue("300m"))] },
  both: { metrics: [build.cpu(80), build.externalMetric("total", build.averageValue("350m"))] },
};

let cluster: Cluster;
let prometheus: string;
let advice: any;
let lastWaves: string[];

const start = (name: string, options: object) =>
  stage(cluster, {
    name,
    objects: [
      build.deployment({
        replicas: 6,
        containers: [build.container("web", { cpu: "500m" })],
        pods: { readyAfterSeconds: 4 },
      }),
      build.hpa({ max: 20, ...options }),
    ],
    load: shared(() => 1000 * now()),
    metrics: { total: now, share: (pods, pod) => (isReady(pod!) ? now() / pods.filter(isReady).length : 0) },
    prepare: (s) => s.podsReady(6),
    expected: { state: "Healthy" },
  });

async function json(...args: string[]) {
  const { stdout, stderr } = await cluster.hpaHealth([...args, ...FLAGS]);
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}
const replayOf = (name: string, ...period: string[]) =>
  json("replay", "web", "-n", name, `--prometheus=${prometheus}`, "--rate=total", ...period);

beforeAll(async () => {
  cluster = await startCluster({ install: false, users: ["viewer"], periods: { sync: 3, downscaleStabilization: 12 } });
  const [hpas, deployments] = [
    new Recorder(cluster.api, "HorizontalPodAutoscaler"),
    new Recorder(cluster.api, "Deployment"),
  ];
  const names = [...Object.keys(HPAS), "patched"];
  const latest = (recorder: Recorder) => names.flatMap((name) => recorder.versions(name).at(-1) ?? []);
  const exposition = () =>
    `${[...latest(hpas).flatMap(hpaSeries), ...latest(deployments).flatMap(deploymentSeries)].join("\n")}\n`;
  const scraping = startScraping(cluster.sandbox, exposition, 1);
  await Promise.all([
    ...Object.entries(HPAS).map(([name, options]) => start(name, options)),
    start("patched", HPAS.plain),
  ]);
  prometheus = await scraping;

  const csv = join(cluster.sandbox.dir, "cores.csv");
  writeFileSync(csv, csvOf(wave, 4.25 * DAY, 5000));
  [advice] = (await json("tune", "web", "-n=patched", `--load=${csv}`)).items;
  const { kind, name, type, body } = advice.options[0].patch;
  await cluster.kubectl(["patch", "-n=patched", kind, name, `--type=${type}`, `-p=${body}`]);
  // The length of the runs is the test's input. The first wave lets what came before the patch leave its window.
  await sleep(PERIOD_MS + 3000);
  const since = new Date().toISOString();
  await sleep(2 * PERIOD_MS);
  lastWaves = [`--since=${since}`, `--until=${new Date().toISOString()}`];
}, 600_000);
afterAll(() => cluster?.stop());

test("a replay is within 3% of the real replicas in the median, 8% at worst, and 4% of the replica-hours", async () => {
  const replays = await Promise.all(Object.keys(HPAS).map((name) => replayOf(name)));
  const errors = replays.map(({ fit }) => fit.meanError).sort((a, b) => a - b);
  const costs = replays.map(({ runs: [recorded, current] }) =>
    Math.abs(current.score.replicaHours / recorded.score.replicaHours - 1),
  );
  console.log(
    "errors",
    replays.map(({ fit }) => fit.meanError),
    "replica-hours",
    costs,
  );

  expect(errors[errors.length >> 1]).toBeLessThanOrEqual(0.03);
  expect(errors.at(-1)).toBeLessThanOrEqual(0.08);
  expect(Math.max(...costs)).toBeLessThanOrEqual(0.04);
  expect(replays[0].runs[0].score.reversals).toBeGreaterThanOrEqual(2);
  expect(replays[0].notes.join()).toContain("as measured from the pods");
});

test("the cheaper patch saves on the real controller what was promised, and runs no hotter", async () => {
  const [today, patched] = (await Promise.all(["plain", "patched"].map((name) => replayOf(name, ...lastWaves)))).map(
    ({ runs: [recorded] }) => recorded.score,
  );
  const [{ goal, score, changes }] = advice.options;
  const [promised, real] = [
    score.replicaHours / advice.current.replicaHours,
    patched.replicaHours / today.replicaHours,
  ];
  console.log(changes, { promised, real });
  expect([goal, promised < 0.9]).toEqual(["cheaper", true]);
  expect(Math.abs(real - promised)).toBeLessThan(0.08);
  expect(patched.hoursAboveCeiling).toBeLessThanOrEqual(today.hoursAboveCeiling);
});

describe("through the API server", () => {
  const failure = async (kubeconfig: string, ...args: string[]) =>
    (await cluster.hpaHealth(["replay", "web", "-n=plain", ...args], { kubeconfig })).stderr;

  test("says when there is no Prometheus, or no right to reach it", async () => {
    expect(await failure(cluster.kubeconfig)).toMatch(/^hpa-health: no Prometheus found.*--load\n$/);
    await cluster.kubectl(["create", "rolebinding", "view", "-n=plain", "--clusterrole=view", "--user=viewer"]);
    const viewer = cluster.writeKubeconfig({ token: cluster.tokens.viewer });
    expect(await failure(viewer, "--prometheus=plain/prometheus:9090")).toMatch(
      /^hpa-health: .*ask for get on services\/proxy.*\n$/,
    );
  });

  test("sends the kubeconfig's token to no URL", async () => {
    const seen: unknown[] = [];
    const other = await listen(({ headers }, response) =>
      response.writeHead(401).end(String(seen.push(headers.authorization))),
    );
    await failure(cluster.kubeconfig, `--prometheus=${other}`);
    expect(seen).toEqual([undefined]);
  });

  test("finds a well-known Service, and names it", async () => {
    const metadata = {
      namespace: "default",
      name: "stack-prometheus",
      labels: { app: "kube-prometheus-stack-prometheus" },
    };
    await cluster.api.apply({
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: {
        ports: [
          { name: "reloader", port: 8080 },
          { name: "http-web", port: 9090 },
        ],
      },
    });
    await cluster.api.send("POST", "/api/v1/namespaces/default/endpoints", { metadata });
    // The real server understands the path. It proxies to no loopback address, so a front does that last step.
    expect(await failure(cluster.kubeconfig)).toContain("no endpoints available");
    const proxied = `${pathOf("Service", "default", "stack-prometheus")}%3A9090/proxy`;
    const server = await listen(({ url = "" }, response) => {
      const answer = url.startsWith(proxied)
        ? fetch(prometheus + url.slice(proxied.length)).then((reply) => reply.json())
        : cluster.api.get(url);
      void answer.then((body) => response.end(JSON.stringify(body)));
    });
    const kubeconfig = join(cluster.sandbox.dir, "front.json");
    const context = { name: "front", context: { cluster: "front" } };
    writeFileSync(
      kubeconfig,
      JSON.stringify({
        clusters: [{ name: "front", cluster: { server } }],
        contexts: [context],
        "current-context": "front",
      }),
    );
    const { stdout, stderr } = await cluster.hpaHealth(["replay", "web", "-n=plain", ...FLAGS], { kubeconfig });
    expect(stdout, stderr).toContain("Prometheus at Service default/stack-prometheus:9090");
  });
});
