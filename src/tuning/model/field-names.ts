// What the settings are called in the object that the user edits. Under KEDA that is the ScaledObject, and not its HPA.
import type { Metric } from "../../autoscaling/objects.ts";
import type { ScaledObject } from "../../autoscaling/owners.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { targetField, triggerOf } from "../../autoscaling/triggers.ts";
import { mappingOf } from "../../common/mapping.ts";

export interface FieldNames {
  readonly min: string;
  readonly max: string;
  /** For each metric. */
  readonly targets: readonly string[];
}

export function fieldNamesOf(metrics: readonly Metric[], scaledObject?: ScaledObject): FieldNames {
  const targets = metrics.map((metric) => targetName(metric, metrics, scaledObject));
  return scaledObject
    ? { min: "minReplicaCount", max: "maxReplicaCount", targets }
    : { min: "minReplicas", max: "maxReplicas", targets };
}

function targetName(metric: Metric, all: readonly Metric[], scaledObject: ScaledObject | undefined): string {
  if (!scaledObject || isResource(metric)) return `${metric.name} target`;
  const trigger = triggerOf(scaledObject, metric);
  if (!trigger) {
    const hasFormula = mappingOf(scaledObject.asWritten?.spec.advanced).scalingModifiers !== undefined;
    return hasFormula ? "scalingModifiers.target" : `${metric.name} target`;
  }
  const field = targetField(trigger) ?? `${trigger.type} threshold`;
  return all.filter((one) => !isResource(one)).length > 1 ? `triggers[${trigger.index}] ${field}` : field;
}
