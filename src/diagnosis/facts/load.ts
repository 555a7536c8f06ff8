// What one metric's reading calls for. The status gives the ratio but not the number of pods behind it, so that number
// is worked out from the pods as they were when the status was written.
import type { Metric, MetricReading, Pod } from "../../autoscaling/objects.ts";
import { groupOf, isPerPod, isReady, type Usage } from "../../autoscaling/pod-groups.ts";
import { proposeFromValue, type ScalingContext } from "../../autoscaling/proposal.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { isWithin } from "../../autoscaling/tolerance.ts";
import { readySince } from "./pods.ts";

export interface Load {
  /** The reading over its target. */
  readonly ratio: number;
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
  /** Samples by pod name, where they have been read. */
  readonly sampled?: { readonly usage: ReadonlyMap<string, Usage>; readonly readAt: number };
}

const ASSUMED_SAMPLE: Usage = { milli: 0n, timestamp: Infinity, windowMs: 0 };

export function loadOf(metric: Metric, reading: MetricReading, inputs: LoadInputs): Load | undefined {
  return isPerPod(metric) ? perPodLoad(metric, reading, inputs) : valueLoad(metric, reading, inputs);
}

function perPodLoad(metric: Metric, reading: MetricReading, inputs: LoadInputs): Load | undefined {
  const { target } = metric;
  const { context, rescale } = inputs;
  const level = target.type === "Utilization" ? reading.utilization : reading.averageValue;
  if (level === undefined) return undefined;
  const ratio = Number(level) / (target.type === "Utilization" ? target.percent : Number(target.milli));

  // The pods that a scale-down removed were in the reading, and may be gone by now.
  if (rescale && rescale.to < rescale.from) {
    const demand = Math.min(ratio * rescale.from, rescale.to);
    return { ratio, demand, needed: Math.ceil(demand) };
  }
  const groups = inputs.pods
    .filter((pod) => !rescale || pod.createdAt < rescale.at)
    .map((pod) => groupOf(pod, usageInReading(pod, inputs), metric, context));
  const counted = groups.filter((group) => group === "counted").length;
  if (counted === 0) return undefined;
  const asked = rescale?.from ?? context.asked;
  const allCounted = counted >= asked && groups.every((group) => group === "counted" || group === "ignored");
  const demand = ratio * counted;
  return { ratio, demand, needed: allCounted && isWithin(context.tolerance, ratio) ? asked : Math.ceil(demand) };
}

function usageInReading(pod: Pod, { readingAt, sampled }: LoadInputs): Usage | undefined {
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
  return { ratio: proposal.ratio, demand: proposal.ratio * sharedBy, needed: proposal.replicas };
}

/** The status rounds the average up, so multiplying it back could ask for one replica too many. */
function leastTotal(average: bigint | undefined, replicas: number): bigint | undefined {
  if (average === undefined || average < 0n || replicas === 0) return undefined;
  return average === 0n ? 0n : (average - 1n) * BigInt(replicas) + 1n;
}
