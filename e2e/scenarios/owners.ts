// KEDA, Argo Rollouts, Flagger and Knative do not run here. Their kinds are CRDs whose status the scenario sets, and
// where a patch goes to one of them, the scenario copies the change to the HPA as that project's controller would.
import { pathOf } from "../harness/api.ts";
import { deployment, hpa, type HpaOptions, workload } from "../harness/manifests.ts";
import {
  CANARY,
  customObject,
  KNATIVE_SERVICE,
  ownedBy,
  POD_AUTOSCALER,
  ROLLOUT,
  runController,
  SCALED_OBJECT,
} from "./custom-resources.ts";
import { QUEUE, SERIES } from "./metrics.ts";
import { warns } from "./scaled-objects.ts";
import { byItsPatch, FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import { Stage } from "./stage.ts";

import assert from "node:assert/strict";

const HPA = "HorizontalPodAutoscaler";
const kedaHpa = (options: HpaOptions = {}) => hpa({ ...options, metadata: ownedBy(SCALED_OBJECT) });
const scaledObject = (annotations = {}, spec = {}) => ({
  ...SCALED_OBJECT,
  metadata: { name: "web", annotations },
  spec: { scaleTargetRef: { name: "web" }, advanced: { horizontalPodAutoscalerConfig: { name: "web" } }, ...spec },
});

const reports = (type: string, status: string, reason: string) => (s: Stage) =>
  s.cluster.api.patch(`${pathOf("ScaledObject", s.namespace, "web")}/status`, {
    status: { conditions: [{ type, status, reason, message: "set by the test" }] },
  });

/** Applies the finding's patch, and hands the maximum that the owner then has to the HPA. */
const throughOwner = (read: (s: Stage) => Promise<unknown>) => async (s: Stage) => {
  await s.applyPatch();
  await s.patch(HPA, s.hpaName, { spec: { maxReplicas: Number(await read(s)) } });
};

const CAPPED_AT_THREE = { state: "Degraded", reason: "CappedAtMax", replicas: { ready: 3 } } as const;

const underFlagger = (
  name: string,
  primaryScalerReplicas: object | undefined,
  read: (s: Stage) => Promise<unknown>,
): Scenario => ({
  name,
  objects: [
    deployment({ name: "original", replicas: 0 }),
    deployment(),
    { ...customObject(CANARY), spec: { autoscalerRef: { name: "original", primaryScalerReplicas } } },
    hpa({ name: "original", max: 3, target: { name: "original" } }),
    hpa({ name: "original-primary", max: 3, metadata: ownedBy(CANARY) }),
  ],
  hpaName: "original-primary",
  expected: { ...CAPPED_AT_THREE, fixNames: ["next promotion"] },
  fix: throughOwner(read),
});

export const OWNERS: Scenario[] = [
  {
    name: "capped-under-keda",
    objects: [deployment(), scaledObject({}, { maxReplicaCount: 3 }), kedaHpa({ max: 3 })],
    hpaShows: "TooManyReplicas",
    expected: { ...CAPPED_AT_THREE, fixNames: ["ScaledObject"] },
    fix: throughOwner(async (s) => (await s.get("ScaledObject", "web")).spec.maxReplicaCount),
  },
  {
    name: "ignored-on-scaled-object",
    objects: [
      deployment({ replicas: 3 }),
      scaledObject({ "hpahealth.dev/ignore-reasons": "CappedAtMax" }),
      kedaHpa({ max: 3 }),
    ],
    hpaShows: "TooManyReplicas",
    expected: { state: "Healthy", reason: "AtMax", findings: { CappedAtMax: "info" } },
  },
  {
    name: "trigger-fails-at-zero",
    objects: [
      deployment({ replicas: 0 }),
      scaledObject({}, { maxReplicaCount: 10 }),
      kedaHpa({ min: 1, metrics: [QUEUE] }),
    ],
    async story(s) {
      await s.passesThrough({ state: "Healthy", reason: "IdleAtZero" });
      await warns(s, "KEDAScalerFailed", "connection refused");
      await reports("Ready", "False", "TriggerError")(s);
    },
    hpaShows: "ScalingDisabled",
    expected: { state: "Failing", reason: "ScalerFailing", names: ["cannot wake"] },
    async fix(s) {
      await reports("Ready", "True", "ScaledObjectReady")(s);
      s.cluster.metrics.setMetric(s.namespace, "queue", SERIES.queue);
      await s.kubectl("scale", "deployment/web", "--replicas=2");
    },
  },
  {
    name: "keda-fallback",
    objects: [deployment({ replicas: 3 }), scaledObject(), kedaHpa({ max: 3, metrics: [QUEUE] })],
    metrics: { queue: 80 },
    async prepare(s) {
      await warns(s, "KEDAScalerFailed", "connection refused");
      await reports("Fallback", "True", "FallbackExists")(s);
    },
    hpaShows: "TooManyReplicas",
    expected: { state: "Degraded", reason: "ScalerFailing", names: ["fallback"], replicas: { needed: undefined } },
  },
  {
    name: "keda-paused",
    objects: [deployment(), scaledObject({ "autoscaling.keda.sh/paused-replicas": "2" }), kedaHpa({ max: 2 })],
    hpaShows: "TooManyReplicas",
    expected: { state: "Inactive", reason: "Paused", names: ["paused-replicas"] },
  },
  {
    name: "keda-not-paused",
    objects: [deployment(), scaledObject({ "autoscaling.keda.sh/paused": "false" }), kedaHpa()],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "keda-scale-out-paused",
    objects: [
      deployment(),
      scaledObject({ "autoscaling.keda.sh/paused-scale-out": "true", team: "shop" }),
      kedaHpa({ behavior: { scaleUp: { selectPolicy: "Disabled" } } }),
    ],
    hpaShows: "ScaleUpLimit",
    expected: { state: "Failing", reason: "ScaleUpBlocked", names: ["paused-scale-out"] },
    async fix(s) {
      await s.applyPatch();
      assert.deepEqual((await s.get("ScaledObject", "web")).metadata.annotations, { team: "shop" });
      await s.edit(kedaHpa());
    },
  },
  {
    name: "keda-metric-at-another-adapter",
    objects: [deployment(), scaledObject(), kedaHpa({ metrics: [QUEUE] })],
    hpaShows: "FailedGetExternalMetric",
    expected: {
      state: "Failing",
      reason: "MetricNotFound",
      names: ["KEDA", "kube-system/metrics-server"],
      fixNames: ["Only one adapter"],
    },
  },
  {
    name: "rollout-paused",
    objects: [workload(ROLLOUT.apiVersion, ROLLOUT.kind), hpa({ target: ROLLOUT })],
    async prepare(s) {
      await runController(ROLLOUT)(s);
      await s.patch("Rollout", "web", { spec: { paused: true } });
    },
    expected: { state: "Failing", reason: "NoReadyPods", names: ["is paused"], replicas: { ready: 2, asked: 4 } },
    fix: (s) => s.patch("Rollout", "web", { spec: { paused: null } }),
  },
  {
    name: "rollout-beside-its-workload-ref",
    objects: [
      deployment({ name: "template", replicas: 1, labels: { app: "web" } }),
      workload(ROLLOUT.apiVersion, ROLLOUT.kind, {
        extraLabels: { "rollouts-pod-template-hash": "stable" },
        spec: { workloadRef: { apiVersion: "apps/v1", kind: "Deployment", name: "template" } },
      }),
      hpa({ min: 4, target: ROLLOUT }),
    ],
    prepare: runController(ROLLOUT),
    expected: {
      state: "Degraded",
      reason: "ForeignPods",
      fixNames: ['Scale Deployment "template" to 0'],
      patched: true,
    },
    fix: byItsPatch,
  },
  underFlagger("capped-under-flagger", undefined, async (s) => (await s.get(HPA, "original")).spec.maxReplicas),
  underFlagger(
    "capped-by-canary",
    { minReplicas: 2, maxReplicas: 3 },
    async (s) => (await s.get("Canary", "web")).spec.autoscalerRef.primaryScalerReplicas.maxReplicas,
  ),
  {
    name: "capped-under-knative",
    objects: [
      deployment(),
      customObject(KNATIVE_SERVICE, "shop"),
      customObject(POD_AUTOSCALER),
      hpa({ max: 3, metadata: { ...ownedBy(POD_AUTOSCALER), labels: { "serving.knative.dev/service": "shop" } } }),
    ],
    expected: { ...CAPPED_AT_THREE, fixNames: ['Service "shop"'], fixOmits: ["PodAutoscaler"] },
    fix: throughOwner(async (s) => {
      const { spec } = await s.cluster.api.get(pathOf("Service", s.namespace, "shop", KNATIVE_SERVICE.apiVersion));
      return spec.template.metadata.annotations["autoscaling.knative.dev/max-scale"];
    }),
  },
];
