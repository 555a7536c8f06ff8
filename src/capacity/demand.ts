// The replicas that an HPA would ask for under a multiple of its load.
import { type PlainTarget, proposeForAlikePods } from "../autoscaling/proposal.ts";
import type { Tolerance } from "../autoscaling/tolerance.ts";

/** A metric that follows traffic, and that the pods share. */
export interface SharedLoad extends PlainTarget {
  /** Over all pods, in milli-units. */
  readonly total: number;
}

export interface Demand {
  readonly loads: readonly SharedLoad[];
  /** What the metrics that do not follow traffic ask for, where it has any. */
  readonly unmoved?: number;
  /** Why it may need more than these say. */
  readonly doubt?: string;
  readonly asked: number;
  readonly tolerance: Tolerance;
}

/** What the loads alone call for. Within its tolerance the controller stays where it is, and so too at `max`. */
export function replicasForLoad({ loads, asked, tolerance }: Demand, factor: number, max: number): number {
  const proposedAt = (pods: number): number =>
    Math.max(
      0,
      ...loads.map((load) => proposeForAlikePods(load, (load.total * factor) / pods, pods, { tolerance, asked: pods })),
    );
  const proposed = proposedAt(Math.max(1, asked));
  return proposed > max && proposedAt(max) <= max ? max : proposed;
}

/** The multiple of the load that so many pods carry on target, rounded down. Undefined where no load sets one. */
export function factorAt({ loads }: Pick<Demand, "loads">, pods: number): number | undefined {
  const factors = loads.map((load) => Math.floor((100 * pods * perPodTarget(load)) / load.total) / 100);
  const least = Math.min(...factors);
  return Number.isFinite(least) ? least : undefined;
}

/** In milli-units. */
export function perPodTarget({ target, request }: PlainTarget): number {
  return request === undefined ? target : (target * request) / 100;
}
