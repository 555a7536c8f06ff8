// Finds the quotas and sets of nodes that are too small when all workloads scale up at once.
import type { Pod, Resources } from "../autoscaling/objects.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import { groupBy } from "../common/group-by.ts";
import { keyOf } from "../common/object-key.ts";
import { remembered } from "../common/remembered.ts";
import type { Cluster } from "./cluster.ts";
import { type Packing, type PodDemand, replacements, sharePools } from "./pools.ts";
import { chargeTo, quotaShortfalls, without } from "./quota.ts";
import type { GrowingWorkload, WorkloadState } from "./reach.ts";

export interface Shortage {
  readonly kind: "Quota" | "Nodes";
  readonly name: string;
  readonly quota?: ResourceQuota;
  /** By the quota's key, or by the resource. */
  readonly lacks: Resources;
  readonly workloads: readonly GrowingWorkload[];
}

/** The replicas that a workload asks for. */
export interface WorkloadDemand extends WorkloadState {
  readonly replicas: number;
}

export function quotaShortages(demands: readonly WorkloadDemand[]): Shortage[] {
  const growths = demands.flatMap(({ workload, replicas, evicted }) => {
    const { spec, existing, quotas } = workload;
    return spec ? quotas.map((quota) => ({ quota, workload, spec, evicted, more: replicas - existing + evicted })) : [];
  });
  return [...groupBy(growths, ({ quota }) => quota)].flatMap(([quota, all]) => {
    const shortfalls = quotaShortfalls(
      [
        without(
          quota,
          all.map(({ spec, evicted }) => ({ spec, more: evicted })),
        ),
      ],
      all,
    );
    const concerned = all.filter(
      ({ spec, more }) => more > 0 && shortfalls.some(({ resource }) => chargeTo(quota, spec)[resource]),
    );
    const lacks = Object.fromEntries(shortfalls.map(({ resource, short }) => [resource, short]));
    const workloads = concerned.map(({ workload }) => workload);
    return workloads.length > 0 ? { kind: "Quota" as const, name: quota.name, quota, lacks, workloads } : [];
  });
}

/** The preemptions that a workload causes and suffers. */
export interface Evictions {
  /** The pods that are preempted for it. */
  readonly victims: Pod[];
  /** `lost` of its own pods are preempted, and the scheduler might pick `exposed` more instead of other victims. */
  lost: number;
  exposed: number;
  /** The workloads that preempt its pods, each as namespace/name. */
  readonly preemptors: string[];
}

/**
 * A shortage counts only the pods that more nodes would help. Pods that fit on no new node either are reported for
 * their own HPA.
 */
export function shareNodes(
  cluster: Cluster,
  demands: readonly WorkloadDemand[],
): { shortages: Shortage[]; evictions: ReadonlyMap<GrowingWorkload, Evictions> } {
  const growing = demands.flatMap(({ simulation, replicas, placed }): PodDemand | [] =>
    simulation && replicas > placed ? { simulation, more: simulation.fitWithNewNodes(replicas - placed).more } : [],
  );
  if (growing.length === 0 && cluster.evicted.length === 0) return { shortages: [], evictions: new Map() };

  const owners = new Map<Pod, GrowingWorkload>();
  for (const { workload, simulation } of demands) {
    for (const pod of workload.pods) owners.set(pod, workload);
    if (simulation) owners.set(simulation.next.pod, workload);
  }
  // An evicted pod that all of these workloads can preempt takes no capacity from them.
  const lowestRank = demands.reduce((least, { simulation }) => Math.min(least, simulation?.rank ?? least), Infinity);
  const others = cluster.evicted.filter(({ pod, placement }) => !owners.has(pod) && placement.priority >= lowestRank);
  const { shortages, preemptions } = sharePools(cluster, [...growing, ...replacements(cluster, others)], owners);
  const evictions = evictionsOf(preemptions, owners);
  // A workload is not short if it loses only pods that it does not need.
  const short = new Set(
    demands.flatMap(({ workload, replicas, placed }) =>
      replicas > placed - (evictions.get(workload)?.lost ?? 0) ? workload : [],
    ),
  );
  return {
    shortages: shortages
      .map(({ name, lacks, simulations }) => ({
        kind: "Nodes" as const,
        name,
        lacks,
        workloads: [...new Set(simulations.flatMap(({ next }) => owners.get(next.pod) ?? []))].filter((one) =>
          short.has(one),
        ),
      }))
      .filter(({ workloads }) => workloads.length > 0),
    evictions,
  };
}

function evictionsOf(
  preemptions: Packing["preemptions"],
  owners: ReadonlyMap<Pod, GrowingWorkload>,
): Map<GrowingWorkload, Evictions> {
  const evictions = new Map<GrowingWorkload, Evictions>();
  const of = (pod: Pod): Evictions | undefined => {
    const workload = owners.get(pod);
    return workload && remembered(evictions, workload, () => ({ victims: [], lost: 0, exposed: 0, preemptors: [] }));
  };
  for (const [{ next }, { victims, alternatives }] of preemptions) {
    const { namespace, name, owner } = next.pod;
    const preemptor = keyOf(owners.get(next.pod) ?? { namespace, name: owner?.name ?? name });
    of(next.pod)?.victims.push(...victims.map(({ pod }) => pod));
    for (const [fate, pods] of [["lost", victims] as const, ["exposed", alternatives] as const]) {
      for (const loser of pods.flatMap(({ pod }) => of(pod) ?? [])) {
        loser[fate]++;
        if (!loser.preemptors.includes(preemptor)) loser.preemptors.push(preemptor);
      }
    }
  }
  return evictions;
}

/** One shortage for each quota or set of nodes, with the largest amounts and all of the workloads. */
export function mergeShortages(shortages: readonly Shortage[]): Shortage[] {
  const groups = groupBy(shortages, ({ quota, name }) => quota ?? name).values();
  return [...groups].map((alike) =>
    alike.reduce((a, b) => {
      const larger = Object.entries(b.lacks).filter(([resource, amount]) => amount > (a.lacks[resource] ?? 0n));
      return {
        ...a,
        lacks: { ...a.lacks, ...Object.fromEntries(larger) },
        workloads: [...new Set([...a.workloads, ...b.workloads])],
      };
    }),
  );
}
