// The quotas and the sets of nodes that are too small for all that grow into them at once.
import type { Resources } from "../autoscaling/objects.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import { groupBy } from "../common/group-by.ts";
import type { SchedulingSimulation } from "./scheduling.ts";
import { type PodDemand, poolShortages, replacements } from "./pools.ts";
import { chargeTo, quotaShortfalls, without } from "./quota.ts";
import type { Workload, WorkloadState } from "./reach.ts";
import type { Cluster } from "./cluster.ts";

export interface Shortage {
  readonly kind: "Quota" | "Nodes";
  readonly name: string;
  readonly quota?: ResourceQuota;
  /** By the quota's key, or by the resource. */
  readonly lacks: Resources;
  readonly workloads: readonly Workload[];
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

/** The priority below which pods make way for every one of these. */
export function commonRank(states: readonly WorkloadState[]): number {
  return states.reduce((least, { simulation }) => Math.min(least, simulation?.rank ?? least), Infinity);
}

/** Of pods that more nodes would give a place. Those that none would are their own HPA's matter. */
export function nodeShortages(cluster: Cluster, demands: readonly WorkloadDemand[]): Shortage[] {
  const workloads = new Map<SchedulingSimulation, Workload>();
  const growing = demands.flatMap(({ workload, simulation, replicas, placed }): PodDemand | [] => {
    if (!simulation || replicas <= placed) return [];
    workloads.set(simulation, workload);
    return { simulation, more: simulation.fitWithNewNodes(replicas - placed).more };
  });
  if (growing.length === 0) return [];

  const rank = commonRank(demands.filter(({ simulation }) => simulation && workloads.has(simulation)));
  const own = new Set(demands.flatMap(({ workload }) => workload.pods));
  const others = cluster.evicted.filter(({ pod, placement }) => !own.has(pod) && placement.priority >= rank);
  return poolShortages(cluster, [...growing, ...replacements(cluster, others)], rank)
    .map(({ name, lacks, simulations }) => ({
      kind: "Nodes" as const,
      name,
      lacks,
      workloads: simulations.flatMap((simulation) => workloads.get(simulation) ?? []),
    }))
    .filter((shortage) => shortage.workloads.length > 0);
}

/** One for each quota or name of nodes, with the largest amounts and all of the workloads. */
export function merged(shortages: readonly Shortage[]): Shortage[] {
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
