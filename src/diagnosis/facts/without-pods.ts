// Asks the model what the controller would propose with and without some of the selected pods.
import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isPerPod, isReady, isResource, type PodUsage, usageByPod } from "../../autoscaling/pod-groups.ts";
import { proposeFromUsage, proposeFromValue } from "../../autoscaling/proposal.ts";
import { requestOf, sum } from "../../autoscaling/requests.ts";
import { valueOf } from "../snapshot.ts";
import type { Facts } from "./facts.ts";
import type { Load } from "./load.ts";
import { allowanceOf } from "./pod-loads.ts";

/** Whether the load of the removed pods disappears with them, or moves to the other pods. */
export type TheirWork = "goes" | "moves";

/** The largest of the metrics' proposals, before any bound. */
export function proposalWithout(facts: Facts, leftOut: readonly Pod[], theirWork: TheirWork): number {
  const gone = new Set(leftOut);
  const remaining = facts.pods.selected.filter((pod) => !gone.has(pod));
  // A Terminating pod gets no more work, and is not among the target's status.replicas.
  const serving = leftOut.filter(({ terminatingSince }) => terminatingSince === undefined);
  const change = { remaining, replicasGone: serving.length, handingOver: theirWork === "moves" ? serving : [] };
  const proposals = facts.metrics.map(
    ({ metric, load }) => load && (isPerPod(metric) ? perPodProposal : valueProposal)(facts, metric, load, change),
  );
  return Math.max(...proposals.map((replicas) => replicas ?? facts.context.asked));
}

interface Change {
  readonly remaining: readonly Pod[];
  readonly replicasGone: number;
  readonly handingOver: readonly Pod[];
}

function perPodProposal(facts: Facts, metric: Metric, load: Load, change: Change): number | undefined {
  const { snapshot, context } = facts;
  const sampled = usageByPod((isResource(metric) && valueOf(snapshot.evidence.samples)) || [], metric);
  // A pod without a sample is assumed to be at the level of the reading.
  const usageOf = ({ name, spec }: Pod): bigint =>
    sampled.get(name)?.milli ??
    BigInt(Math.round(load.ratio * allowanceOf(metric.target, requestOf(spec, metric, context.features))));
  // Memory does not move to other pods: each needs its own, however many there are.
  const handedOver = isResource(metric, "memory") ? 0n : sum(change.handingOver.map(usageOf));
  const share = handedOver / BigInt(Math.max(1, change.remaining.filter(isReady).length));

  const usage = new Map<string, PodUsage>();
  for (const pod of change.remaining.filter(({ phase }) => phase === "Running")) {
    usage.set(pod.name, { milli: usageOf(pod) + (isReady(pod) ? share : 0n), timestamp: Infinity, windowMs: 0 });
  }
  const proposal = proposeFromUsage(metric, change.remaining, usage, context);
  return proposal.failure ? undefined : proposal.replicas;
}

function valueProposal({ context }: Facts, metric: Metric, load: Load, change: Change): number | undefined {
  const { target } = metric;
  if (target.type === "Utilization") return undefined;
  // A total is the same however many pods there are. A Value may be one that they share, such as a latency.
  const growth = 1 + change.handingOver.length / Math.max(1, change.remaining.filter(isReady).length);
  const multiple = target.type === "AverageValue" ? load.demand : load.ratio * growth;
  const milli = BigInt(Math.round(multiple * Number(target.milli)));
  const statusReplicas = Math.max(1, context.statusReplicas - change.replicasGone);
  return proposeFromValue(metric, milli, change.remaining, { ...context, statusReplicas })?.replicas;
}
