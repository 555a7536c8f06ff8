// What one metric's reading calls for. The status gives the ratio but not the number of pods behind it, so that number
// is worked out from the pods as they were when the status was written.
import type { Metric, MetricReading, Pod } from "../../autoscaling/objects.ts";
import { groupOf, isPerPod, isReady, type PodUsage } from "../../autoscaling/pod-groups.ts";
import { proposeFromValue, type ScalingContext } from "../../autoscaling/proposal.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { isAbove, isWithinTolerance } from "../../autoscaling/tolerance.ts";
import { settlingMs } from "../settings.ts";
import { readySince } from "./pods.ts";

export interface Load {
  /** The reading divided by its target. */
  readonly ratio: number;
  /** How many pods the controller is assumed to have counted. */
  readonly pods: number;
  /** The replicas that would put the metric exactly on target, unrounded. */
  readonly demand: number;
  readonly needed: number;
}

export interface LoadInputs {
  readonly context: ScalingContext;
  readonly rescale: ControllerReport["rescale"];
  readonly pods: readonly Pod[];
  /** A pod that turned Ready at or after this time cannot be in the reading. */
  readonly readingAt: number;
  /** The most pods that may have shared the load in the reading. */
  readonly mostSharing: number;
  /** This metric's demand in the previous diagnosis. */
  readonly previousDemand?: number;
  /** Whether the pods run at their CPU limit, so that each reads the same however many there are. */
  readonly throttled?: boolean;
  /** Samples by pod name, where they have been read. */
  readonly sampled?: { readonly usage: ReadonlyMap<string, PodUsage>; readonly readAt: number };
}

const ASSUMED_SAMPLE: PodUsage = { milli: 0n, timestamp: Infinity, windowMs: 0 };

export function loadOf(metric: Metric, reading: MetricReading, inputs: LoadInputs): Load | undefined {
  return isPerPod(metric) ? perPodLoad(metric, reading, inputs) : valueLoad(metric, reading, inputs);
}

/** What the controller compares with the target: a percentage, or milli-units. */
export function levelOf({ target }: Metric, reading: MetricReading): number | bigint | undefined {
  return { Utilization: reading.utilization, AverageValue: reading.averageValue, Value: reading.value }[target.type];
}

/** For a per-pod metric: the reading over its target. */
export function ratioOf({ target }: Metric, reading: MetricReading): number | undefined {
  const level = target.type === "Utilization" ? reading.utilization : reading.averageValue;
  if (level === undefined) return undefined;
  return Number(level) / (target.type === "Utilization" ? target.percent : Number(target.milli));
}

function perPodLoad(metric: Metric, reading: MetricReading, inputs: LoadInputs): Load | undefined {
  const { context, rescale } = inputs;
  const ratio = ratioOf(metric, reading);
  if (ratio === undefined) return undefined;

  // The pods that a scale-down removed were in the reading, and may be gone by now.
  if (rescale && rescale.to < rescale.from) {
    const demand = Math.min(ratio * rescale.from, rescale.to);
    return { ratio, pods: rescale.to, demand, needed: Math.ceil(demand) };
  }
  const grouped = inputs.pods
    .filter((pod) => !rescale || pod.createdAt < rescale.at)
    .map((pod) => ({ pod, group: groupOf(pod, usageInReading(pod, inputs), metric, context) }));
  const counted = grouped.flatMap(({ pod, group }) => (group === "counted" ? pod : []));
  if (counted.length === 0) return undefined;
  const asked = rescale?.from ?? context.asked;
  const allCounted =
    counted.length >= asked && grouped.every(({ group }) => group === "counted" || group === "ignored");
  const demand = steadyDemand(ratio, counted, inputs);
  // A reading may be on target only because of pods that have since gone.
  const aboveWithoutThem = demand > ratio * counted.length && isAbove(context.tolerance, demand / counted.length);
  const onTarget = isWithinTolerance(context.tolerance, ratio) && !aboveWithoutThem;
  return { ratio, pods: counted.length, demand, needed: allCounted && onTarget ? asked : Math.ceil(demand) };
}

/**
 * Samples lag behind the pods. For a while after a pod has come or gone, the reading may or may not include it, and so
 * only gives a range for the demand. The previous demand is kept while it lies in that range.
 */
function steadyDemand(ratio: number, counted: readonly Pod[], inputs: LoadInputs): number {
  const { previousDemand, mostSharing, throttled, readingAt, context } = inputs;
  if (previousDemand === undefined) return ratio * counted.length;
  const settledBy = readingAt - settlingMs(context.settings);
  // Where every pod is new, none of them can have been measured without the others.
  const fewest =
    counted.filter((pod) => throttled || !isReady(pod) || readySince(pod) <= settledBy).length || counted.length;
  return Math.min(Math.max(previousDemand, ratio * fewest), ratio * Math.max(counted.length, mostSharing));
}

function usageInReading(pod: Pod, { readingAt, sampled }: LoadInputs): PodUsage | undefined {
  const since = isReady(pod) ? readySince(pod) : pod.createdAt;
  if (pod.phase !== "Running" || since >= readingAt) return undefined;
  if (sampled && since < sampled.readAt) return sampled.usage.get(pod.name);
  return pod.waitingReason === undefined ? ASSUMED_SAMPLE : undefined;
}

function valueLoad(metric: Metric, reading: MetricReading, inputs: LoadInputs): Load | undefined {
  const { rescale, readingAt } = inputs;
  const context = rescale ? { ...inputs.context, asked: rescale.from, statusReplicas: rescale.from } : inputs.context;
  const pods = inputs.pods.filter((pod) => readySince(pod) < readingAt);
  const averaged = metric.target.type === "AverageValue";
  const total = averaged ? leastTotal(reading.averageValue, context.statusReplicas) : reading.value;
  const proposal = total === undefined ? undefined : proposeFromValue(metric, total, pods, context);
  if (!proposal) return undefined;
  const sharedBy = averaged ? context.statusReplicas : pods.filter(isReady).length;
  if (sharedBy === 0) return undefined;
  return { ratio: proposal.ratio, pods: sharedBy, demand: proposal.ratio * sharedBy, needed: proposal.replicas };
}

/** The status rounds the average up, so multiplying it back could ask for one replica too many. */
function leastTotal(average: bigint | undefined, replicas: number): bigint | undefined {
  if (average === undefined || average < 0n || replicas === 0) return undefined;
  return average === 0n ? 0n : (average - 1n) * BigInt(replicas) + 1n;
}
