// Which pods the scheduler evicts for those of a higher priority that find no free capacity.
import type { BoundPod, Cluster, ClusterNode } from "./cluster.ts";
import type { Filter, SharedCapacity } from "./free-capacity.ts";
import type { Resources } from "../autoscaling/objects.ts";

export interface Preemption {
  readonly placed: number;
  readonly victims: readonly BoundPod[];
  /** Pods of no higher priority on other nodes, which the scheduler might preempt instead. */
  readonly alternatives: readonly BoundPod[];
}

export interface Preemptor {
  readonly priority: number;
  readonly requests: Resources;
  readonly nodes: readonly ClusterNode[];
  /** Its placement rules, which have counted the pods that it has placed so far. */
  readonly filters: readonly Filter[];
}

/** Places up to `wanted` pods by preemption, and frees their victims' share of `capacity`. */
export function preempt(cluster: Cluster, capacity: SharedCapacity, preemptor: Preemptor, wanted: number): Preemption {
  const { priority, requests, nodes, filters } = preemptor;
  const lower = cluster.podsBelow(priority);
  const candidates = new Map<ClusterNode, readonly BoundPod[]>();
  const consider = (node: ClusterNode): void => {
    const nodeVictims = capacity.victimsOn(node, requests, lower.get(node) ?? []);
    if (nodeVictims) candidates.set(node, nodeVictims);
    else candidates.delete(node);
  };
  // Nodes without a victim matter too, once a pod elsewhere has let the placement rules admit them.
  if (wanted > 0 && lower.size > 0) nodes.forEach(consider);

  const all = [...filters, capacity.filterFor(requests)];
  const victims: BoundPod[] = [];
  let placed = 0;
  for (; placed < wanted; placed++) {
    const [best] = [...candidates]
      .filter(([node]) => filters.every((filter) => filter.admits(node)))
      .sort(([, a], [, b]) => byHarm(a, b));
    if (!best) break;
    const [node, nodeVictims] = best;
    for (const victim of nodeVictims) capacity.evict(victim);
    for (const filter of all) filter.add(node);
    victims.push(...nodeVictims);
    consider(node);
  }
  const highest = highestPriority(victims);
  const alternatives = [...candidates].flatMap(([node, nodeVictims]) =>
    highestPriority(nodeVictims) <= highest && victims.some((victim) => victim.node !== node) ? nodeVictims : [],
  );
  return { placed, victims, alternatives };
}

/**
 * The scheduler prefers the node whose victims have the lowest priority, then the fewest victims, then the youngest.
 */
function byHarm(a: readonly BoundPod[], b: readonly BoundPod[]): number {
  return (
    highestPriority(a) - highestPriority(b) ||
    a.length - b.length ||
    (b[0]?.pod.startedAt ?? 0) - (a[0]?.pod.startedAt ?? 0)
  );
}

function highestPriority(pods: readonly BoundPod[]): number {
  return pods.reduce((most, { placement }) => Math.max(most, placement.priority), Number.MIN_SAFE_INTEGER);
}
