import assert from "node:assert/strict";
import { pathOf } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { perPod } from "../harness/load.ts";
import {
  container,
  deployment,
  hpa,
  podTemplate,
  replicaSet,
  statefulSet,
  workload,
  type WorkloadOptions,
} from "../harness/manifests.ts";
import {
  CANARY,
  crd,
  customObject,
  FULL_SCALE,
  ownedBy,
  ROLLOUT,
  runController,
  SCALED_OBJECT,
  WITHOUT_SCALE,
  WITHOUT_SELECTOR,
} from "./custom-resources.ts";
import { byItsPatch, FOLLOWS_LOAD, type Scenario } from "./scenario.ts";
import type { Stage } from "./stage.ts";

const ON_STATEFUL_SET = hpa({ target: { kind: "StatefulSet" } });
const rollout = (options?: WorkloadOptions) => workload(ROLLOUT.apiVersion, ROLLOUT.kind, options);

const wrongReference = (name: string, target: object, names: string[], suggestion: string): Scenario => ({
  name,
  objects: [deployment(), hpa({ target })],
  hpaShows: "FailedGetScale",
  expected: { state: "Failing", reason: "TargetNotFound", names, fixNames: [suggestion] },
  fix: byItsPatch,
});

/** An admission policy that refuses every write to `/scale` in the namespace, except by one user. */
async function freezeScaling({ cluster: { api }, namespace }: Stage, exempt: string) {
  const common = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "freeze" } };
  await api.apply({
    ...common,
    kind: "ValidatingAdmissionPolicy",
    spec: {
      matchConstraints: {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        resourceRules: [
          { apiGroups: ["apps"], apiVersions: ["*"], operations: ["UPDATE"], resources: ["deployments/scale"] },
        ],
      },
      validations: [{ expression: `request.userInfo.username == "${exempt}"`, message: "change freeze" }],
    },
  });
  const spec = { policyName: "freeze", validationActions: ["Deny"] };
  await api.apply({ ...common, kind: "ValidatingAdmissionPolicyBinding", spec });
  const scale = `${pathOf("Deployment", namespace, "web")}/scale?dryRun=All`;
  await eventually(() => assert.rejects(api.patch(scale, { spec: { replicas: 3 } }), /change freeze/));
}

export const TARGETS: Scenario[] = [
  wrongReference("misspelt-target-name", { name: "webb" }, ["webb", '"web"'], "name web"),
  wrongReference("wrong-target-kind", { kind: "StatefulSet" }, ["StatefulSet"], "Deployment"),
  wrongReference("misspelt-target-kind", { kind: "Deploymnet" }, ["Deploymnet"], "Deployment"),
  wrongReference("wrong-target-group", { apiVersion: "extensions/v1beta1" }, ["extensions"], "apps"),
  {
    name: "target-deleted",
    objects: [deployment({ replicas: 4 }), hpa({ max: 4 })],
    load: perPod(200),
    async story(s) {
      await s.hpaShows("TooManyReplicas");
      await s.passesThrough({ state: "Degraded", reason: "CappedAtMax" });
      await s.delete("Deployment", "web");
    },
    hpaShows: /FailedGetScale.*\nScalingActive=True/,
    expected: {
      state: "Failing",
      reason: "TargetNotFound",
      replicas: { needed: undefined },
      conditions: { AbleToScale: "False", ScalingActive: "Unknown/Stale", ScalingLimited: "Unknown/Stale" },
    },
    earlierFaults: ["CappedAtMax"],
  },
  { name: "lower-case-kind", objects: [deployment(), hpa({ target: { kind: "deployment" } })], expected: FOLLOWS_LOAD },
  {
    name: "unknown-target-version",
    objects: [deployment(), hpa({ target: { apiVersion: "apps/v9" } })],
    expected: FOLLOWS_LOAD,
  },
  {
    name: "daemon-set-target",
    objects: [
      workload("apps/v1", "DaemonSet", { spec: { replicas: undefined, template: podTemplate() } }),
      hpa({ target: { kind: "DaemonSet" } }),
    ],
    hpaShows: "the server could not find the requested resource",
    expected: { state: "Failing", reason: "TargetNotScalable", names: ["DaemonSet"] },
  },
  {
    name: "target-without-scale",
    objects: [customObject(WITHOUT_SCALE), hpa({ target: WITHOUT_SCALE })],
    hpaShows: "FailedGetScale",
    expected: { state: "Failing", reason: "TargetNotScalable", names: [WITHOUT_SCALE.kind, "scale"] },
  },
  {
    name: "target-without-selector",
    objects: [workload(WITHOUT_SELECTOR.apiVersion, WITHOUT_SELECTOR.kind), hpa({ target: WITHOUT_SELECTOR })],
    prepare: runController(WITHOUT_SELECTOR),
    hpaShows: "InvalidSelector",
    expected: { state: "Failing", reason: "TargetNotScalable", names: ["selector"], fixNames: ["labelSelectorPath"] },
    fix: (s) => s.cluster.api.apply(crd(WITHOUT_SELECTOR, FULL_SCALE)),
  },
  {
    name: "selector-matches-no-pod",
    objects: [rollout({ spec: { publishedSelector: "app=other" } }), hpa({ target: ROLLOUT })],
    prepare: runController(ROLLOUT),
    hpaShows: "no metrics returned from resource metrics API",
    expected: { state: "Failing", reason: "NoReadyPods", names: ["selector"], fixNames: ["selector"] },
    fix: (s) =>
      s.cluster.api.patch(pathOf(ROLLOUT.kind, s.namespace, "web", ROLLOUT.apiVersion), {
        spec: { publishedSelector: null },
      }),
  },
  {
    name: "scaled-to-zero",
    objects: [deployment({ replicas: 0 }), hpa()],
    hpaShows: "ScalingDisabled",
    expected: { state: "Inactive", reason: "ScaledToZero", names: [/wake/], conditions: { Healthy: "True" } },
    fix: (s) => s.kubectl("scale", "deployment/web", "--replicas=1"),
  },
  {
    name: "zero-under-keda",
    objects: [deployment({ replicas: 0 }), customObject(SCALED_OBJECT), hpa({ metadata: ownedBy(SCALED_OBJECT) })],
    hpaShows: "ScalingDisabled",
    expected: { state: "Healthy", reason: "IdleAtZero", names: [/KEDA|ScaledObject/] },
  },
  {
    name: "zero-under-flagger",
    objects: [
      deployment({ replicas: 0 }),
      customObject(CANARY),
      { ...deployment({ name: "web-primary" }), metadata: { name: "web-primary", ...ownedBy(CANARY) } },
      hpa(),
    ],
    hpaShows: "ScalingDisabled",
    expected: { state: "Inactive", reason: "ScaledToZero", names: ["Flagger"], omits: [/not wake/] },
  },
  {
    name: "scale-write-denied",
    objects: [deployment(), hpa()],
    prepare: (s) => freezeScaling(s, "release-manager"),
    hpaShows: "FailedUpdateScale",
    expected: { state: "Failing", reason: "ScaleWriteRejected", names: ["change freeze"], replicas: { asked: 2 } },
    fix: (s) => freezeScaling(s, "system:serviceaccount:kube-system:horizontal-pod-autoscaler"),
  },
  {
    name: "replica-set-of-a-deployment",
    objects: [deployment()],
    async story(s) {
      const [owned] = await s.list("ReplicaSet");
      await s.create(hpa({ target: { kind: "ReplicaSet", name: owned!.metadata.name } }));
    },
    hpaShows: "SucceededRescale",
    expected: { state: "Degraded", reason: "ReplicasOverwritten", names: ["Deployment"], fixNames: ["Deployment"] },
    restless: true,
    fix: byItsPatch,
  },
  { name: "replica-set", objects: [replicaSet(), hpa({ target: { kind: "ReplicaSet" } })], expected: FOLLOWS_LOAD },
  { name: "stateful-set", objects: [statefulSet(), ON_STATEFUL_SET], expected: FOLLOWS_LOAD },
  {
    name: "stateful-set-without-request",
    objects: [statefulSet({ containers: [container("web")] }), ON_STATEFUL_SET],
    hpaShows: "missing request for cpu",
    expected: { state: "Failing", reason: "MissingRequest", names: ['"web"'], omits: [/injected/] },
    fix: byItsPatch,
    recoversTo: 2,
  },
  {
    name: "rollout",
    objects: [rollout(), hpa({ target: ROLLOUT })],
    prepare: runController(ROLLOUT),
    expected: FOLLOWS_LOAD,
  },
  {
    name: "rollout-without-request",
    objects: [rollout({ containers: [container("web")] }), hpa({ target: ROLLOUT })],
    prepare: runController(ROLLOUT),
    hpaShows: "missing request for cpu",
    expected: { state: "Failing", reason: "MissingRequest", names: ['"web"'], replicas: { ready: 2 } },
    async fix(s) {
      await s.applyPatch();
      // The stand-in for Argo Rollouts changes its one ReplicaSet's template, and replaces no pod.
      await eventually(async () =>
        assert((await s.get("ReplicaSet", "web-stable")).spec.template.spec.containers[0].resources.requests),
      );
      await s.kubectl("delete", "pods", "--all", "--wait=false");
    },
    recoversTo: 2,
  },
];
