// Readings that a higher maximum would not bring down, and readings that are mistakes.
import { perPod, shareOf } from "../harness/load.ts";
import {
  averageValue,
  container,
  cpu,
  deployment,
  externalMetric,
  hpa,
  resourceMetric,
  statefulSet,
  value,
} from "../harness/manifests.ts";
import { byItsPatch, type Scenario } from "./scenario.ts";

const NO_NUMBER = { fixOmits: [/\d/], replicas: { needed: undefined }, patched: false };

const implausibleValue = (name: string, reading: string, target: object): Scenario => ({
  name,
  objects: [deployment(), hpa({ max: 4, metrics: [externalMetric("queue", target)] })],
  metrics: { queue: () => reading },
  expected: { state: "Degraded", reason: "ImplausibleReading", ...NO_NUMBER },
});

export const ADVICE: Scenario[] = [
  {
    name: "flat-cpu",
    objects: [deployment({ containers: [container("web", { cpu: "50m" })] }), hpa({ max: 6, metrics: [cpu(80)] })],
    load: perPod(79),
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: ["50m is too small"],
      replicas: { needed: undefined },
    },
    fix: byItsPatch,
    recoversTo: 6,
  },
  {
    name: "stuck-consumer",
    objects: [deployment(), hpa({ max: 6, metrics: [externalMetric("lag", averageValue("50"))] })],
    load: perPod(2),
    metrics: { lag: 50_000 },
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", fixNames: ["look at the consumer"], ...NO_NUMBER },
  },
  {
    name: "steady-rate",
    objects: [deployment(), hpa({ max: 4, metrics: [externalMetric("rate", averageValue("10"))] })],
    metrics: { rate: 60 },
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", fixNames: ["assumes"], replicas: { needed: 6 } },
    fix: byItsPatch,
    recoversTo: 6,
  },
  {
    name: "flat-value",
    objects: [deployment(), hpa({ max: 6, metrics: [externalMetric("age", value("6"))] })],
    metrics: { age: 7 },
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: ["Pods do not lower", "AverageValue"],
      ...NO_NUMBER,
    },
  },
  {
    name: "capped-at-cpu-limit",
    objects: [
      deployment({ replicas: 3, containers: [container("web", { cpu: "100m" }, { cpu: "100m" })] }),
      hpa({ max: 3 }),
    ],
    load: (pod, pods) => ({ web: { cpu: Math.min(100, shareOf(540, pod, pods)) } }),
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", names: ["at least 5"], fixNames: ["a large margin"] },
    fix: byItsPatch,
    recoversTo: 8,
  },
  ...["200", "500m"].map((amount): Scenario => ({
    name: `memory-target-of-${amount}`,
    objects: [deployment(), hpa({ max: 3, metrics: [resourceMetric("memory", averageValue(amount))] })],
    load: perPod(10, 100),
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "ImplausibleTarget",
      fixNames: [`${Number.parseInt(amount)}Mi`],
      replicas: { needed: undefined },
    },
  })),
  {
    name: "absurd-sample",
    objects: [statefulSet(), hpa({ max: 3, target: { kind: "StatefulSet" } })],
    load: (pod) => ({ web: { cpu: pod.metadata.name === "web-0" ? 18_446_744_074 : 50 } }),
    expected: {
      state: "Degraded",
      reason: "ImplausibleReading",
      names: ['pod "web-0"'],
      replicas: { needed: undefined },
    },
  },
  implausibleValue("largest-integer", "9223372036854775807", averageValue("10")),
  implausibleValue("largest-milli-value", "9223372036854775807m", value("10")),
  implausibleValue("negative-value", "-25", value("10")),
  {
    name: "ordered-ready",
    objects: [statefulSet(), hpa({ min: 4, target: { kind: "StatefulSet" } })],
    prepare: (s) =>
      s.cluster.kubelet.setBehavior(
        s.pods().find(({ metadata }) => metadata.name === "web-1")!,
        { state: "CrashLoopBackOff" },
      ),
    load: perPod(70),
    expected: { state: "Degraded", reason: "PodsRestarting", names: ['pod "web-1"', "OrderedReady"] },
  },
];
