import type { Metric, MetricTarget, Pod } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { proposeFromSamples } from "../../autoscaling/proposal.ts";
import type { PodRequest } from "../../autoscaling/requests.ts";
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
    const allowed = allowanceOf(target, request);
    return group === "counted" && allowed > 0 ? { pod, usage, ratio: Number(usage) / allowed } : [];
  });
}

/** What the target allows a pod with this request to use, in thousandths. */
export function allowanceOf(target: MetricTarget, request: PodRequest | undefined): number {
  if (target.type !== "Utilization") return Number(target.milli);
  return request?.state === "found" ? (Number(request.milli) * target.percent) / 100 : 0;
}
