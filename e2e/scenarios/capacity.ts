import assert from "node:assert/strict";
import { pathOf } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { INJECT_LABEL, REWRITE_CPU_ANNOTATION } from "../harness/injector.ts";
import { perPod, shared, shareOf } from "../harness/load.ts";
import {
  container,
  cpu,
  deployment,
  hpa,
  memory,
  quota,
  statefulSet,
  verticalAutoscaler,
} from "../harness/manifests.ts";
import type { Expectation } from "./expectation.ts";
import { byItsPatch, FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";

/** A higher maximum is the usual reflex, and in these cases it does nothing. */
const NOT_A_HIGHER_MAX = [/^raise (spec\.)?maxReplicas/i];

const ONE_POD_A_NODE = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "web" } } },
      ],
    },
  },
};

const CUT_AT_ADMISSION = deployment({
  containers: [container("web", { cpu: "1" })],
  extraLabels: { [INJECT_LABEL]: "none" },
  annotations: { [REWRITE_CPU_ANNOTATION]: "25m" },
});

const THREE_PODS = quota({ "requests.cpu": "300m" });
const OUT_OF_QUOTA: Expectation = {
  state: "Failing",
  reason: "PodCreationRefused",
  names: ["compute", "requests.cpu"],
  fixNames: [/quota/i],
  fixOmits: NOT_A_HIGHER_MAX,
};

/** Does what the verdict advises once it has seen that the quota has room. */
async function makeItRetry(s: Stage) {
  const creator = await eventually(() => {
    const { state, message, findings } = s.status()!;
    // Its own next try may have come first.
    if (state === "Healthy") return undefined;
    assert.match(message, /has free capacity now/);
    return /The (\w+) waits .* such as a new annotation/.exec(findings[0].fix)![1];
  });
  if (creator) await s.kubectl("annotate", creator, "--all", "--overwrite", "hpahealth.dev/retry=1");
}

const LIMITED = deployment({ containers: [container("web", { cpu: "100m" }, { cpu: "100m" })] });

const heldByMemory = (name: string, replicas: number, used: number, asked: number, findings = {}): Scenario => ({
  name,
  objects: [
    deployment({ replicas, containers: [container("web", { cpu: "100m", memory: "100Mi" })] }),
    hpa({ max: 8, metrics: [cpu(70), memory(70)] }),
  ],
  load: perPod(3, used),
  hpaShows: "from memory resource utilization",
  expected: {
    state: "Degraded",
    reason: "HeldByMemory",
    fixOmits: NOT_A_HIGHER_MAX,
    replicas: { asked, ready: asked },
    findings,
  },
});

const cappedButIgnoring = (name: string, until: string | undefined, expected: Expectation): Scenario => {
  const annotations = { "hpahealth.dev/ignore-reasons": "Flapping, CappedAtMax", "hpahealth.dev/ignore-until": until };
  const objects = [deployment({ replicas: 3 }), hpa({ max: 3, metadata: { annotations } })];
  return { name, objects, hpaShows: "TooManyReplicas", expected };
};
const IGNORED: Expectation = { state: "Healthy", reason: "AtMax", findings: { CappedAtMax: "info" } };

export const CAPACITY: Scenario[] = [
  {
    name: "capped-far-short",
    objects: [deployment(), hpa({ max: 5 })],
    load: shared(1000),
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "CappedAtMax", replicas: { ready: 5, needed: 15 } },
  },
  {
    name: "capped-by-tiny-request",
    objects: [deployment({ containers: [container("web", { cpu: "1m" })] }), hpa({ max: 4 })],
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: [/request/],
      fixOmits: NOT_A_HIGHER_MAX,
      replicas: { ready: 4 },
    },
    fix: byItsPatch,
  },
  {
    name: "capped-under-a-vpa",
    objects: [CUT_AT_ADMISSION, verticalAutoscaler(), hpa({ max: 4 })],
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: [/VerticalPodAutoscaler "web" has changed the cpu request .* 1 to 25m/],
      patched: false,
      findings: { VerticalConflict: "info" },
      replicas: { ready: 4 },
    },
  },
  {
    name: "capped-under-a-webhook",
    objects: [CUT_AT_ADMISSION, hpa({ max: 4 })],
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: ["1 to 25m"],
      patched: false,
      replicas: { ready: 4 },
    },
  },
  cappedButIgnoring("ignored-reason", undefined, IGNORED),
  cappedButIgnoring("ignored-for-now", "2999-01-01T00:00:00Z", IGNORED),
  cappedButIgnoring("ignored-no-longer", "2020-01-01T00:00:00Z", { state: "Degraded", reason: "CappedAtMax" }),
  {
    name: "at-max-within-tolerance",
    objects: [deployment({ replicas: 5 }), hpa({ max: 5 })],
    load: perPod(76),
    hpaShows: "DesiredWithinRange",
    expected: { state: "Healthy", reason: "AtMax", replicas: { needed: 5 } },
  },
  {
    name: "at-max-one-pod-measured",
    objects: [deployment({ replicas: 5 }), hpa({ max: 5, metrics: [cpu(50)] })],
    load: (pod, [first]) => (pod === first ? { web: { cpu: 201 } } : undefined),
    hpaShows: "DesiredWithinRange",
    expected: { state: "Degraded", reason: "PodMetricsMissing", names: [/4 of 5/], replicas: { needed: undefined } },
  },
  {
    name: "at-max-pods-pending",
    objects: [deployment({ replicas: 5, podSpec: ONE_POD_A_NODE }), hpa({ max: 5 })],
    load: shared(300),
    hpaShows: "DesiredWithinRange",
    expected: {
      state: "Failing",
      reason: "PodsUnschedulable",
      fixOmits: NOT_A_HIGHER_MAX,
      replicas: { ready: 2, asked: 5, needed: 5 },
    },
  },
  {
    name: "capped-after-the-load",
    objects: [
      deployment({ replicas: 5 }),
      hpa({ max: 5, behavior: { scaleDown: { stabilizationWindowSeconds: 3600 } } }),
    ],
    load: perPod(200),
    async story(s) {
      await s.hpaShows("TooManyReplicas");
      await s.passesThrough({ state: "Degraded", reason: "CappedAtMax" });
      s.setLoad(perPod(4));
    },
    hpaShows: "ScaleDownStabilized",
    expected: { state: "Healthy", reason: "Stabilizing", replicas: { asked: 5, needed: 1 } },
    earlierFaults: ["CappedAtMax"],
  },
  {
    name: "scale-up-disabled",
    objects: [deployment(), hpa({ behavior: { scaleUp: { selectPolicy: "Disabled" } } })],
    load: shared(400),
    hpaShows: "ScaleUpLimit",
    expected: { state: "Failing", reason: "ScaleUpBlocked", fixNames: ["Disabled"], replicas: { asked: 2, needed: 6 } },
    fix: byItsPatch,
    recoversTo: 6,
  },
  {
    name: "scale-down-disabled",
    objects: [deployment({ replicas: 4 }), hpa({ behavior: { scaleDown: { selectPolicy: "Disabled" } } })],
    load: perPod(5),
    hpaShows: "ScaleDownLimit",
    expected: { state: "Healthy", reason: "Stabilizing", replicas: { asked: 4, needed: 1 } },
  },
  {
    name: "scale-up-starved",
    objects: [
      deployment(),
      hpa({ behavior: { scaleUp: { policies: [{ type: "Pods", value: 1, periodSeconds: 600 }] } } }),
    ],
    load: shared(400),
    hpaShows: "ScaleUpLimit",
    expected: { state: "Failing", reason: "ScaleUpBlocked", fixNames: ["polic"], replicas: { ready: 3, needed: 6 } },
    fix: byItsPatch,
    recoversTo: 6,
  },
  {
    name: "quota-full",
    objects: [THREE_PODS, deployment(), hpa({ max: 20 })],
    load: shared(540),
    hpaShows: "DesiredWithinRange",
    expected: {
      ...OUT_OF_QUOTA,
      fixNames: ["5 missing pods", "0.5 cores"],
      replicas: { ready: 3, asked: 8, needed: 8 },
    },
    fix: byItsPatch,
    afterFix: makeItRetry,
    recoversTo: 8,
  },
  {
    name: "quota-full-at-max",
    objects: [THREE_PODS, deployment(), hpa({ max: 6 })],
    load: shared(540),
    hpaShows: "TooManyReplicas",
    expected: { ...OUT_OF_QUOTA, replicas: { ready: 3, asked: 6, needed: 8 }, findings: { CappedAtMax: "warning" } },
  },
  {
    name: "quota-full-stateful-set",
    objects: [statefulSet({ replicas: 3 }), hpa({ target: { kind: "StatefulSet" } })],
    // A StatefulSet may create a pod twice, and a quota that is already there stays charged for both for minutes.
    prepare: (s) => s.podsReady(3).then(() => s.create(THREE_PODS)),
    hpaShows: "DesiredWithinRange",
    expected: { ...OUT_OF_QUOTA, replicas: { ready: 3, asked: 4, needed: 4 } },
    fix: byItsPatch,
    afterFix: makeItRetry,
  },
  {
    name: "capped-under-tight-quota",
    objects: [quota({ "requests.cpu": "400m" }), deployment(), hpa({ max: 3 })],
    expected: {
      state: "Degraded",
      reason: "CappedAtMax",
      fixNames: ["allows only 4 of these 5 replicas", '0.1 cores in ResourceQuota "compute"'],
    },
  },
  {
    name: "capped-under-ample-quota",
    objects: [quota({ "requests.cpu": "500m" }), deployment(), hpa({ max: 3 })],
    expected: { state: "Degraded", reason: "CappedAtMax", fixNames: ["The quota allows that many"] },
    fix: byItsPatch,
  },
  {
    name: "quota-with-room",
    objects: [quota({ "requests.cpu": "1" }), deployment(), hpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "pod-security-refuses",
    objects: [deployment(), hpa()],
    prepare: (s) =>
      s.cluster.api.patch(pathOf("Namespace", undefined, s.namespace), {
        metadata: { labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
      }),
    expected: {
      state: "Failing",
      reason: "PodCreationRefused",
      names: [/Pod ?Security/],
      omits: [/quota/],
      replicas: { ready: 2, asked: 4 },
    },
  },
  {
    name: "unschedulable",
    objects: [deployment({ podSpec: ONE_POD_A_NODE }), hpa({ max: 20 })],
    load: shared(540),
    hpaShows: "DesiredWithinRange",
    expected: {
      state: "Failing",
      reason: "PodsUnschedulable",
      names: ["anti-affinity"],
      fixNames: [/node/],
      fixOmits: NOT_A_HIGHER_MAX,
      replicas: { ready: 2, asked: 8, needed: 8 },
    },
    fix: (s) => Promise.all([1, 2, 3, 4, 5, 6].map((n) => s.cluster.kubelet.addNode(`added-${n}`))),
    recoversTo: 8,
  },
  {
    name: "throttled-below-threshold",
    objects: [LIMITED, hpa({ metrics: [cpu(95)] })],
    load: (pod, pods) => ({ web: { cpu: Math.min(100, shareOf(260, pod, pods)) } }),
    hpaShows: "DesiredWithinRange",
    expected: { state: "Degraded", reason: "ThresholdUnreachable", fixNames: [/limit/, /target/] },
    fix: (s) => s.edit(hpa()),
  },
  {
    name: "low-limit-not-reached",
    objects: [LIMITED, hpa({ metrics: [cpu(95)] })],
    load: perPod(30),
    expected: { state: "Healthy", reason: "IdleAtMin", findings: { ThresholdUnreachable: "info" } },
  },
  { ...heldByMemory("memory-holds-replicas", 6, 68, 6), fix: (s) => s.edit(hpa()), recoversTo: 2 },
  heldByMemory("memory-stops-scale-down", 8, 60, 6),
  heldByMemory("memory-climbs-to-max", 6, 80, 8, { CappedAtMax: "warning" }),
];
