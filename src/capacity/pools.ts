// Simulates several workloads that scale up onto the same nodes at once.
import type { Pod, Resources } from "../autoscaling/objects.ts";
import { groupBy } from "../common/group-by.ts";
import { remembered } from "../common/remembered.ts";
import { type BoundPod, byOwner, type Cluster, type ClusterNode } from "./cluster.ts";
import { SharedCapacity } from "./free-capacity.ts";
import { ONE, plus, podSize } from "./pod-size.ts";
import type { Preemption } from "./preemption.ts";
import { SchedulingSimulation } from "./scheduling.ts";

export interface PodDemand {
  readonly simulation: SchedulingSimulation;
  readonly more: number;
}

export interface PoolShortage {
  readonly name: string;
  /** The total requests of the pods that found no node. */
  readonly lacks: Resources;
  /** The workloads whose pods may be the ones that stay Pending. */
  readonly simulations: readonly SchedulingSimulation[];
}

export interface Packing {
  /** How many pods of each demand are left without a node, if any. */
  readonly unplaced: ReadonlyMap<PodDemand, number>;
  readonly preemptions: ReadonlyMap<SchedulingSimulation, Preemption>;
}

/** The owners that make another pod for one that is evicted, even while that one is still Terminating. */
const REPLACING = ["ReplicaSet", "ReplicationController", "Job"];

/** The pods that will be created to replace evicted ones. */
export function replacements(cluster: Cluster, evicted: readonly BoundPod[], owners = REPLACING): PodDemand[] {
  const replaced = evicted.filter(({ pod }) => owners.includes(pod.owner?.kind ?? ""));
  return byOwner(replaced).flatMap(([first, ...rest]) => {
    const simulation = first && new SchedulingSimulation(cluster, first);
    return simulation ? { simulation, more: simulation.fitWithNewNodes(1 + rest.length).more } : [];
  });
}

/**
 * Each set of nodes that is too small for these demands together, and the preemptions. A preempted pod that finds no
 * other node counts as a shortage only if it is in `asked`, since overprovisioning placeholders are meant to be
 * preempted.
 */
export function sharePools(
  cluster: Cluster,
  demands: readonly PodDemand[],
  asked: Pick<ReadonlySet<Pod>, "has">,
): { shortages: PoolShortage[]; preemptions: Packing["preemptions"] } {
  // Small pods go first, which is the worst case: they fragment the capacity that large ones need.
  const bySize = demands.filter(({ more }) => more > 0).sort((a, b) => compareSize(a.simulation, b.simulation));
  const { unplaced, preemptions } = pack(cluster, bySize, asked, ({ simulation }) => simulation.rank);
  if (unplaced.size === 0) return { shortages: [], preemptions };

  // The pods that lost may also arrive first, and then only a higher priority displaces them. So that order is tried
  // too.
  const losersFirst = bySize.toSorted((a, b) => Number(unplaced.has(b)) - Number(unplaced.has(a)));
  const { unplaced: unplacedThen } = pack(cluster, losersFirst, asked, (demand) =>
    unplaced.has(demand) ? demand.simulation.priority : demand.simulation.rank,
  );
  const facesCompetition = competitionTest(unplaced);
  const atRisk = [...new Set([...bySize, ...unplaced.keys()])].filter(
    (demand) => unplaced.has(demand) || unplacedThen.has(demand) || facesCompetition(demand.simulation),
  );

  const pools = groupBy([...unplaced], ([{ simulation }]) =>
    simulation.nodes.length > 0 ? simulation.nodes : simulation.nodesName,
  );
  const shortages = [...pools.values()].map((losers) => {
    const own = new Set(losers.map(([{ simulation }]) => simulation));
    const pool = new Set(losers[0]?.[0].simulation.nodes);
    const overlaps = eachSetOnce((nodes) => nodes.some((node) => pool.has(node)));
    return {
      name: [...own].map(({ nodesName }) => nodesName).sort((a, b) => b.length - a.length)[0] ?? "",
      lacks: losers.reduce<Resources>((total, [{ simulation }, left]) => plus(total, takenBy(simulation), left), {}),
      simulations: atRisk.map(({ simulation }) => simulation).filter((one) => own.has(one) || overlaps(one.nodes)),
    };
  });
  return { shortages, preemptions };
}

/** Tests whether all of a workload's nodes are also wanted by unscheduled pods that it cannot preempt. */
function competitionTest(unplaced: Packing["unplaced"]): (simulation: SchedulingSimulation) => boolean {
  // A pod that fits nowhere anyway takes nothing from the others.
  const crowdedOut = [...unplaced].flatMap(([{ simulation, more }, left]) =>
    simulation.fitAlone(more).more > more - left ? simulation : [],
  );
  const tests = new Map<number, (nodes: readonly ClusterNode[]) => boolean>();
  return ({ rank, nodes: own }) =>
    remembered(tests, rank, () => {
      const rivals = crowdedOut.filter(({ priority }) => priority >= rank);
      const wanted = new Set([...new Set(rivals.map(({ nodes }) => nodes))].flat());
      return eachSetOnce((nodes) => nodes.every((node) => wanted.has(node)));
    })(own);
}

/**
 * Schedules the highest `precedence` first. That gives the state that preemption ends in, whatever the real order was.
 */
function pack(
  cluster: Cluster,
  demands: readonly PodDemand[],
  asked: Pick<ReadonlySet<Pod>, "has">,
  precedence: (demand: PodDemand) => number,
): Packing {
  const inOrder = (a: PodDemand, b: PodDemand): number => precedence(b) - precedence(a) || 0;
  const given = new Set(demands);
  const capacity = new SharedCapacity(cluster);
  const unplaced = new Map<PodDemand, number>();
  const preemptions = new Map<SchedulingSimulation, Preemption>();
  const queue = demands.toSorted(inOrder);
  let turn = 0;
  for (let demand = queue.shift(); demand; demand = queue.shift()) {
    const { simulation, more } = demand;
    // Each workload starts at the node where the last one stopped, since the scheduler fills the nodes evenly.
    const outcome = simulation.placeIn(capacity, more, turn);
    turn += outcome.placed;
    const counts = given.has(demand) || asked.has(simulation.next.pod);
    if (outcome.placed < more && counts) unplaced.set(demand, more - outcome.placed);
    if (outcome.victims.length === 0) continue;
    preemptions.set(simulation, outcome);
    queue.push(...replacements(cluster, outcome.victims, [...REPLACING, "StatefulSet"]));
    queue.sort(inOrder);
  }
  return { unplaced, preemptions };
}

function takenBy({ next }: SchedulingSimulation): Resources {
  const requests = Object.entries(podSize(next.pod.spec).requests).filter(([, amount]) => amount > 0n);
  return requests.length > 0 ? Object.fromEntries(requests) : { pods: ONE };
}

function compareSize(a: SchedulingSimulation, b: SchedulingSimulation): number {
  const [one, other] = [podSize(a.next.pod.spec).requests, podSize(b.next.pod.spec).requests];
  return Number((one.cpu ?? 0n) - (other.cpu ?? 0n) || (one.memory ?? 0n) - (other.memory ?? 0n));
}

/** Caches a test by the set of nodes, since most workloads accept the same few sets. */
function eachSetOnce(test: (nodes: readonly ClusterNode[]) => boolean): (nodes: readonly ClusterNode[]) => boolean {
  const known = new Map<readonly ClusterNode[], boolean>();
  return (nodes) => remembered(known, nodes, () => test(nodes));
}
