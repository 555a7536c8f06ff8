// Workloads that grow into the same nodes at once.
import type { Resources } from "../autoscaling/objects.ts";
import { groupBy } from "../common/group-by.ts";
import { SchedulingSimulation } from "./scheduling.ts";
import { ONE, plus, podSize } from "./pod-size.ts";
import { SharedCapacity } from "./free-capacity.ts";
import { byOwner, type ClusterNode, remembered, type BoundPod, type Cluster } from "./cluster.ts";

export interface PodDemand {
  readonly simulation: SchedulingSimulation;
  readonly more: number;
}

export interface PoolShortage {
  readonly name: string;
  /** What the pods that found no node request. */
  readonly lacks: Resources;
  /** Those that may be the ones to go without. */
  readonly simulations: readonly SchedulingSimulation[];
}

/** The owners that make another pod for one that is evicted. */
const REPLACING = ["ReplicaSet", "ReplicationController", "Job"];

/** What the evicted pods of workloads that are not asked about will take of the nodes that are left. */
export function replacements(cluster: Cluster, evicted: readonly BoundPod[]): PodDemand[] {
  const replaced = evicted.filter(({ pod }) => REPLACING.includes(pod.owner?.kind ?? ""));
  return byOwner(replaced).flatMap(([first, ...rest]) => {
    const simulation = first && new SchedulingSimulation(cluster, first);
    return simulation ? { simulation, more: simulation.fitWithNewNodes(1 + rest.length).more } : [];
  });
}

/** Each set of nodes that is too small for these demands together. Pods below `rank` make way for them. */
export function poolShortages(cluster: Cluster, demands: readonly PodDemand[], rank: number): PoolShortage[] {
  // Small pods that come first break up the room that large ones need, and nothing says that they will not.
  const inOrder = demands.filter(({ more }) => more > 0).sort((a, b) => compareSize(a.simulation, b.simulation));
  const unplaced = pack(cluster, inOrder, rank);
  if (unplaced.size === 0) return [];

  const losersFirst = inOrder.toSorted((a, b) => Number(unplaced.has(b)) - Number(unplaced.has(a)));
  const unplacedThen = pack(cluster, losersFirst, rank);
  // A pod that fits nowhere anyway takes nothing from the others.
  const crowdedOut = [...unplaced].filter(
    ([{ simulation, more }, left]) => simulation.fitAlone(more).more > more - left,
  );
  const contested = new Set([...new Set(crowdedOut.map(([{ simulation }]) => simulation.nodes))].flat());
  const isContested = eachSetOnce((nodes) => nodes.every((node) => contested.has(node)));
  const atRisk = inOrder.filter(
    (demand) => unplaced.has(demand) || unplacedThen.has(demand) || isContested(demand.simulation.nodes),
  );

  const pools = groupBy([...unplaced], ([{ simulation }]) =>
    simulation.nodes.length > 0 ? simulation.nodes : simulation.nodesName,
  );
  return [...pools.values()].map((losers) => {
    const own = new Set(losers.map(([{ simulation }]) => simulation));
    const pool = new Set(losers[0]?.[0].simulation.nodes);
    const overlaps = eachSetOnce((nodes) => nodes.some((node) => pool.has(node)));
    return {
      name: [...own].map(({ nodesName }) => nodesName).sort((a, b) => b.length - a.length)[0] ?? "",
      lacks: losers.reduce<Resources>((total, [{ simulation }, left]) => plus(total, takenBy(simulation), left), {}),
      simulations: atRisk.map(({ simulation }) => simulation).filter((one) => own.has(one) || overlaps(one.nodes)),
    };
  });
}

/** How many pods of each demand are left without a node, if any. */
function pack(cluster: Cluster, demands: readonly PodDemand[], rank: number): Map<PodDemand, number> {
  const room = new SharedCapacity(cluster, rank);
  const unplaced = new Map<PodDemand, number>();
  let turn = 0;
  for (const demand of demands) {
    // Each goes on where the last one stopped, since the scheduler fills the nodes evenly.
    const placed = demand.simulation.placeIn(room, demand.more, turn);
    turn += placed;
    if (placed < demand.more) unplaced.set(demand, demand.more - placed);
  }
  return unplaced;
}

function takenBy({ next }: SchedulingSimulation): Resources {
  const requests = Object.entries(podSize(next.pod.spec).requests).filter(([, amount]) => amount > 0n);
  return requests.length > 0 ? Object.fromEntries(requests) : { pods: ONE };
}

function compareSize(a: SchedulingSimulation, b: SchedulingSimulation): number {
  const [one, other] = [podSize(a.next.pod.spec).requests, podSize(b.next.pod.spec).requests];
  return Number((one.cpu ?? 0n) - (other.cpu ?? 0n) || (one.memory ?? 0n) - (other.memory ?? 0n));
}

/** Most workloads accept the same few sets of nodes. */
function eachSetOnce(test: (nodes: readonly ClusterNode[]) => boolean): (nodes: readonly ClusterNode[]) => boolean {
  const known = new Map<readonly ClusterNode[], boolean>();
  return (nodes) => remembered(known, nodes, () => test(nodes));
}
