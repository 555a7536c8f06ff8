import assert from "node:assert/strict";
import type { KubeObject } from "../harness/api.ts";
import { eventually } from "../harness/eventually.ts";
import { container, cpu, deployment, hpa } from "../harness/manifests.ts";
import {
  accepts,
  ACTIVE,
  countsFailures,
  failsToServe,
  givesHpaTo,
  IDLE,
  KEDA_HPA,
  kedaHpa,
  METRIC,
  notReady,
  PAUSED,
  READY,
  refuses,
  reports,
  scaledObject,
  scalesTo,
  triggerMetric,
  warns,
} from "./scaled-objects.ts";
import { byItsPatch, FOLLOWS_LOAD, type Scenario } from "./scenario.ts";

const NO_TARGET = `ScaledObject doesn't have correct scaleTargetRef specification: deployments.apps "wbe" not found`;
const NO_HPA = "failed to ensure HPA is correctly created for ScaledObject";
const TRIGGER_ERROR = "Triggers defined in ScaledObject are not working correctly";
const SOURCE_ERROR = "dial tcp 192.0.2.7:9090: connect: connection refused";
const NO_REDIS = "connection to redis failed: dial tcp 192.0.2.7:6379: connect: connection refused";
const BAD_PAUSE = 'failed to parse paused replica count: strconv.ParseInt: parsing "two": invalid syntax';
const ONE_NAME = { advanced: { horizontalPodAutoscalerConfig: { name: KEDA_HPA } } };
const AT_ZERO = { state: "Healthy", reason: "IdleAtZero" } as const;
const PAUSE = { "autoscaling.keda.sh/paused-replicas": "0" };

/** Unless it says otherwise, its trigger calls for 4 replicas. */
const underKeda = (scenario: Scenario): Scenario => ({ hpaName: KEDA_HPA, metrics: { [METRIC]: 40 }, ...scenario });

const WITHOUT_HPA: Scenario[] = [
  {
    name: "keda-wrong-target",
    objects: [deployment(), scaledObject({ scaleTargetRef: { name: "wbe" } })],
    prepare: refuses(NO_TARGET),
    expected: {
      state: "Failing",
      reason: "ScalerRefused",
      names: [NO_TARGET, "no HPA"],
      fixNames: ['Deployment "web"'],
    },
    fix: byItsPatch,
    async afterFix(s) {
      assert.equal((await s.get("ScaledObject", "web")).spec.scaleTargetRef.name, "web");
      await accepts(s);
    },
  },
  {
    name: "keda-bad-formula",
    objects: [deployment({ replicas: 0 }), scaledObject()],
    prepare: refuses(`${NO_HPA}: error validating formula in ScalingModifiers\nunknown name c (1:11)\n | float(a + c)`),
    expected: {
      state: "Failing",
      reason: "ScalerRefused",
      names: ["unknown name c"],
      patched: false,
      replicas: { asked: 0 },
    },
  },
  {
    name: "keda-never-looked",
    objects: [deployment(), scaledObject()],
    expected: { state: "Failing", reason: "ScalerRefused", names: ["made no HPA"], fixNames: ["keda-operator"] },
    fix: (s) => accepts(s),
  },
  {
    name: "keda-paused-without-hpa",
    objects: [deployment({ replicas: 0 }), scaledObject({}, PAUSE)],
    prepare: reports(READY, ACTIVE, PAUSED),
    expected: { state: "Inactive", reason: "Paused", names: ["paused-replicas"] },
  },
  {
    name: "keda-pause-refused",
    objects: [deployment(), scaledObject({}, { "autoscaling.keda.sh/paused-replicas": "two" })],
    async prepare(s) {
      await warns(s, "ScaledObjectCheckFailed", BAD_PAUSE);
      await refuses(BAD_PAUSE)(s);
    },
    expected: { state: "Degraded", reason: "ScalerRefused", names: [BAD_PAUSE] },
  },
  {
    name: "keda-paused-beside-an-hpa",
    hpaName: "web",
    objects: [deployment(), scaledObject({}, { "autoscaling.keda.sh/paused": "true" }), hpa()],
    prepare: reports(READY, ACTIVE, PAUSED),
    expected: FOLLOWS_LOAD,
  },
];

const WITH_HPA: Scenario[] = [
  {
    name: "keda-refused-edit",
    objects: [deployment(), scaledObject(), kedaHpa()],
    async story(s) {
      await s.patch("ScaledObject", "web", { spec: { scaleTargetRef: { name: "wbe" } } });
      await refuses(NO_TARGET)(s);
      await warns(s, "ScaledObjectCheckFailed", NO_TARGET);
    },
    expected: {
      state: "Degraded",
      reason: "ScalerRefused",
      names: [NO_TARGET],
      omits: ["trigger"],
      replicas: { ready: 4 },
    },
    async fix(s) {
      await s.patch("ScaledObject", "web", { spec: { scaleTargetRef: { name: "web" } } });
      await reports(READY, ACTIVE)(s);
    },
  },
  {
    name: "keda-wrote-no-metric",
    objects: [deployment(), scaledObject(), kedaHpa({ metrics: [] })],
    prepare: reports(READY, ACTIVE),
    hpaShows: "cpu resource utilization",
    expected: {
      state: "Degraded",
      reason: "ScalerOutOfSync",
      names: ['no metric for trigger "prometheus"', '"cpu", which no trigger asks for'],
      patched: false,
    },
    fix: (s) => s.edit(kedaHpa()),
  },
  {
    name: "keda-misses-an-edit",
    objects: [deployment(), scaledObject({ maxReplicaCount: 20 }), kedaHpa({ max: 3 })],
    prepare: reports(READY, ACTIVE),
    hpaShows: "TooManyReplicas",
    expected: {
      state: "Degraded",
      reason: "ScalerOutOfSync",
      names: ["maxReplicaCount is 20, and the HPA has 3"],
      findings: { CappedAtMax: "warning" },
    },
    async fix(s) {
      assert(!s.status()!.findings.some(({ patch }: KubeObject) => patch), "a patch would lower the declared maximum");
      await s.edit(kedaHpa({ max: 20 }));
    },
  },
  {
    name: "keda-follows-an-edit",
    objects: [deployment(), scaledObject(), kedaHpa()],
    prepare: reports(READY, ACTIVE),
    async story(s) {
      await s.patch("ScaledObject", "web", { spec: { maxReplicaCount: 20 } });
      await s.edit(kedaHpa({ max: 20 }));
    },
    expected: FOLLOWS_LOAD,
  },
  {
    name: "keda-source-down",
    objects: [deployment(), scaledObject(), kedaHpa()],
    async prepare(s) {
      failsToServe(s);
      await warns(s, "KEDAScalerFailed", SOURCE_ERROR);
      await reports(notReady("TriggerError", TRIGGER_ERROR), IDLE)(s);
    },
    async story(s) {
      await s.passesThrough({ state: "Degraded", reason: "ScalerFailing", names: ["TriggerError"] });
      const both = `Not ready because HPA is not healthy: FailedGetExternalMetric and SO is not healthy: TriggerError - ${TRIGGER_ERROR}`;
      await reports(notReady("ScalingDegraded", both), IDLE)(s);
    },
    hpaShows: "encountered error",
    expected: {
      state: "Degraded",
      reason: "ScalerFailing",
      names: ['trigger "prometheus"', SOURCE_ERROR, "ScalingDegraded"],
    },
    async fix(s) {
      s.cluster.metrics.fail("external", undefined, s.namespace);
      await reports(READY, ACTIVE)(s);
    },
  },
  {
    name: "keda-fallback-never-starts",
    objects: [deployment({ replicas: 0 }), scaledObject({ fallback: { failureThreshold: 3, replicas: 2 } }), kedaHpa()],
    async prepare(s) {
      await reports(READY, IDLE)(s);
      await warns(s, "KEDAScalerFailed", SOURCE_ERROR);
      await countsFailures(s, 1);
    },
    hpaShows: "ScalingDisabled",
    expected: { state: "Failing", reason: "ScalerFailing", names: [SOURCE_ERROR, "spec.fallback is not in force"] },
    async fix(s) {
      await countsFailures(s, 0);
      await reports(READY, ACTIVE)(s);
      await scalesTo(s, 1);
    },
  },
  {
    name: "keda-one-source-fails-all",
    objects: [
      deployment(),
      scaledObject({ triggers: [{ type: "prometheus" }, { type: "redis", name: "jobs" }] }),
      kedaHpa({ metrics: [METRIC, "s1-redis-jobs"].map(triggerMetric) }),
    ],
    async prepare(s) {
      failsToServe(s, `error getting scalers ${NO_REDIS}`);
      await warns(s, "KEDAScalerFailed", NO_REDIS);
      await reports(READY, ACTIVE)(s);
    },
    hpaShows: "error getting scalers",
    expected: {
      state: "Degraded",
      reason: "ScalerFailing",
      names: ['trigger "jobs" (redis)', NO_REDIS],
      omits: ["prometheus"],
    },
  },
  {
    name: "keda-cannot-reach-zero",
    objects: [deployment({ replicas: 1 }), scaledObject(), kedaHpa()],
    metrics: { [METRIC]: 0 },
    async prepare(s) {
      await warns(
        s,
        "KEDAScaleTargetDeactivationFailed",
        `Failed to deactivate apps/v1.Deployment ${s.namespace}/web from 1 to 0`,
      );
      await reports(READY, IDLE)(s);
    },
    expected: { state: "Degraded", reason: "ScaleWriteRejected", names: ["Failed to deactivate"] },
    fix: (s) => s.patch("ScaledObject", "web", { spec: { minReplicaCount: 1 } }),
    recoversTo: 1,
  },
  {
    name: "keda-one-name-for-two",
    objects: [deployment(), scaledObject(), kedaHpa()],
    prepare: reports(READY, ACTIVE),
    async story(s) {
      await s.passesThrough(FOLLOWS_LOAD);
      await s.create({
        ...scaledObject({ ...ONE_NAME, scaleTargetRef: { name: "mail" } }),
        metadata: { name: "mail" },
      });
      for (const name of ["mail", "web", "mail", "web"]) await givesHpaTo(s, name);
    },
    expected: { state: "Failing", reason: "ConflictingAutoscalers", names: ['ScaledObjects "mail" and "web"'] },
    fix: (s) => s.delete("ScaledObject", "mail"),
  },
  {
    name: "keda-blames-its-hpa",
    objects: [
      deployment({ containers: [container("web")] }),
      scaledObject({ minReplicaCount: 1, triggers: [{ type: "cpu", metadata: { value: "70" } }] }),
      kedaHpa({ metrics: [cpu(70)] }),
    ],
    prepare: reports(
      notReady(
        "HPAMetricsUnavailable",
        "ScaledObject is configured correctly but HPA is not healthy: FailedGetResourceMetric",
      ),
      ACTIVE,
    ),
    hpaShows: "missing request for cpu",
    expected: { state: "Failing", reason: "MissingRequest" },
  },
  {
    name: "keda-stuck-at-zero",
    objects: [deployment({ replicas: 0 }), scaledObject(), kedaHpa()],
    async prepare(s) {
      await reports(READY, ACTIVE)(s);
      await warns(
        s,
        "KEDAScaleTargetActivationFailed",
        `Failed to scale apps/v1.Deployment ${s.namespace}/web from -1 to 1`,
      );
    },
    hpaShows: "ScalingDisabled",
    expected: { state: "Failing", reason: "StuckAtZero", names: ["work waiting", "Failed to scale"] },
    fix: (s) => s.kubectl("scale", "deployment/web", "--replicas=1"),
  },
  {
    name: "keda-wakes",
    objects: [deployment({ replicas: 0 }), scaledObject(), kedaHpa()],
    prepare: reports(READY, IDLE),
    async story(s) {
      await s.passesThrough(AT_ZERO);
      await reports(READY, ACTIVE)(s);
      await scalesTo(s, 1);
    },
    expected: FOLLOWS_LOAD,
  },
  {
    name: "keda-idle-above-zero",
    objects: [
      deployment({ replicas: 3 }),
      scaledObject({ idleReplicaCount: 1, minReplicaCount: 3 }),
      kedaHpa({ min: 3 }),
    ],
    metrics: { [METRIC]: 0 },
    prepare: reports(READY, IDLE),
    async story(s) {
      await scalesTo(s, 1);
      await eventually(async () => assert.equal((await s.get("Deployment", "web")).spec.replicas, 3));
    },
    expected: { state: "Degraded", reason: "ReplicasOverwritten", names: ["idleReplicaCount"], replicas: { ready: 3 } },
    fix: (s) => s.patch("ScaledObject", "web", { spec: { idleReplicaCount: null } }),
    recoversTo: 3,
  },
  {
    name: "keda-idle-at-zero",
    objects: [
      deployment({ replicas: 0 }),
      scaledObject({ idleReplicaCount: 0, minReplicaCount: 3 }),
      kedaHpa({ min: 3 }),
    ],
    prepare: reports(READY, IDLE),
    hpaShows: "ScalingDisabled",
    expected: AT_ZERO,
  },
];

export const KEDA: Scenario[] = [...WITH_HPA, ...WITHOUT_HPA].map(underKeda);
