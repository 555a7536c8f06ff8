// Settings that may be tried, and how they differ from today's.
import { DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type { Hpa, Metric, PodSpec, ScalingRules } from "../../autoscaling/objects.ts";
import type { Limits } from "../../autoscaling/sync.ts";
import { isSameData } from "../../common/same-data.ts";
import type { BehaviorChange } from "../../changes/edit.ts";

export const RESOURCES = ["cpu", "memory"] as const;
export type Resource = (typeof RESOURCES)[number];

/** What may differ between two runs. For a worker under KEDA, `min` is the ScaledObject's, and may be zero. */
export interface Candidate extends Limits {
  /** For each metric: a percentage for Utilization, else milli-units. */
  readonly targets: readonly number[];
  /** The indexes of the metrics that are taken out. */
  readonly without?: readonly number[];
  /** Other requests for the main container, in milli-units. */
  readonly requests?: Readonly<Partial<Record<Resource, number>>>;
  /** The whole pod, where more than those requests may differ. Only `plan` has one: no search makes or stores it. */
  readonly pod?: PodSpec;
  /** KEDA's cooldownPeriod. */
  readonly cooldownMs?: number;
}

export function candidateOf({ min, max, behavior, metrics }: Hpa): Candidate {
  return { min, max, behavior, targets: metrics.map(targetOf) };
}

export function targetOf({ target }: Metric): number {
  return target.type === "Utilization" ? target.percent : Number(target.milli);
}

/** Whether the two are the same metric, whatever their targets' values. */
export function isSameMetric(one: Metric, other: Metric): boolean {
  return isSameData({ ...one, target: one.target.type }, { ...other, target: other.target.type });
}

/** The fields of `behavior` that differ from today's, or from the defaults that it would get. */
export function behaviorEdit(today: Candidate, { behavior }: Candidate): BehaviorChange | undefined {
  if (!behavior) return undefined;
  const edits = (["scaleUp", "scaleDown"] as const).flatMap((direction) => {
    const before = (today.behavior ?? DEFAULT_BEHAVIOR)[direction];
    const changed = Object.entries(behavior[direction]).filter(
      ([field, value]) => !isSameData(value, before[field as keyof ScalingRules]),
    );
    return changed.length > 0 ? [[direction, Object.fromEntries(changed)] as const] : [];
  });
  if (edits.length > 0) return Object.fromEntries(edits);
  // Its mere presence changes the controller's algorithm.
  return today.behavior ? undefined : { scaleUp: { stabilizationWindowSeconds: 0 } };
}

export function changedResources(today: Candidate, { requests = {} }: Candidate): Resource[] {
  return RESOURCES.filter((name) => requests[name] !== undefined && requests[name] !== today.requests?.[name]);
}
