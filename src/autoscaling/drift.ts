// Where an HPA is not what its ScaledObject declares.
import { triggerIndexOf } from "./keda.ts";
import type { Hpa, Metric } from "./objects.ts";
import { fullPauseOf, type ScaledObject, type TriggerSummary } from "./owners.ts";
import { isResource } from "./pod-groups.ts";

export type Drift =
  | { readonly in: "minReplicaCount" | "maxReplicaCount"; readonly declared: number; readonly inForce: number }
  | { readonly in: "scaleTargetRef"; readonly declared: Hpa["targetRef"]; readonly inForce: Hpa["targetRef"] }
  /** The HPA has no metric for the trigger, the metric has no trigger, or the two have different targets. */
  | { readonly in: "missing"; readonly trigger: TriggerSummary }
  | { readonly in: "extra"; readonly metric: Metric }
  | { readonly in: "target"; readonly trigger: TriggerSummary; readonly metric: Metric };

const COMPOSITE_METRIC = "composite-metric";

/** Also empty if KEDA does not maintain an HPA for the ScaledObject, or has never reported on it. */
export function driftOf(hpa: Hpa, scaledObject: ScaledObject | undefined): Drift[] {
  if (!scaledObject?.ready || scaledObject.deleting || fullPauseOf(scaledObject) || hpa.standIn) return [];
  const { minReplicas, maxReplicas, targetRef } = scaledObject;
  const bounds = [
    // KEDA itself moves the workload between zero and one.
    { in: "minReplicaCount", declared: minReplicas, inForce: hpa.min, expected: Math.max(1, minReplicas) },
    { in: "maxReplicaCount", declared: maxReplicas, inForce: hpa.max, expected: maxReplicas },
  ] as const;
  const isSameTarget =
    targetRef.name === hpa.targetRef.name && targetRef.kind.toLowerCase() === hpa.targetRef.kind.toLowerCase();
  return [
    ...(isSameTarget ? [] : [{ in: "scaleTargetRef", declared: targetRef, inForce: hpa.targetRef } as const]),
    ...driftOfMetrics(hpa.metrics, scaledObject),
    ...bounds.flatMap(({ expected, ...bound }) => (expected === bound.inForce ? [] : bound)),
  ];
}

function driftOfMetrics(metrics: readonly Metric[], scaledObject: ScaledObject): Drift[] {
  // Without KEDA's prefix, nothing tells which trigger a metric is for.
  const isUntraceable = ({ type, name }: Metric): boolean =>
    type === "Unrecognized" || (type === "External" && name !== COMPOSITE_METRIC && Number.isNaN(triggerIndexOf(name)));
  if (metrics.some(isUntraceable)) return [];

  const pairs = scaledObject.triggers.map((trigger, index) => ({
    trigger,
    own: metrics.filter((metric) => isMetricOf(scaledObject, index, metric)),
  }));
  const ofTriggers = pairs.flatMap(({ trigger, own }): Drift | [] => {
    const [metric] = own;
    if (!metric) return { in: "missing", trigger };
    const agrees = metric.name === COMPOSITE_METRIC || own.some((one) => hasTargetOf(trigger, one));
    return agrees ? [] : { in: "target", trigger, metric };
  });
  const extra = metrics.filter((metric) => !pairs.some(({ own }) => own.includes(metric)));
  return [...ofTriggers, ...extra.map((metric) => ({ in: "extra", metric }) as const)];
}

function isMetricOf({ triggers, triggerContainers, hasFormula }: ScaledObject, index: number, metric: Metric): boolean {
  const type = triggers[index]?.type;
  if (type === "cpu" || type === "memory") {
    return isResource(metric, type) && metric.container === (triggerContainers[index] || undefined);
  }
  if (metric.type !== "External") return false;
  return hasFormula ? metric.name === COMPOSITE_METRIC : triggerIndexOf(metric.name) === index;
}

function hasTargetOf({ targetMilli }: TriggerSummary, { target }: Metric): boolean {
  if (targetMilli === undefined) return true;
  const inForce = target.type === "Utilization" ? target.percent * 1000 : Number(target.milli);
  // KEDA converts the value to a float and truncates it, so it may be off by one.
  return Math.abs(inForce - Number(targetMilli)) <= 1;
}
