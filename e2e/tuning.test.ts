// `replay` and `tune` end to end: the real controller, scraped into a real Prometheus.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseMilli } from "../src/common/quantity.ts";
import { listen, startScraping } from "../test/tuning/prometheus.ts";
import { ApiError, type KubeObject, pathOf } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { KUBERNETES_MINOR } from "./harness/control-plane.ts";
import { isReady } from "./harness/kubelet.ts";
import { shared } from "./harness/load.ts";
import { Recorder } from "./harness/recorder.ts";
import { type Stage, stage } from "./scenarios/stage.ts";
import { adviceFor, applyPatch, FLAGS, json, pastFlag } from "./tuning/commands.ts";
import { deploymentSeries, hpaSeries } from "./tuning/exporter.ts";
import { watchFor } from "./tuning/watch.ts";
import { runWorker, stageWorker, workersPast } from "./tuning/worker.ts";
import * as build from "./harness/manifests.ts";

const PERIOD_MS = 60_000;
/** The first wave lets what came before a patch leave its window. */
const SETTLING_MS = PERIOD_MS + 3000;
const MEASURED_MS = 2 * PERIOD_MS;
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

/** Six pods on target, until the last waves put them on the very edge of the tolerance. */
const EDGE = { metrics: [build.cpu(50)], cores: () => (isOnEdge ? 6 * 0.277 : 6 * 0.25) };
let isOnEdge = false;

/** Four pods of four cores, where the load peaks at three in all. */
const OVERSIZED = { metrics: [build.cpu(50)], min: 4, max: 6, request: "4", replicas: 4 };
/** How many of the patches of `rightsized` each gets. */
const SIZES = { oversized: 0, "half-resized": 1, resized: 2 };
/** One worker's swings depend on where the syncs happen to fall, so several are averaged. */
const SEEDS = [1, 2, 3, 4];
const MAX_WAIT_SECONDS = 20;

let cluster: Cluster;
let prometheus: string;
let advice: Record<"settings" | "size" | "worker", any>;
let lastWaves: string[];
let sizes: Awaited<ReturnType<typeof watchSize>>[];
const workers: Record<"before" | "after", Awaited<ReturnType<typeof runWorker>>[]> = { before: [], after: [] };

const start = (name: string, { request = "500m", replicas = 6, cores = now, ...options }) =>
  stage(cluster, {
    name,
    objects: [
      build.deployment({
        replicas,
        containers: [build.container("web", { cpu: request })],
        pods: { readyAfterSeconds: 4 },
      }),
      build.hpa({ max: 20, ...options }),
    ],
    load: shared(() => 1000 * cores()),
    metrics: { total: now, share: (pods, pod) => (isReady(pod!) ? now() / pods.filter(isReady).length : 0) },
    prepare: (s) => s.podsReady(replicas),
    story: (s) => s.hpaShows("ScalingActive=True"),
    expected: { state: "Healthy" },
  });

const replayOf = (name: string, ...period: string[]) =>
  json(cluster, "replay", "web", "-n", name, `--prometheus=${prometheus}`, "--rate=total", ...period);
const optionOf = ({ options, message }: any, goal: string) =>
  options.find((option: any) => option.goal === goal) ?? expect.fail(`no ${goal} option: ${message}`);
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function startRecording(deployments: Recorder) {
  const hpas = new Recorder(cluster.api, "HorizontalPodAutoscaler");
  const names = [...Object.keys(HPAS), "patched", "edge"];
  const latest = (recorder: Recorder) => names.flatMap((name) => recorder.versions(name).at(-1) ?? []);
  const exposition = () =>
    `${[...latest(hpas).flatMap(hpaSeries), ...latest(deployments).flatMap(deploymentSeries)].join("\n")}\n`;
  return startScraping(cluster.sandbox, exposition, 1);
}

/** The mean of the requested cores in the last waves, and for how long in all the Ready pods had too few. */
async function watchSize(namespace: string) {
  const coresOf = (pods: KubeObject[]) =>
    pods.reduce((sum, { spec }) => sum + Number(parseMilli(spec.containers[0].resources.requests.cpu)) / 1000, 0);
  let [coreMs, overloadedMs] = [0, 0];
  await watchFor(SETTLING_MS + MEASURED_MS, (elapsedMs, sinceMs) => {
    const pods = cluster.kubelet.pods(namespace).filter(({ metadata }) => !metadata.deletionTimestamp);
    if (elapsedMs > SETTLING_MS) coreMs += coresOf(pods) * Math.min(sinceMs, elapsedMs - SETTLING_MS);
    if (now() > coresOf(pods.filter(isReady))) overloadedMs += sinceMs;
  });
  return { cores: coreMs / MEASURED_MS, overloadedMs };
}

async function resize([namespace, count]: [string, number]) {
  const watching = watchSize(namespace);
  const { patches } = optionOf(advice.size, "rightsized");
  for (const patch of patches.slice(0, count)) await applyPatch(cluster, namespace, patch);
  return watching;
}

async function awaitLastWaves() {
  await sleep(SETTLING_MS);
  isOnEdge = true;
  const since = new Date().toISOString();
  await sleep(MEASURED_MS);
  return [`--since=${since}`, `--until=${new Date().toISOString()}`];
}

beforeAll(async () => {
  const periods = { sync: 3, downscaleStabilization: 12 };
  // The limits below are on the model's own error. Ragged samples add one that differs from run to run.
  cluster = await startCluster({ install: false, users: ["viewer"], periods, sampling: "instant" });
  const deployments = new Recorder(cluster.api, "Deployment");
  const [wavesPast, queuesPast] = [pastFlag(cluster, wave, 5000), workersPast(cluster)];
  const stageWorkers = (side: string) => Promise.all(SEEDS.map((seed) => stageWorker(cluster, `${side}-${seed}`)));
  const [before, after, url] = await Promise.all([
    stageWorkers("before"),
    stageWorkers("after"),
    startRecording(deployments),
    ...Object.entries({ ...HPAS, patched: HPAS.plain, edge: EDGE }).map(([name, options]) => start(name, options)),
    ...Object.keys(SIZES).map((name) => start(name, OVERSIZED)),
  ]);
  prometheus = url;

  const [settings, size, worker] = await Promise.all([
    adviceFor(cluster, "web", "-n=patched", wavesPast),
    // A smaller request needs about a week. These pods can use all their cores, which that week does not show.
    adviceFor(cluster, "web", "-n=resized", pastFlag(cluster, wave, 5000, 6.6), "--ceiling=100"),
    adviceFor(cluster, "web", "-n=after-1", `--max-wait=${MAX_WAIT_SECONDS}s`, ...queuesPast),
  ]);
  advice = { settings, size, worker };
  await applyPatch(cluster, "patched", optionOf(settings, "cheaper").patches[0]);
  await Promise.all(
    after.map(({ namespace }) => applyPatch(cluster, namespace, optionOf(worker, "cheaper").patches[0])),
  );

  // The length of the runs is the test's input, so they all run at once.
  const runAll = (stages: Stage[]) => Promise.all(stages.map((one, at) => runWorker(one, deployments, SEEDS[at]!)));
  [lastWaves, sizes, workers.before, workers.after] = await Promise.all([
    awaitLastWaves(),
    Promise.all(Object.entries(SIZES).map(resize)),
    runAll(before),
    runAll(after),
  ]);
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

test("a replay knows that before 1.33 the controller scales at exactly 110% of its target", async () => {
  const { runs } = await replayOf("edge");
  const counts = KUBERNETES_MINOR >= 33 ? [6] : [6, 7];
  expect(runs.map(({ changes }: any) => changes.map(({ replicas }: any) => replicas))).toEqual([counts, counts]);
});

test("the cheaper patch saves on the real controller what was promised, and is overloaded no longer", async () => {
  const [today, patched] = (await Promise.all(["plain", "patched"].map((name) => replayOf(name, ...lastWaves)))).map(
    ({ runs: [recorded] }) => recorded.score,
  );
  const { score, changes } = optionOf(advice.settings, "cheaper");
  const [promised, real] = [
    score.replicaHours / advice.settings.current.replicaHours,
    patched.replicaHours / today.replicaHours,
  ];
  console.log(changes, { promised, real });
  expect(promised).toBeLessThan(0.9);
  expect(Math.abs(real - promised)).toBeLessThan(0.08);
  expect(patched.hoursAboveCeiling).toBeLessThanOrEqual(today.hoursAboveCeiling);
});

describe("rightsized", () => {
  test("its patches, in their order, give the promised core-hours within 10%, and never too few cores", () => {
    const { score, changes, patches } = optionOf(advice.size, "rightsized");
    const [today, , resized] = sizes;
    const promised = score.coreHours / advice.size.usage.hours;
    console.log(changes, { promised, sizes });
    expect(patches.map(({ kind }: any) => kind)).toEqual(["HorizontalPodAutoscaler", "Deployment"]);
    expect(promised).toBeLessThan(0.5 * today!.cores);
    expect(Math.abs(promised / resized!.cores - 1)).toBeLessThanOrEqual(0.1);
    expect(resized!.overloadedMs).toBe(0);
  });

  test("its first patch alone costs no more, and leaves enough cores", () => {
    const [today, halfResized] = sizes;
    expect(halfResized!.cores).toBeLessThanOrEqual(today!.cores);
    expect(halfResized!.overloadedMs).toBe(0);
  });
});

describe("a worker on a queue of single messages", () => {
  const meansOf = (scores: any[]) => ({
    replicaHours: mean(scores.map(({ replicaHours }) => replicaHours)),
    waitP95Seconds: mean(scores.map(({ waitP95Seconds }) => waitP95Seconds)),
  });
  const realOf = (side: keyof typeof workers) => meansOf(workers[side].map(({ real }) => real));

  test.for(["before", "after"] as const)(
    "%s the advised patch, a replay is within 10% of the replica-hours, and 25% or one sync of the wait",
    async (side) => {
      const all = await Promise.all(workers[side].map(({ replay }) => replay()));
      const [real, replayed] = [realOf(side), meansOf(all)];
      console.log(side, { real, replayed });
      expect(Math.abs(replayed.replicaHours / real.replicaHours - 1)).toBeLessThanOrEqual(0.1);
      expect(Math.abs(replayed.waitP95Seconds - real.waitP95Seconds)).toBeLessThanOrEqual(
        Math.max(0.25 * real.waitP95Seconds, cluster.periods.sync),
      );
    },
  );

  test("the patch more than halves the replica-hours, and keeps the wait that was asked for", () => {
    const { changes, score } = optionOf(advice.worker, "cheaper");
    const real = realOf("after").replicaHours / realOf("before").replicaHours;
    console.log(changes, { promised: score.replicaHours / advice.worker.current.replicaHours, real });
    expect(real).toBeLessThan(0.5);
    expect(realOf("after").waitP95Seconds).toBeLessThanOrEqual(MAX_WAIT_SECONDS);
  });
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
      answer.then(
        (body) => response.end(JSON.stringify(body)),
        // The diagnosis asks for kinds that are not installed.
        (error) => response.writeHead(error instanceof ApiError ? error.code : 502).end(),
      );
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
