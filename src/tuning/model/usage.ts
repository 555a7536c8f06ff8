// What an HPA's pods requested and used. It needs no model, so an HPA that cannot be tuned has it too.
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { podSizeOf } from "./pod-size.ts";
import { hoursOf } from "./spans.ts";
import type { TuningInput } from "./input.ts";

export interface Usage {
  /** The time that these figures are of. */
  readonly hours: number;
  /** Means over that time. */
  readonly requestedCores?: number;
  readonly usedCores?: number;
  readonly hoursAtMin: number;
  readonly hoursAtMax: number;
}

/** `replicas` has NaN where they are not known. */
export function usageOf(
  input: Pick<TuningInput, "hpa" | "pod" | "history" | "settings">,
  replicas: Float64Array,
): Usage {
  const { hpa, pod, history } = input;
  const { cpu, index } = podCpuOf(input);
  const { cores = NaN } = podSizeOf(pod);
  const periods = history.periods ?? [{ from: 0, targets: [], requests: [] }];
  const sums = { syncs: 0, atMin: 0, atMax: 0, requested: 0, used: 0, measured: 0 };
  for (const [at, { from, min = hpa.min, max = hpa.max, requests }] of periods.entries()) {
    const requested = (requests[index] ?? 1000 * cores) / 1000;
    for (let sync = from; sync < (periods[at + 1]?.from ?? replicas.length); sync++) {
      const [count = NaN, milli = NaN] = [replicas[sync], cpu?.[sync]];
      if (Number.isNaN(count)) continue;
      sums.syncs++;
      sums.atMin += Number(count <= min);
      sums.atMax += Number(count >= max);
      sums.requested += count * requested;
      sums.measured += Number(!Number.isNaN(milli));
      sums.used += milli / 1000 || 0;
    }
  }
  const known = (mean: number): number | undefined => (Number.isNaN(mean) ? undefined : mean);
  return {
    hours: hoursOf(input, sums.syncs),
    requestedCores: known(sums.requested / sums.syncs),
    usedCores: known(sums.used / sums.measured),
    hoursAtMin: hoursOf(input, sums.atMin),
    hoursAtMax: hoursOf(input, sums.atMax),
  };
}

/** The millicores that all pods used, and the index of the metric that measures them, or -1. */
export function podCpuOf({ hpa, history }: Pick<TuningInput, "hpa" | "history">): {
  cpu?: Float64Array;
  index: number;
} {
  const index = hpa.metrics.findIndex((metric) => isResource(metric, "cpu") && metric.container === undefined);
  return { cpu: history.loads[index] ?? history.cpu, index };
}

/** A run's replicas, with NaN outside the stretches. */
export function knownReplicas({ stretches }: Replay, { replicas }: Run): Float64Array {
  const known = new Float64Array(replicas.length).fill(NaN);
  for (const { from, to } of stretches) known.set(replicas.subarray(from, to), from);
  return known;
}
