// tune's advice on the real controller, for pods with a habit. Each has a twin with the change that the habit makes harmful.
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseMilli } from "../src/common/quantity.ts";
import { DAY, MINUTE } from "../test/tuning/loads.ts";
import { podSeries } from "../test/tuning/past.ts";
import { END, startWithFleet } from "../test/tuning/prometheus.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { eventually } from "./harness/eventually.ts";
import { isReady, secondsReady } from "./harness/kubelet.ts";
import { type Load, shared, shareOf, withStartupSpike } from "./harness/load.ts";
import { container, cpu, deployment, hpa } from "./harness/manifests.ts";
import { Recorder } from "./harness/recorder.ts";
import { type Stage, stage } from "./scenarios/stage.ts";
import { adviceFor, applyPatch, pastFlag } from "./tuning/commands.ts";

const PATIENTLY = { timeoutMs: 180_000, intervalMs: 500 };

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster({
    install: false,
    sampling: "instant",
    periods: { sync: 3, downscaleStabilization: 12 },
  });
});
afterAll(() => cluster?.stop());

const twins = (name: string, replicas: number, settings: object, load: Load) =>
  Promise.all(
    ["advised", "harmed"].map((twin) =>
      stage(cluster, {
        name: `${name}-${twin}`,
        objects: [
          deployment({ replicas, containers: [container("web", { cpu: "2" })], pods: { readyAfterSeconds: 4 } }),
          hpa(settings),
        ],
        load,
        prepare: (s) => s.podsReady(replicas),
        story: (s) => s.hpaShows("ScalingActive=True"),
        expected: { state: "Healthy" },
      }),
    ),
  ) as Promise<[Stage, Stage]>;

async function takeAdvice(s: Stage, ...flags: string[]) {
  const { options, recommended, message } = await adviceFor(cluster, "web", `-n=${s.namespace}`, ...flags);
  const option = options.find(({ goal }: any) => goal === recommended);
  expect(option, message).toBeDefined();
  for (const patch of option.patches) await applyPatch(cluster, s.namespace, patch);
  return option;
}

const readyPods = (s: Stage) => s.pods().filter(isReady).length;

test.concurrent("pods that cannot pass one of their two cores still follow three times the demand", async () => {
  let demand = 4600;
  const oneThread: Load = (pod, pods) => ({ web: { cpu: Math.min(1000, shareOf(demand, pod, pods)) } });
  const [advised, harmed] = await twins("one-core", 7, { max: 30, metrics: [cpu(35)] }, oneThread);

  const { changes } = await takeAdvice(
    advised,
    pastFlag(cluster, () => 4.6, MINUTE),
    "--sync-period=60s",
  );
  expect(changes).toEqual([expect.stringMatching(/^cpu target 35% → (3[6-9]|40)%$/)]);
  await harmed.edit(hpa({ max: 30, metrics: [cpu(76)] }));
  await eventually(() => expect(readyPods(harmed)).toBe(2), PATIENTLY);
  expect(readyPods(advised)).toBeGreaterThanOrEqual(5);

  demand *= 3;
  await eventually(() => expect(1000 * readyPods(advised)).toBeGreaterThanOrEqual(demand), PATIENTLY);
  expect(readyPods(harmed)).toBe(2);
});

/** A week on three idle pods, of which one was replaced and then burned 900m for two minutes. */
function burningPast(namespace: string) {
  const stepMs = 30_000;
  const length = (7 * DAY) / stepMs;
  const podFrom = podSeries({ end: END, stepMs }, length, namespace);
  const others = [
    ...podFrom("web-7d9f8c6b5-x2k4p", -99, () => 0.1),
    ...podFrom("web-7d9f8c6b5-x2k4q", length - 1000, (age) => (age >= 2 && age < 6 ? 0.9 : 0.1)),
  ];
  const replicas = new Float64Array(length).fill(3);
  const metrics = [{ name: "cpu", target: 70, average: 0.1, utilization: 5 }];
  return { name: "web", namespace, replicas, current: 3, ready: 3, min: 3, max: 30, metrics, others };
}

test.concurrent("pods that burn 900m after Ready get a request with which a rollout stays small", async () => {
  // Eight syncs, as two minutes are by default.
  const isBurning = (pod: any) =>
    pod.spec.containers[0].resources.requests.cpu !== "2" && isReady(pod) && secondsReady(pod) < 24;
  const load = withStartupSpike(shared(300), { cpu: 900 }, isBurning);
  const [advised, harmed] = await twins("burning", 3, { min: 3, max: 30 }, load);
  const prometheus = await startWithFleet(cluster.sandbox, [burningPast(advised.namespace)]);
  const deployments = new Recorder(cluster.api, "Deployment");
  const mostAsked = ({ namespace }: Stage) =>
    Math.max(...deployments.versions(namespace).map(({ spec }) => spec.replicas));

  const { changes, basis } = await takeAdvice(advised, `--prometheus=${prometheus}`);
  const { template } = (await advised.get("Deployment", "web")).spec;
  const request = Number(parseMilli(template.spec.containers[0].resources.requests.cpu));
  expect([request < 2000, 0.7 * request > 900], changes.join()).toEqual([true, true]);
  expect(basis).toContain("a new pod uses 0.9 cores");
  await harmed.edit(deployment({ containers: [container("web", { cpu: "400m" })], pods: { readyAfterSeconds: 4 } }));

  await eventually(() => expect(mostAsked(harmed)).toBe(30), PATIENTLY);
  const isWarm = (pod: any) => pod.spec.containers[0].resources.requests.cpu !== "2" && isReady(pod) && !isBurning(pod);
  await eventually(() => expect(advised.pods().every(isWarm)).toBe(true), PATIENTLY);
  expect(mostAsked(advised)).toBeOneOf([3, 4]);
});
