// KEDA does not run here. These write what its operator writes: the HPA, the conditions and the Events.
import { type KubeObject, pathOf } from "../harness/api.ts";
import { warningOn } from "../harness/kubelet.ts";
import { averageValue, externalMetric, hpa, type HpaOptions } from "../harness/manifests.ts";
import { ownedBy, SCALED_OBJECT } from "./custom-resources.ts";
import type { Stage } from "./stage.ts";

export const KEDA_HPA = "keda-hpa-web";
export const METRIC = "s0-prometheus";

/** With one trigger, whose metric is METRIC. */
export const scaledObject = (spec: object = {}, annotations: object = {}): KubeObject => ({
  ...SCALED_OBJECT,
  metadata: { name: "web", annotations },
  spec: {
    scaleTargetRef: { name: "web" },
    maxReplicaCount: 10,
    triggers: [{ type: "prometheus", metadata: { threshold: "10" } }],
    ...spec,
  },
});

export const triggerMetric = (name: string) => externalMetric(name, averageValue("10"));

export const kedaHpa = (options: HpaOptions = {}) =>
  hpa({ name: KEDA_HPA, min: 1, metrics: [triggerMetric(METRIC)], ...options, metadata: ownedBy(SCALED_OBJECT) });

/** KEDA's conditions have no lastTransitionTime. */
const condition = (type: string, status: string, reason?: string, message?: string) => ({
  type,
  status,
  reason,
  message,
});

export const notReady = (reason: string, message: string, status = "False") =>
  condition("Ready", status, reason, message);
export const READY = condition(
  "Ready",
  "True",
  "ScaledObjectReady",
  "ScaledObject is defined correctly and is ready for scaling",
);
export const ACTIVE = condition("Active", "True", "ScalerActive", "Scaling is performed because triggers are active");
export const IDLE = condition(
  "Active",
  "False",
  "ScalerNotActive",
  "Scaling is not performed because triggers are not active",
);
export const PAUSED = condition("Paused", "True", "ScaledObjectPaused", "ScaledObject is paused");

export const reports =
  (...conditions: object[]) =>
  (s: Stage) =>
    s.cluster.api.patch(`${pathOf("ScaledObject", s.namespace, "web")}/status`, { status: { conditions } });

export const refuses = (message: string) =>
  reports(
    notReady("ScaledObjectCheckFailed", message),
    condition("Active", "Unknown", "UnknownState", "ScaledObject check failed"),
  );

export async function warns(s: Stage, reason: string, message: string) {
  await s.cluster.api.create(warningOn(await s.get("ScaledObject", "web"), reason, message));
}

export const scalesTo = (s: Stage, replicas: number) =>
  s.cluster.api.patch(`${pathOf("Deployment", s.namespace, "web")}/scale?fieldManager=keda`, { spec: { replicas } });

export async function accepts(s: Stage, options?: HpaOptions) {
  await s.create(kedaHpa(options));
  await reports(READY, ACTIVE)(s);
}

/** What KEDA does to an HPA for each of the ScaledObjects that name it. */
export async function givesHpaTo(s: Stage, name: string) {
  const { metadata, spec } = await s.get("ScaledObject", name);
  await s.patch("HorizontalPodAutoscaler", KEDA_HPA, {
    metadata: { ownerReferences: [{ ...SCALED_OBJECT, name, uid: metadata.uid, controller: true }] },
    spec: { scaleTargetRef: spec.scaleTargetRef },
  });
}

/** KEDA keeps this up only for a ScaledObject with a fallback. */
export const countsFailures = (s: Stage, numberOfFailures: number) =>
  s.cluster.api.patch(`${pathOf("ScaledObject", s.namespace, "web")}/status`, {
    status: { health: { [METRIC]: { numberOfFailures, status: numberOfFailures > 0 ? "Failing" : "Happy" } } },
  });

/** What the adapter answers for a trigger whose source fails. By default it does not pass on the source's own error. */
export const failsToServe = (s: Stage, error = `metric:${METRIC} encountered error`) => {
  const message = `rpc error: code = Unknown desc = error when getting metric values ${error}`;
  s.cluster.metrics.fail("external", { code: 500, message }, s.namespace);
};
