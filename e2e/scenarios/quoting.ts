// What the cluster says of a fault is in the finding, and no fix adds pods while those that were added fail.
import assert from "node:assert/strict";
import { type KubeObject, pathOf } from "../harness/api.ts";
import { KUBERNETES_MINOR } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { type PodBehavior, warningOn } from "../harness/kubelet.ts";
import { type Load, perPod, shared, shareOf } from "../harness/load.ts";
import {
  averageValue,
  container,
  deployment,
  externalMetric,
  hpa,
  objectMetric,
  podsMetric,
  workload,
} from "../harness/manifests.ts";
import { ownedBy, ROLLOUT } from "./custom-resources.ts";
import type { Expectation } from "./expectation.ts";
import { FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import { KEDA_HPA, kedaHpa, scaledObject } from "./scaled-objects.ts";
import type { Stage } from "./stage.ts";

/** The pods that exist serve. Those that the HPA adds, in a later second, behave as the template says. */
async function firstPodsServe(s: Stage) {
  await s.setPods({});
  await s.podsReady(s.pods().length);
  const created = Math.max(...s.pods().map(({ metadata }) => Date.parse(metadata.creationTimestamp)));
  await eventually(() => assert(Date.now() > created + 1000));
}

const MULTI_ATTACH = { reason: "FailedAttachVolume", message: 'Multi-Attach error for volume "pvc-1" of pod $POD' };
const EARLY_PROBE = { reason: "Unhealthy", message: "Readiness probe failed: connection refused" };
const GATE = "target-health.elbv2.k8s.aws/web";

const UNREADY_PODS: Scenario[] = [
  {
    name: "volume-on-another-node",
    objects: [
      deployment({ replicas: 1, pods: { state: "ContainerCreating", warning: MULTI_ATTACH } }),
      hpa({ min: 1, max: 4 }),
    ],
    prepare: firstPodsServe,
    expected: {
      state: "Failing",
      reason: "NoReadyPods",
      names: [/^1 of 4 pods Ready \(ContainerCreating\): FailedAttachVolume: Multi-Attach error/],
      fixNames: ["ReadWriteMany"],
      fixOmits: ["probes", "not the cause", "database"],
    },
  },
  {
    name: "warned-and-then-ready",
    objects: [deployment({ pods: { readyAfterSeconds: 1, warning: MULTI_ATTACH } }), hpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "readiness-gate-closed",
    objects: [
      deployment({
        pods: { state: "gated", warning: EARLY_PROBE },
        podSpec: { readinessGates: [{ conditionType: GATE }] },
      }),
      hpa(),
    ],
    expected: {
      state: "Failing",
      reason: "NoReadyPods",
      names: [`readiness gate "${GATE}" is closed`],
      omits: ["probe"],
      fixOmits: ["probe"],
    },
  },
  {
    name: "probe-fails-before-the-gate",
    objects: [
      deployment({
        pods: { state: "unready", warning: EARLY_PROBE },
        podSpec: { readinessGates: [{ conditionType: GATE }] },
      }),
      hpa(),
    ],
    expected: { state: "Failing", reason: "NoReadyPods", names: [EARLY_PROBE.message], omits: ["gate"] },
  },
  {
    // Its pods' status changes every two seconds, and the settled cluster must still cause no write.
    name: "pull-fails-in-ever-new-words",
    objects: [deployment({ pods: { state: "ImagePullBackOff", pullError: "manifest unknown" } }), hpa()],
    expected: { state: "Failing", reason: "NoReadyPods", names: ['cannot pull image "web": manifest unknown'] },
  },
  {
    name: "added-pods-crash",
    objects: [
      deployment({ replicas: 4, pods: { state: "CrashLoopBackOff", lastWords: "FATAL: too many connections" } }),
      hpa({ max: 15 }),
    ],
    load: shared(1300),
    prepare: firstPodsServe,
    async story(s) {
      await s.reaches({ state: "Failing", findings: { CappedAtMax: "warning" } });
      const offered = s.statuses().flatMap(({ findings }) => findings.flatMap(({ patch }: KubeObject) => patch ?? []));
      assert.deepEqual(offered, []);
    },
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Failing",
      reason: "PodsRestarting",
      names: ["exited with code 1 (Error): FATAL: too many connections"],
      fixNames: ["Only pods that were added fail"],
      fixOmits: ["not the cause"],
      replicas: { ready: 4, asked: 15 },
      findings: { CappedAtMax: "warning" },
    },
    // Until the HPA has reached its maximum, the crashing pods hold it back.
    earlierFaults: ["HeldByNonServingPods"],
  },
];

/** The pods take longer than the scenarios' grace of 15 seconds. */
const slowStart = (name: string, failureThreshold: number, pods: PodBehavior, expected: Expectation): Scenario => {
  const startupProbe = { tcpSocket: { port: 80 }, periodSeconds: 1, failureThreshold };
  const containers = [{ ...container("web", { cpu: "100m" }), startupProbe }];
  return { name, objects: [deployment({ containers, pods }), hpa()], load: perPod(10), expected };
};

const STARTUP: Scenario[] = [
  slowStart("starts-within-its-budget", 60, { readyAfterSeconds: 25 }, { state: "Healthy", reason: "IdleAtMin" }),
  slowStart("outlasts-its-budget", 5, { state: "unready" }, { state: "Failing", reason: "NoReadyPods" }),
];

/** A Rollout whose controller has made two pods, and then says this and does no more. */
const stoppedRollout = (
  name: string,
  says: (s: Stage) => Promise<unknown>,
  expected: Partial<Expectation>,
): Scenario => {
  const pods = workload("apps/v1", "ReplicaSet");
  pods.metadata = { name: "web-stable", ...ownedBy(ROLLOUT) };
  return {
    name,
    objects: [workload(ROLLOUT.apiVersion, ROLLOUT.kind), pods, hpa({ target: ROLLOUT })],
    async prepare(s) {
      await setRolloutStatus(s, { replicas: 2, selector: "app=web" });
      await says(s);
    },
    expected: { state: "Failing", reason: "NoReadyPods", replicas: { ready: 2 }, ...expected },
  };
};

const setRolloutStatus = (s: Stage, status: object) =>
  s.cluster.api.patch(`${pathOf("Rollout", s.namespace, "web")}/status`, { status });
const pausedFor = (reason: string) => (s: Stage) =>
  setRolloutStatus(s, { phase: "Paused", message: reason, pauseConditions: [{ reason }] });

const TARGETS_WORDS: Scenario[] = [
  stoppedRollout("rollout-inconclusive", pausedFor("InconclusiveAnalysisRun"), {
    names: ["halted by an inconclusive analysis", "InconclusiveAnalysisRun"],
    fixNames: ["AnalysisRun"],
  }),
  stoppedRollout(
    "rollout-warns-at-a-step",
    async (s) => {
      await pausedFor("CanaryPauseStep")(s);
      await s.cluster.api.create(
        warningOn(await s.get("Rollout", "web"), "TrafficRoutingError", "no such VirtualService"),
      );
    },
    { names: ["TrafficRoutingError: no such VirtualService"], omits: ["halted", "is paused"] },
  ),
];

const TEN = averageValue("10");
const notFound = (name: string, metric: object, listed: string, expected: Partial<Expectation>): Scenario => ({
  name,
  objects: [deployment(), hpa({ metrics: [metric] })],
  metrics: { stopped_series: () => undefined },
  prepare: (s) => s.cluster.metrics.list("custom", listed),
  expected: { state: "Failing", reason: "MetricNotFound", ...expected },
});

const METRICS: Scenario[] = [
  notFound("series-has-stopped", podsMetric("stopped_series", TEN), "pods/stopped_series", {
    names: ["no series for this workload"],
    fixNames: ["The name is right"],
  }),
  notFound("metric-of-another-object", objectMetric("hits", TEN), "services/hits", {
    names: ['has the metric "hits", but not for Service "web"'],
  }),
  notFound("metric-by-its-counter-name", podsMetric("http_requests_total", TEN), "pods/http_requests_per_second", {
    names: ['has no metric "http_requests_total"'],
    fixNames: ['did you mean "http_requests_per_second"'],
  }),
];

const CRON = "s0-cron-Etc-UTC-08xxx-018xxx";
const schedule = (name: string, desired: number, expected: Expectation): Scenario => ({
  name,
  objects: [
    deployment(),
    scaledObject({ maxReplicaCount: 6, triggers: [{ type: "cron", metadata: { desiredReplicas: String(desired) } }] }),
    kedaHpa({ max: 6, metrics: [externalMetric(CRON, averageValue("1"))] }),
  ],
  hpaName: KEDA_HPA,
  load: perPod(1),
  // The controller asks for an External metric in lower case.
  metrics: { [CRON.toLowerCase()]: desired },
  expected,
});

const SCHEDULES: Scenario[] = [
  {
    ...schedule("cron-above-the-cap", 9, {
      state: "Degraded",
      reason: "CappedAtMax",
      names: ["cron trigger asks for 9"],
      fixOmits: ["consumer"],
      patched: true,
      replicas: { ready: 6, needed: 9 },
    }),
    async fix(s) {
      await s.applyPatch();
      const { maxReplicaCount } = (await s.get("ScaledObject", "web")).spec;
      await s.patch("HorizontalPodAutoscaler", KEDA_HPA, { spec: { maxReplicas: maxReplicaCount } });
    },
    recoversTo: 9,
  },
  schedule("cron-at-the-cap", 6, { state: "Healthy", reason: "AtMax" }),
];

const cpuOf = (amount: string) => container("web", { cpu: amount }, { cpu: amount });

/** The pods share 400m, and each is held to the limit that is in force. */
const THROTTLED: Load = (pod, pods) => {
  const limit = Number.parseInt(pod.status.containerStatuses[0].resources.limits.cpu);
  return { web: { cpu: Math.min(limit, shareOf(400, pod, pods)) } };
};

const resized = (name: string, resize: PodBehavior["resize"], expected: Expectation): Scenario => ({
  name,
  objects: [deployment({ replicas: 6, containers: [cpuOf("100m")], pods: { resize } }), hpa()],
  load: THROTTLED,
  async prepare(s) {
    const patch = { spec: { containers: [{ name: "web", resources: cpuOf("400m").resources }] } };
    for (const { metadata } of s.pods()) {
      const path = `${pathOf("Pod", s.namespace, metadata.name)}/resize`;
      await s.cluster.api.send("PATCH", path, patch, "application/strategic-merge-patch+json");
    }
  },
  expected: { ...expected, replicas: { ready: 2, asked: 2 } },
});

const RESIZES: Scenario[] = [
  {
    ...resized("resize-deferred", "Deferred", {
      state: "Degraded",
      reason: "ResizePending",
      names: ["request of 400m", "still have 100m", "at least 3 replicas", "Node didn't have enough resource"],
    }),
    fix: (s) => s.setPods({ resize: "granted" }),
    recoversTo: 2,
  },
  resized("resize-infeasible", "Infeasible", {
    state: "Degraded",
    reason: "ResizePending",
    names: ["request of 400m", "still have 100m", "Node didn't have enough capacity"],
    fixOmits: ["Free up capacity"],
  }),
  resized("resize-granted", "granted", { state: "Healthy" }),
];

export const QUOTING: Scenario[] = [
  ...STARTUP,
  ...UNREADY_PODS,
  ...TARGETS_WORDS,
  ...METRICS,
  ...SCHEDULES,
  // Pods can be resized in place by default since Kubernetes 1.33.
  ...(KUBERNETES_MINOR >= 33 ? RESIZES : []),
];
