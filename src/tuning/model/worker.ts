// A workload that processes a queue, as the closed loop needs it.
import type { Activation, Queue } from "../../simulation/model.ts";
import type { LoadHistory } from "./history.ts";

export interface Worker {
  /** The index of the metric that is its backlog. */
  readonly metric: number;
  readonly queue: Omit<Queue, "maxWaitMs">;
  /** Only where it was declared. */
  readonly maxWaitMs?: number;
  /** Where the arrivals are estimated from a backlog that was empty at times: the most that they may have been. */
  readonly mostArrivals?: Float64Array;
  readonly keda?: Omit<Activation, "idleReplicas"> & { readonly min: number; readonly idleReplicas?: number };
}

/** The millicores for each message a second. Where the history has no CPU, a busy pod is assumed to use `whenBusy`. */
export function cpuPerMessage(
  { metric, queue }: Worker,
  { loads }: LoadHistory,
  cpu: number,
  whenBusy: number,
): number {
  let [used, arrived] = [0, 0];
  loads[cpu]?.forEach((milli, sync) => {
    const rate = (loads[metric]?.[sync] ?? NaN) / 1000;
    if (!Number.isNaN(milli + rate)) [used, arrived] = [used + milli, arrived + rate];
  });
  return arrived > 0 ? used / arrived : (whenBusy * queue.serviceMs) / 1000;
}

export function waitingOf(queue: Omit<Queue, "maxWaitMs">, backlog: Float64Array, ready: Float64Array): Float64Array {
  if (!queue.countsInFlight) return backlog;
  return backlog.map((length, sync) => Math.max(0, length - Math.min(queue.partitions, ready[sync] ?? 0)));
}
