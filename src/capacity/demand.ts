// The replicas that an HPA would ask for under a multiple of its load.
import { type PlainTarget, proposeForAlikePods } from "../autoscaling/proposal.ts";
import type { Tolerance } from "../autoscaling/tolerance.ts";

/** A metric that grows with traffic, and whose total the pods share. */
export interface SharedLoad extends PlainTarget {
  /** Over all pods, in milli-units. */
  readonly total: number;
  /** For CPU: the most that one pod can use, which is Infinity without a limit. */
  readonly cpu?: { readonly limit: number };
}

/**
 * CPU usage that grows with traffic, in millicores: the total of all pods, and the limit at which one pod is throttled.
 */
export interface CpuUse {
  readonly total: number;
  readonly limit: number;
}

export interface ContainerCpuUse extends CpuUse {
  readonly name: string;
}

export interface Demand {
  readonly loads: readonly SharedLoad[];
  /** The CPU usage of the whole pods, if no metric of the HPA measures it. */
  readonly unmeasuredCpu?: CpuUse;
  /** All containers but the busiest. Their usage may or may not grow with traffic. */
  readonly sidecars?: readonly ContainerCpuUse[];
  /** The replicas that the metrics which do not follow traffic ask for, if the HPA has such metrics. */
  readonly unmoved?: number;
  /** Why the HPA may need more replicas than these figures say. */
  readonly doubt?: string;
  readonly asked: number;
  readonly tolerance: Tolerance;
}

/**
 * The replicas that the traffic alone calls for. The controller does not move within its tolerance, which also applies
 * at `max`.
 */
export function replicasForLoad(demand: Demand, factor: number, max: number): number {
  const proposed = proposedAt(demand, factor, Math.max(1, demand.asked));
  const settled = proposed > max && proposedAt(demand, factor, max) <= max ? max : proposed;
  return Math.max(settled, fewestUnthrottled(demand, factor));
}

/** Whether this many pods are neither throttled nor above a target by more than the tolerance. */
export function carries(demand: Demand, factor: number, pods: number): boolean {
  return proposedAt(demand, factor, pods) <= pods && fewestUnthrottled(demand, factor) <= pods;
}

/**
 * Whether the container would reach its CPU limit, either with all the needed pods or before any metric asks for more
 * pods.
 */
export function mayHoldBack(
  demand: Demand,
  { total, limit }: ContainerCpuUse,
  factor: number,
  needed: number,
): boolean {
  const pods = Math.max(1, demand.asked);
  const factorAtLimit = (limit * pods) / total;
  return total * factor > limit * needed || (factorAtLimit < factor && proposedAt(demand, factorAtLimit, pods) <= pods);
}

function proposedAt({ loads, tolerance }: Demand, factor: number, pods: number): number {
  return Math.max(
    0,
    ...loads.map((load) => proposeForAlikePods(load, (load.total * factor) / pods, pods, { tolerance, asked: pods })),
  );
}

function fewestUnthrottled(demand: Demand, factor: number): number {
  return Math.max(0, ...cpuUses(demand).map(({ total, limit }) => Math.ceil((total * factor) / limit)));
}

function cpuUses({ loads, unmeasuredCpu }: Pick<Demand, "loads" | "unmeasuredCpu">): CpuUse[] {
  return [loads.flatMap(({ total, cpu }) => (cpu ? { total, limit: cpu.limit } : [])), unmeasuredCpu ?? []].flat();
}

/**
 * The multiple of the load that this many pods carry on target and unthrottled, rounded down. Undefined if no metric
 * follows traffic.
 */
export function factorAt(demand: Pick<Demand, "loads" | "unmeasuredCpu">, pods: number): number | undefined {
  const onTarget = demand.loads.map((load) => ({ total: load.total, limit: perPodTarget(load) }));
  const bounds = [...onTarget, ...cpuUses(demand).filter(({ limit }) => limit < Infinity)];
  const least = Math.min(...bounds.map(({ total, limit }) => Math.floor((100 * pods * limit) / total) / 100));
  return onTarget.length > 0 && Number.isFinite(least) ? least : undefined;
}

/** In milli-units. */
export function perPodTarget({ target, request }: PlainTarget): number {
  return request === undefined ? target : (target * request) / 100;
}
