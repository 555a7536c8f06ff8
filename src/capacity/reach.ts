// How far one HPA can go if it alone grows, and what stops it there.
import type { Pod, PodSpec } from "../autoscaling/objects.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import type { Placement } from "../autoscaling/scheduling.ts";
import { SchedulingSimulation } from "./scheduling.ts";
import { type Demand, replicasForLoad } from "./demand.ts";
import { HOSTNAME } from "./placement.ts";
import { chargeTo, freeQuotaFor, unspecifiedKey, without } from "./quota.ts";
import type { Cluster } from "./cluster.ts";

/** An HPA and its target, with all that decides how far it can scale up. */
export interface GrowingWorkload {
  readonly namespace: string;
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** Something other than `max` that holds the replicas where they are, such as a pause. */
  readonly freeze?: Cap;
  /** Set if its scale-up rules are too slow: the Ready pods that it has when the time is up. */
  readonly tooSlow?: Cap;
  /** Why the API server refuses its next pod. A full quota admits one again after one of its own pods has gone. */
  readonly podRefusal?: { readonly limit: Limit; readonly isFullQuota?: boolean };
  /** The highest count that the API server lets anyone write to its `/scale`, where that is below `max`. */
  readonly scaleRefusal?: Cap;
  readonly demand: Demand;
  /** Its pods that count towards the replicas, if they are known. `existing` is their number. */
  readonly pods: readonly Pod[];
  readonly existing: number;
  /** What its next pod will be, once admitted. */
  readonly spec?: PodSpec;
  /** A pod that is like its next one: the result of a dry run, or else a live pod. */
  readonly model?: { readonly pod: Pod; readonly placement: Placement };
  /** Workloads under the same quota share one object for it. */
  readonly quotas: readonly ResourceQuota[];
  /** The limits on its new pods that could not be read. */
  readonly unknowns: readonly string[];
  /** Why its new pods may not work as its present ones do. It is reported only if there is no other problem. */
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

/** A workload on the nodes that remain after a loss. Without `simulation`, nothing is known of the nodes. */
export interface WorkloadState {
  readonly workload: GrowingWorkload;
  /** Its pods that are lost. Their replacements must pass the quotas again. */
  readonly evicted: number;
  /** Its pods that have a node. */
  readonly placed: number;
  readonly simulation?: SchedulingSimulation;
  /** Scheduling constraints that are not simulated, and that may keep it below the computed count. */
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

/** The admission checks that refuse its pods or its replica count. More quota does not lift these. */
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

/** The lowest cap, and the first of equal ones. */
function lowest(first: Cap, others: readonly (Cap | undefined)[]): Cap {
  return others.reduce<Cap>((least, cap) => (cap && cap.replicas < least.replicas ? cap : least), first);
}

/** The lowest of the caps that do not depend on nodes: the HPA's own, admission and the quotas. */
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
    // A pod on a node that is already NotReady is about to be evicted too.
    placed: nodes.filter(({ ready }) => ready).length,
    simulation,
    unmodelled: [...simulation.unmodelled(new Set(pods)), ...staying],
  };
}

/**
 * Pods on an unreachable node stay Terminating, since no kubelet confirms their end. Until then they block a
 * StatefulSet's pod name, still count for anti-affinity, and use `count/pods` of a quota.
 */
function isHeldUpByTerminatingPods({ model, quotas, spec }: GrowingWorkload, { loss }: Cluster): boolean {
  return (
    model?.pod.owner?.kind === "StatefulSet" ||
    model?.placement.antiAffinity.some(({ topologyKey }) => ![HOSTNAME, loss?.label].includes(topologyKey)) === true ||
    quotas.some((quota) => spec && chargeTo(quota, spec)["count/pods"])
  );
}
