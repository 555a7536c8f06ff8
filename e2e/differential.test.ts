// The pure model against the real controller, on random mixes of pods.
// For more, or others: make e2e DIFFERENTIAL_CASES=500 DIFFERENTIAL_SEED=7
import assert from "node:assert/strict";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS, featuresOf } from "../src/autoscaling/controller.ts";
import type { Metric } from "../src/autoscaling/objects.ts";
import {
  combineProposals,
  proposeFromSamples,
  proposeFromUsage,
  proposeFromValue,
} from "../src/autoscaling/proposal.ts";
import { decide, EMPTY_MEMORY } from "../src/autoscaling/sync.ts";
import { toleranceOf } from "../src/autoscaling/tolerance.ts";
import { projectSample } from "../src/cluster/project/evidence.ts";
import { projectHpa } from "../src/cluster/project/hpa.ts";
import { projectPod } from "../src/cluster/project/pod.ts";
import { type KubeObject, pathOf, pathOfObject } from "./harness/api.ts";
import { type Cluster, startCluster } from "./harness/cluster.ts";
import { KUBERNETES_MINOR } from "./harness/control-plane.ts";
import { eventually } from "./harness/eventually.ts";
import * as build from "./harness/manifests.ts";
import { Recorder } from "./harness/recorder.ts";
import { crd, customObject, FULL_SCALE, ROLLOUT } from "./scenarios/custom-resources.ts";

const CASES = Number(process.env.DIFFERENTIAL_CASES ?? 60);
const SEED = Number(process.env.DIFFERENTIAL_SEED ?? 1);

// Long enough that no pod grows out of it while the test runs.
const CPU_INITIALIZATION_SECONDS = 3600;

const weighted = <const T>(...choices: [number, T][]) =>
  fc.oneof(...choices.map(([weight, choice]) => ({ weight, arbitrary: fc.constant(choice) })));

/** Seconds since the pod started, and since its Ready condition last changed. */
const LIVES = {
  established: { phase: "Running", ready: "True", started: 9000, changed: 8990 },
  young: { phase: "Running", ready: "True", started: 100, changed: 90 },
  readyAfterItsSample: { phase: "Running", ready: "True", started: 100, changed: -9000 },
  starting: { phase: "Running", ready: "False", started: 100, changed: 100 },
  neverReady: { phase: "Running", ready: "False", started: 9000, changed: 9000 },
  lostReadiness: { phase: "Running", ready: "False", started: 9000, changed: 100 },
  nodeSilent: { phase: "Running", ready: "Unknown", started: 100, changed: 50 },
  pending: { phase: "Pending", ready: "False", started: 100, changed: 100 },
  succeeded: { phase: "Succeeded", ready: "False", started: 9000, changed: 100 },
  failed: { phase: "Failed", ready: "False", started: 9000, changed: 100 },
};

const aPod = fc.record({
  life: fc.oneof({ weight: 2, arbitrary: fc.constant(LIVES.established) }, fc.constantFrom(...Object.values(LIVES))),
  terminating: weighted([12, false], [1, true]),
  sampled: weighted([6, true], [1, false]),
  request: weighted([30, 100], [6, 250], [2, 0], [1, undefined]),
  sidecar: weighted([4, undefined], [1, "container"], [1, "native"], [1, "init"]),
  podLevel: weighted([10, undefined], [1, { cpu: "400m" }], [1, { memory: "400Mi" }]),
  jitter: fc.integer({ min: 800, max: 1200 }).map((permille) => permille / 1000),
});

const aMetric = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(50, 70, 120).map(build.cpu) },
  {
    weight: 5,
    arbitrary: fc.constantFrom<object>(
      build.memory(70),
      build.resourceMetric("cpu", build.averageValue("70m")),
      build.resourceMetric("memory", build.averageValue("70Mi")),
      build.containerCpu("web", 70),
      build.containerCpu("sidecar", 70),
      build.podsMetric("requests", build.averageValue("70")),
      build.externalMetric("total", build.value("70")),
      build.externalMetric("total", build.averageValue("14")),
      build.objectMetric("total", build.value("70")),
      build.objectMetric("total", build.averageValue("14")),
    ),
  },
);

const aMix = fc.record({
  pods: fc.array(aPod, { minLength: 1, maxLength: 9, size: "max" }),
  metrics: fc.array(aMetric, { minLength: 1, maxLength: 2 }),
  level: fc.oneof(fc.integer({ min: 55, max: 85 }), fc.integer({ min: 1, max: 300 })),
  /** How many more replicas the target asks for than there are pods. */
  shortfall: weighted([5, 0], [1, -2], [1, 3]),
});

const MIXES = fc.sample(aMix, { seed: SEED, numRuns: CASES, unbiased: true }).map((mix, index) => ({
  ...mix,
  namespace: `mix-${index}`,
  asked: Math.max(1, mix.pods.length + mix.shortfall),
}));
type Mix = (typeof MIXES)[number];

/** So wide that the first decision is the bare proposal. */
const NO_LIMITS = {
  scaleUp: { policies: [{ type: "Pods", value: 10_000, periodSeconds: 15 }] },
  scaleDown: { stabilizationWindowSeconds: 0 },
};

const secondsAgo = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();

function usageOf({ pods, level }: Mix, podName: string) {
  const { sampled, jitter } = pods[Number(podName.split("-")[1])]!;
  return sampled ? level * jitter : undefined;
}

let cluster: Cluster;
let hpas: Recorder;

async function createPod({ namespace, pods }: Mix, index: number) {
  const { life, terminating, request, sidecar, podLevel } = pods[index]!;
  const helper = build.container("sidecar", { cpu: "50m", memory: "50Mi" });
  const web = build.container("web", request === undefined ? {} : { cpu: `${request}m`, memory: `${request}Mi` });
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { namespace, name: `web-${index}`, labels: { app: "web" }, finalizers: ["example.com/keep"] },
    spec: {
      // No scheduler has this name, so no kubelet touches the status set here.
      schedulerName: "none",
      containers: sidecar === "container" ? [web, helper] : [web],
      initContainers: { native: [{ ...helper, restartPolicy: "Always" }], init: [helper] }[sidecar as string],
      resources: podLevel && { requests: podLevel },
    },
  };
  await cluster.api.create(pod);
  const conditions = [{ type: "Ready", status: life.ready, lastTransitionTime: secondsAgo(life.changed) }];
  const status = { phase: life.phase, startTime: secondsAgo(life.started), conditions };
  await cluster.api.patch(`${pathOfObject(pod)}/status`, { status });
  if (terminating) await cluster.api.delete(pathOfObject(pod));
}

async function createMix(mix: Mix) {
  const { api, metrics } = cluster;
  const { namespace, pods, asked, level } = mix;
  await api.create(build.namespace(namespace));
  for (const index of pods.keys()) await createPod(mix, index);
  const target = build.inNamespace(namespace, { ...customObject(ROLLOUT), spec: { replicas: asked } });
  await api.create(target);
  await api.patch(`${pathOfObject(target)}/status`, { status: { replicas: pods.length, selector: "app=web" } });
  const options = { target: ROLLOUT, min: 1, max: 10_000, metrics: mix.metrics, behavior: NO_LIMITS };
  await api.create(build.inNamespace(namespace, build.hpa(options)));

  metrics.setLoad(namespace, ({ metadata }) => {
    const used = usageOf(mix, metadata.name);
    return used === undefined ? used : { web: { cpu: used, memory: used }, sidecar: { cpu: used / 3, memory: 20 } };
  });
  metrics.setMetric(namespace, "requests", (_pods, pod) => usageOf(mix, pod!.metadata.name));
  metrics.setMetric(namespace, "total", level);
}

/** What the model makes of the same objects and samples that the controller read. */
async function predict(mix: Mix, rawHpa: KubeObject) {
  const { api } = cluster;
  const hpa = projectHpa(rawHpa);
  const pods = (await api.list(pathOf("Pod", mix.namespace))).map((pod) => projectPod(pod));
  const read = (group: string, path: string) => api.list(`/apis/${group}/namespaces/${mix.namespace}/${path}`);
  const samples = (await read("metrics.k8s.io/v1beta1", "pods")).map((sample) => projectSample(sample));
  const values = await read("custom.metrics.k8s.io/v1beta2", "pods/*/requests");
  const perPod = new Map(
    values.map(({ describedObject, value }) => [
      describedObject.name,
      { milli: BigInt(parseInt(value)), timestamp: Date.now(), windowMs: 0 },
    ]),
  );

  const settings = { ...DEFAULT_CONTROLLER_SETTINGS, cpuInitializationPeriodMs: CPU_INITIALIZATION_SECONDS * 1000 };
  const features = featuresOf(KUBERNETES_MINOR);
  const tolerance = toleranceOf(hpa, settings, features);
  const context = { now: Date.now(), settings, features, tolerance, asked: mix.asked, statusReplicas: pods.length };
  const propose = (metric: Metric): { replicas?: number; utilization?: number } => {
    if (metric.type === "External" || metric.type === "Object") {
      return { replicas: proposeFromValue(metric, BigInt(mix.level * 1000), pods, context)?.replicas };
    }
    const proposal =
      metric.type === "Pods"
        ? proposeFromUsage(metric, pods, perPod, context)
        : proposeFromSamples(metric, pods, samples, context);
    if (proposal.failure) return {};
    const utilization = metric.target.type === "Utilization" ? proposal.first.level : undefined;
    return { replicas: proposal.replicas, utilization };
  };

  const proposals = hpa.metrics.map(propose);
  const combined = combineProposals(
    proposals.map(({ replicas }) => replicas),
    mix.asked,
  );
  return {
    replicas:
      combined === undefined ? "no decision" : decide(hpa, { ...context, memory: EMPTY_MEMORY }, combined).replicas,
    metrics: proposals.map(({ replicas, utilization }) => ({ works: replicas !== undefined, utilization })),
  };
}

function decisionOf({ status }: KubeObject) {
  const active = status.conditions.find(({ type }: KubeObject) => type === "ScalingActive");
  return {
    replicas: active.status === "True" ? status.desiredReplicas : "no decision",
    metrics: status.currentMetrics.map(({ type, resource, containerResource }: KubeObject) => ({
      works: type !== "",
      utilization: (resource ?? containerResource)?.current.averageUtilization,
    })),
  };
}

const firstSynced = ({ namespace }: Mix) => hpas.versions(namespace).find(({ status }) => status.conditions);

beforeAll(async () => {
  cluster = await startCluster({
    install: false,
    controllers: false,
    sampling: "instant",
    crds: [crd(ROLLOUT, FULL_SCALE)],
    periods: { cpuInitialization: CPU_INITIALIZATION_SECONDS },
  });
  hpas = new Recorder(cluster.api, "HorizontalPodAutoscaler");
  await Promise.all(MIXES.map(createMix));
  // Started last, the controller makes its first decision on the finished mixes.
  await cluster.controllerManager.start();
  await eventually(() => assert(MIXES.every(firstSynced), "the controller has not synced every HPA"));
  await cluster.controllerManager.stop();
}, 600_000);
afterAll(() => cluster?.stop());

test.for(MIXES)("the model decides $namespace as the controller does", async (mix) => {
  const hpa = firstSynced(mix)!;
  expect(await predict(mix, hpa), `seed ${SEED}: ${JSON.stringify(mix)}`).toEqual(decisionOf(hpa));
});

test("the mixes reach every kind of decision", () => {
  const kinds = MIXES.map((mix) => {
    const { replicas } = decisionOf(firstSynced(mix)!);
    return replicas === "no decision" ? replicas : ["down", "stay", "up"][Math.sign(replicas - mix.asked) + 1];
  });
  expect(new Set(kinds)).toEqual(new Set(["up", "stay", "down", "no decision"]));
});
