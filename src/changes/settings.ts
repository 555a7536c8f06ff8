// Turns new autoscaling settings into changes of an HPA or of a ScaledObject.
import type { Hpa, Metric } from "../autoscaling/objects.ts";
import type { ScaledObject } from "../autoscaling/owners.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { missingForTarget, takesIntegerTarget, targetField, type Trigger, triggerOf } from "../autoscaling/triggers.ts";
import { type Mapping, mappingOf } from "../common/mapping.ts";
import { formatMilli } from "../common/quantity.ts";
import { type Change, type Field, type ObjectRef, pathOf } from "./change.ts";
import { type Autoscaled, type BehaviorChange, type Revision, reviseObject, type SettingsChange } from "./edit.ts";
import { fieldAt, isList } from "./fields.ts";

type Source = Pick<ObjectRef, "kind" | "name">;
type FieldChange = Omit<Change, "object">;

export const KEDA_BEHAVIOR = ["spec", "advanced", "horizontalPodAutoscalerConfig", "behavior"];

/** What the API server gives an HPA that lists no metric. */
export const DEFAULT_METRICS = [
  { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } },
];

/** Undefined unless every part of the change can be written. */
export function reviseSettings(autoscaled: Autoscaled, source: Source, to: SettingsChange): Revision | undefined {
  const { hpa, owners } = autoscaled;
  const spec = specOf(autoscaled, source);
  const parts = source.kind === "ScaledObject" ? ofScaledObject(hpa, owners.scaledObject, to) : ofHpa(hpa, spec, to);
  if (!parts.every((part) => part !== undefined)) return undefined;
  return reviseObject(source, parts.flat(), spec);
}

/**
 * The spec as it is written. Undefined in the operator, which does not keep it, and for a ScaledObject that was not
 * read.
 */
export function specOf({ hpa, owners }: Autoscaled, { kind }: Source): Mapping | undefined {
  if (kind === "ScaledObject") return owners.scaledObject?.asWritten?.spec;
  const spec = hpa.asWritten?.spec;
  return spec && { ...spec, metrics: isList(spec.metrics) && spec.metrics.length > 0 ? spec.metrics : DEFAULT_METRICS };
}

function ofHpa(hpa: Hpa, spec: Mapping | undefined, to: SettingsChange): (FieldChange[] | undefined)[] {
  const ofMetric = (metric: Metric, within: readonly string[], value?: unknown): FieldChange[] | undefined => {
    const field = [...metricField(hpa, metric), ...within];
    return spec && [{ field, from: fieldAt({ spec }, pathOf(field)), to: value }];
  };
  return [
    ofSpec("minReplicas", hpa.min, to.minReplicas),
    ofSpec("maxReplicas", hpa.max, to.maxReplicas),
    ...Array.from(to.targets ?? [], ([metric, amount]) => {
      const { type } = metric.target;
      const [field, value] =
        type === "Utilization" ? ["averageUtilization", amount] : [asField(type), formatMilli(BigInt(amount))];
      return ofMetric(metric, [asField(metric.type), "target", field], value);
    }),
    ...(to.without ?? []).map((metric) => ofMetric(metric, [])),
    ofBehavior(["spec", "behavior"], spec?.behavior, to.behavior),
    // An HPA has no cooldown.
    to.cooldownSeconds === undefined ? [] : undefined,
  ];
}

function metricField({ metrics }: Hpa, metric: Metric): Field {
  const { type, name, container } = metric;
  const source = isResource(metric) ? { name, container } : { metric: { name } };
  return ["spec", "metrics", { index: metrics.indexOf(metric), match: { type, [asField(type)]: source } }];
}

function asField(type: string): string {
  return type.replace(/^./, (initial) => initial.toLowerCase());
}

/** Where the ScaledObject was not read, its HPA tells the present values. */
function ofScaledObject(hpa: Hpa, owner: ScaledObject | undefined, to: SettingsChange): (FieldChange[] | undefined)[] {
  const written = owner?.asWritten;
  const behavior = written ? fieldAt(written, KEDA_BEHAVIOR) : hpa.asWritten?.spec.behavior;
  return [
    ...Array.from(to.targets ?? [], ([metric, amount]) => retarget(triggerOf(owner, metric), metric, amount)),
    ...(to.without ?? []).map((metric) => {
      const trigger = triggerOf(owner, metric);
      // A report holds the removed trigger, and only these are sure to have no credentials.
      if (!trigger || !isResource(metric)) return undefined;
      const field = triggerField(trigger);
      return [{ field, from: fieldAt(written, pathOf(field)) }];
    }),
    ofSpec("minReplicaCount", owner?.minReplicas ?? hpa.min, to.minReplicas),
    ofSpec("maxReplicaCount", owner?.maxReplicas ?? hpa.max, to.maxReplicas),
    ofSpec("cooldownPeriod", written?.spec.cooldownPeriod, to.cooldownSeconds),
    ofBehavior(KEDA_BEHAVIOR, behavior, to.behavior),
  ];
}

function retarget(trigger: Trigger | undefined, metric: Metric, amount: number): FieldChange[] | undefined {
  const key = trigger && targetField(trigger);
  if (!trigger || !key || (takesIntegerTarget(trigger) && amount % 1000 !== 0)) return undefined;
  // Only the cpu and memory scalers take a quantity.
  const plain = metric.type === "External" ? String(amount / 1000) : formatMilli(BigInt(amount));
  const target = metric.target.type === "Utilization" ? String(amount) : plain;
  return [...missingForTarget(trigger), [key, target] as const].map(([name, to]) => ({
    field: [...triggerField(trigger), "metadata", name],
    from: trigger.metadata[name],
    to,
  }));
}

export function triggerField({ index, type }: Trigger): Field {
  return ["spec", "triggers", { index, match: { type } }];
}

function ofSpec(key: string, from: unknown, to: number | undefined): FieldChange[] {
  return to === undefined ? [] : [{ field: ["spec", key], from, to }];
}

function ofBehavior(home: Field, written: unknown, change: BehaviorChange = {}): FieldChange[] {
  return Object.entries(change).flatMap(([direction, rules]) =>
    Object.entries(mappingOf(rules)).flatMap(([key, to]) =>
      to === undefined ? [] : { field: [...home, direction, key], from: fieldAt(written, [direction, key]), to },
    ),
  );
}
