// What KEDA's objects and messages mean.
import type { Hpa, Metric, ObjectCondition } from "./objects.ts";
import { isKeda, type ScaledObject } from "./owners.ts";
import { reportOf } from "./report.ts";

export const SCALED_OBJECT = { apiVersion: "keda.sh/v1alpha1", group: "keda.sh", kind: "ScaledObject" } as const;

/** KEDA moves such a target between zero and the HPA's range. */
export function restsAtZero(scaledObject: ScaledObject | undefined): boolean {
  return (scaledObject?.idleReplicas ?? scaledObject?.minReplicas) === 0;
}

/** A ScaledObject without an HPA is still an autoscaler. This placeholder HPA lets it be listed and diagnosed. */
export function standInFor(scaledObject: ScaledObject): Hpa {
  const { namespace, name, uid, createdAt, labels, asWritten, targetRef } = scaledObject;
  return {
    standIn: true,
    namespace,
    name: scaledObject.hpaName,
    uid,
    createdAt,
    labels,
    asWritten,
    owner: { group: SCALED_OBJECT.group, kind: SCALED_OBJECT.kind, name },
    targetRef,
    // KEDA itself moves the workload between zero and one.
    min: Math.max(1, scaledObject.minReplicas),
    max: Math.max(0, scaledObject.maxReplicas),
    metrics: [],
    status: { currentReplicas: 0, desiredReplicas: 0, readings: [] },
  };
}

/** `other`: a reason that we do not know. */
export type Trouble = "refused" | "trigger" | "scale-write" | "other";

const TROUBLES: ReadonlyMap<string, Trouble> = new Map([
  ["ScaledObjectCheckFailed", "refused"],
  ["ErrorGettingCurrentReplicas", "refused"],
  ["TriggerError", "trigger"],
  ["PartialTriggerError", "trigger"],
  ["ErrorScalingTarget", "scale-write"],
]);

/**
 * The problem that the Ready condition attributes to the ScaledObject itself. KEDA 2.20 also reports its HPA's problems
 * there.
 */
export function troubleOf(scaledObject: ScaledObject | undefined): Trouble | undefined {
  const ready = scaledObject?.ready;
  if (!ready || ready.status === "True" || ready.reason.startsWith("HPA")) return undefined;
  return TROUBLES.get(ownReasonOf(ready)) ?? (ready.status === "False" ? "other" : undefined);
}

/** ScalingDegraded reports two problems at once, and its message has the reason of each. */
function ownReasonOf({ reason, message }: ObjectCondition): string {
  return reason === "ScalingDegraded" ? (/SO is not healthy: (\w+)/.exec(message)?.[1] ?? reason) : reason;
}

/** Whether this metric error is keda-operator's own report of a failed trigger. */
export function isTriggerError(text: string): boolean {
  return metricBlamedIn(text) !== undefined || setupErrorIn(text) !== undefined;
}

/** The metric whose own source failed, where that is what the error says. */
export function metricBlamedIn(text: string): string | undefined {
  return /error when getting metric values metric:(\S+) encountered error/.exec(text)?.[1];
}

/**
 * After a failure KEDA sets up all the scalers of a ScaledObject anew. While one of them cannot connect, every metric
 * gets that one's error, and KEDA writes no more status.
 */
export function setupErrorIn(text: string): string | undefined {
  return /error when getting metric values error getting scalers:? ?(.*)/s.exec(text)?.[1];
}

/** KEDA names each metric after the index of its trigger, as in s0-prometheus. */
export function triggerIndexOf(metricName: Metric["name"]): number {
  return Number(/^s(\d+)-/.exec(metricName)?.[1]);
}

/** KEDA's adapter passes each request on to keda-operator. Without that it stays Available, and the requests hang. */
export type AdapterAnswer = "answered" | "hung";

const HUNG = /unable to return a response in the time allotted|establish gRPC connection to KEDA/;

/** What this HPA's last sync shows of keda-operator, if anything. */
export function adapterAnswerOf(hpa: Hpa, scaledObject?: ScaledObject): AdapterAnswer | undefined {
  if (!isKeda(hpa)) return undefined;
  const { readings, scalingActive } = reportOf(hpa);
  if (readings.some((reading) => typeof reading === "object" && reading.type === "External")) return "answered";
  if (scalingActive?.reason !== "FailedGetExternalMetric") return undefined;
  if (isTriggerError(scalingActive.message)) return "answered";
  // A source that is slow holds up a request too.
  return HUNG.test(scalingActive.message) && troubleOf(scaledObject) !== "trigger" ? "hung" : undefined;
}

/** One answer proves that keda-operator runs. */
export function isKedaSilent(answers: Readonly<Record<AdapterAnswer, number>>): boolean {
  return answers.hung > 0 && answers.answered === 0;
}
