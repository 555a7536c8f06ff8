import { perPod, shared } from "../harness/load.ts";
import { container, cpu, deployment, hpa } from "../harness/manifests.ts";
import { BUSY, byItsPatch, FOLLOWS_LOAD, NO_SAMPLES, type Scenario } from "./scenario.ts";

const withLogAgent = (requests?: object) => [container("web", { cpu: "400m" }), container("log-agent", requests)];

/** The everyday cases, which the demo shows. */
export const CORE: Scenario[] = [
  {
    name: "no-requests",
    objects: [deployment({ containers: [container("web")] }), hpa({ metrics: [cpu(60)] })],
    load: shared(220),
    hpaShows: "missing request for cpu",
    expected: {
      state: "Failing",
      reason: "MissingRequest",
      names: ['"web"'],
      fixNames: ["requests.cpu"],
      replicas: { ready: 2, asked: 2, needed: undefined },
      conditions: { AbleToScale: "True", ScalingActive: "False", MetricsAvailable: "False/MissingRequest" },
    },
    fix: byItsPatch,
    recoversTo: 2,
  },
  {
    name: "idle",
    objects: [deployment({ replicas: 1, containers: [container("web", { cpu: "50m" })] }), hpa({ min: 1, max: 4 })],
    load: perPod(1),
    hpaShows: "ValidMetricFound",
    expected: {
      state: "Healthy",
      reason: "IdleAtMin",
      replicas: { ready: 1, asked: 1, needed: 1 },
      conditions: { AbleToScale: "True", ScalingActive: "True", MetricsAvailable: "True", Flapping: "False" },
    },
  },
  {
    name: "sidecar-without-request",
    objects: [deployment({ containers: withLogAgent() }), hpa()],
    load: shared(1300),
    hpaShows: "missing request for cpu",
    expected: {
      state: "Failing",
      reason: "MissingRequest",
      names: ["log-agent"],
      omits: ['"web"'],
      fixNames: ["requests.cpu", "ContainerResource"],
    },
    fix: byItsPatch,
    recoversTo: 5,
  },
  {
    name: "scales-up",
    objects: [deployment({ containers: withLogAgent({ cpu: "100m" }), pods: { state: "unready" } }), hpa()],
    load: (pod, pods) => {
      const total = shared(1400)(pod, pods)!.web!.cpu!;
      return { web: { cpu: total * 0.8 }, "log-agent": { cpu: total * 0.2 } };
    },
    async prepare(s) {
      await s.setPods({});
      await s.podsReady(2);
    },
    async story(s) {
      await s.podsExist(4);
      await s.passesThrough({ state: "Healthy", reason: "ScalingUp", replicas: { ready: 2, asked: 4, needed: 4 } });
      await s.setPods({});
    },
    expected: FOLLOWS_LOAD,
    hurried: true,
  },
  {
    name: "capped",
    objects: [deployment({ replicas: 5 }), hpa({ max: 5 })],
    load: shared(560),
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: ["maxReplicas"],
      replicas: { ready: 5, asked: 5, needed: 8 },
      conditions: { ScalingLimited: "True/TooManyReplicas", MetricsAvailable: "True" },
    },
    fix: byItsPatch,
    recoversTo: 8,
  },
  {
    name: "climbs-to-max",
    objects: [deployment({ replicas: 1 }), hpa({ min: 1, max: 5, metrics: [cpu(50)] })],
    // At four pods, 201m calls for a fifth only while the first proposal is in the window, which is short here.
    load: (pod, pods) => (pod === pods[0] ? { web: { cpu: pods.length === 4 ? 240 : 201 } } : undefined),
    async story(s) {
      await s.podsReady(5);
      await s.hpaShows("DesiredWithinRange");
      await s.passesThrough({ state: "Pending", replicas: { asked: 5 } });
      await s.passesThrough({ state: "Degraded", reason: "PodMetricsMissing", replicas: { needed: undefined } });
      s.setLoad(shared(2000));
    },
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", replicas: { needed: 40 }, conditions: { Flapping: "False" } },
    earlierFaults: ["PodMetricsMissing"],
    hurried: true,
  },
  {
    name: "warms-up",
    objects: [deployment(), hpa()],
    load: NO_SAMPLES,
    // A stage waits for late samples before it makes the HPA, by when these pods would no longer be new.
    prepare: (s) => s.setLoad(NO_SAMPLES, "instant"),
    async story(s) {
      await s.hpaShows("no metrics returned from resource metrics API");
      await s.passesThrough({ state: "Pending", reason: "WarmingUp", conditions: { ScalingActive: "False" } });
      s.setLoad(BUSY, "instant");
    },
    expected: FOLLOWS_LOAD,
    hurried: true,
  },
  {
    name: "pinned-busy",
    objects: [deployment({ replicas: 3 }), hpa({ min: 3, max: 3 })],
    load: perPod(200),
    hpaShows: "TooManyReplicas",
    expected: { state: "Healthy", reason: "Pinned", replicas: { needed: 9 } },
  },
  {
    name: "pinned-idle",
    objects: [deployment({ replicas: 3 }), hpa({ min: 3, max: 3 })],
    load: perPod(2),
    hpaShows: "TooFewReplicas",
    expected: { state: "Healthy", reason: "Pinned", replicas: { needed: 1 } },
  },
  {
    name: "load-gone",
    objects: [deployment({ replicas: 4 }), hpa({ behavior: { scaleDown: { stabilizationWindowSeconds: 3600 } } })],
    load: perPod(4),
    hpaShows: "ScaleDownStabilized",
    expected: { state: "Healthy", reason: "Stabilizing", replicas: { asked: 4, needed: 1 } },
  },
  {
    name: "high-target",
    objects: [deployment(), hpa({ metrics: [cpu(500)] })],
    load: perPod(201),
    hpaShows: "TooFewReplicas",
    expected: { state: "Healthy", reason: "IdleAtMin", replicas: { needed: 1 } },
  },
];
