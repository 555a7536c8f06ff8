// How far one HPA can go if it alone grows, and what stops it there.
import type { Pod, PodSpec } from "../autoscaling/objects.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import type { Placement } from "../autoscaling/scheduling.ts";
import { SchedulingSimulation } from "./scheduling.ts";
import { type Demand, replicasForLoad } from "./demand.ts";
import { HOSTNAME } from "./placement.ts";
import { chargeTo, freeQuotaFor, unspecifiedKey, without } from "./quota.ts";
import type { Cluster } from "./cluster.ts";

/** An HPA with its workload, as far as its growth is concerned. */
export interface GrowingWorkload {
  readonly namespace: string;
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** Something other than `max` that holds the replicas where they are, such as a pause. */
  readonly freeze?: Cap;
  /** The Ready pods that it has when the time is up, where its scale-up rules get it to its need only later. */
  readonly tooSlow?: Cap;
  /** Why the API server refuses its next pod. A full quota does not, once a pod of its own has gone. */
  readonly podRefusal?: { readonly limit: Limit; readonly isFullQuota?: boolean };
  /** The highest count that the API server lets anyone write to its `/scale`, where that is below `max`. */
  readonly scaleRefusal?: Cap;
  readonly demand: Demand;
  /** Its pods that count towards the replicas, where they are known, and how many exist. */
  readonly pods: readonly Pod[];
  readonly existing: number;
  /** What its next pod will be, once admitted. */
  readonly spec?: PodSpec;
  /** The pod that its next one will be like: from a dry run, or else a live one. */
  readonly model?: { readonly pod: Pod; readonly placement: Placement };
  /** Workloads under one quota have the same object for it. */
  readonly quotas: readonly ResourceQuota[];
  /** What could not be read of what its new pods will meet. */
  readonly unknowns: readonly string[];
  /** Why its new pods may not serve as its present ones do. It is said only where nothing else is. */
  readonly newPodsDoubt?: string;
}

export interface Limit {
  readonly kind: "MaxReplicas" | "Quota" | "Nodes" | "Placement" | "Admission" | "Behavior";
  readonly name: string;
  readonly message: string;
}

export interface Cap {
  readonly replicas: number;
  readonly limit: Limit;
}

/** A workload among the nodes that are left. Without `simulation`, nothing is known of them. */
export interface WorkloadState {
  readonly workload: GrowingWorkload;
  /** Its pods that are lost. Their replacements must pass the quotas again. */
  readonly evicted: number;
  /** Its pods that have a node. */
  readonly placed: number;
  readonly simulation?: SchedulingSimulation;
  /** What is not modelled, and may keep it below the count that is worked out. */
  readonly unmodelled: readonly string[];
}

export function neededBy(
  { demand, min, max }: Pick<GrowingWorkload, "demand" | "min" | "max">,
  factor: number,
): number {
  return Math.max(min, demand.unmoved ?? 0, replicasForLoad(demand, factor, max));
}

export function ownCap({ workload: { name, min, max, freeze } }: WorkloadState): Cap {
  if (freeze && freeze.replicas < max) return freeze;
  const message = min === max ? `it is pinned: minReplicas and maxReplicas are both ${max}` : `maxReplicas is ${max}`;
  return { replicas: max, limit: { kind: "MaxReplicas", name, message } };
}

/** What refuses its pods or its replicas outright. No amount of quota lifts those. */
export function refusalCaps({ workload, evicted }: WorkloadState): Cap[] {
  const { existing, podRefusal, scaleRefusal } = workload;
  const limit = unspecifiedLimit(workload) ?? podRefusal?.limit;
  const replicas = podRefusal?.isFullQuota && limit === podRefusal.limit ? existing : existing - evicted;
  return [limit ? { replicas, limit } : [], scaleRefusal ?? []].flat();
}

function unspecifiedLimit({ quotas, spec }: GrowingWorkload): Limit | undefined {
  for (const quota of quotas) {
    const key = spec && unspecifiedKey(quota, spec);
    const message = `quota "${quota.name}" refuses pods that do not specify ${key}`;
    if (key) return { kind: "Quota", name: quota.name, message };
  }
  return undefined;
}

/** Of equal ones, the first. */
function lowest(first: Cap, others: readonly (Cap | undefined)[]): Cap {
  return others.reduce<Cap>((least, cap) => (cap && cap.replicas < least.replicas ? cap : least), first);
}

/** The lowest of those that its namespace sets. */
export function admissionCap(state: WorkloadState): Cap {
  const {
    workload: { quotas, spec, existing },
    evicted,
  } = state;
  const free =
    spec &&
    freeQuotaFor(
      quotas.map((quota) => without(quota, [{ spec, more: evicted }])),
      spec,
    );
  const byQuota: Cap | undefined = free && {
    replicas: existing - evicted + free.more,
    limit: { kind: "Quota", name: free.quota, message: `quota "${free.quota}" runs out of ${free.resource}` },
  };
  return lowest(ownCap(state), [...refusalCaps(state), byQuota]);
}

export function reachOf(state: WorkloadState): Cap {
  const { placed, simulation } = state;
  const admitted = lowest(admissionCap(state), [state.workload.tooSlow]);
  const fit = simulation?.fitAlone(admitted.replicas - placed);
  return fit?.limit ? { replicas: placed + fit.more, limit: fit.limit } : admitted;
}

export function stateOf(workload: GrowingWorkload, cluster: Cluster | undefined): WorkloadState {
  const { pods, model, spec } = workload;
  if (!cluster || !model || !spec) return { workload, evicted: 0, placed: workload.existing, unmodelled: [] };
  const simulation = new SchedulingSimulation(cluster, { placement: model.placement, pod: { ...model.pod, spec } });
  const nodes = pods.flatMap(({ node }) => cluster.nodeNamed(node) ?? []);
  const evicted = nodes.filter((node) => cluster.isLost(node)).length;
  const staying =
    evicted > 0 && isHeldUpByTerminatingPods(workload, cluster) ? ["evicted pods that stay Terminating"] : [];
  return {
    workload,
    evicted,
    // One on a node that is already down is about to be evicted too.
    placed: nodes.filter(({ ready }) => ready).length,
    simulation,
    unmodelled: [...simulation.unmodelled(new Set(pods)), ...staying],
  };
}

/** No kubelet ends the pods of an unreachable node. They keep their name, their domain and their `count/pods`. */
function isHeldUpByTerminatingPods({ model, quotas, spec }: GrowingWorkload, { loss }: Cluster): boolean {
  return (
    model?.pod.owner?.kind === "StatefulSet" ||
    model?.placement.antiAffinity.some(({ topologyKey }) => ![HOSTNAME, loss?.label].includes(topologyKey)) === true ||
    quotas.some((quota) => spec && chargeTo(quota, spec)["count/pods"])
  );
}
