import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { proposeFromSamples } from "../../autoscaling/proposal.ts";
import type { Facts } from "./facts.ts";

export interface PodLoad {
  readonly pod: Pod;
  readonly usage: bigint;
  /** The pod's own usage over what the target allows it. */
  readonly ratio: number;
}

/** Of the target's own pods that the controller counts. Empty where there are no samples of this metric. */
export function podLoads({ snapshot, pods, context }: Facts, metric: Metric): PodLoad[] {
  const { samples } = snapshot.evidence;
  if (!isResource(metric) || samples?.state !== "found") return [];
  const { target } = metric;
  const { accounts } = proposeFromSamples(metric, pods.live, samples.value, context);
  return accounts.flatMap(({ pod, group, usage = 0n, request }) => {
    const requested = request?.state === "found" ? Number(request.milli) : 0;
    const allowed = target.type === "Utilization" ? (requested * target.percent) / 100 : Number(target.milli);
    return group === "counted" && allowed > 0 ? { pod, usage, ratio: Number(usage) / allowed } : [];
  });
}

export function median(values: readonly number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
