// The most load that a pod can handle. It never depends on the target that is being judged.
import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { targetOf } from "./candidate.ts";
import type { LoadHistory } from "./history.ts";
import { cpuSharesOf, requestMilli, throttledFrom } from "./pod-size.ts";
import type { PodProfile } from "./profile.ts";

/** A metric of which nothing else is known is assumed to be set with this much to spare. */
const OVER_TARGET = 1.25;

export interface Ceiling {
  /** For one pod, in the metric's milli-units. */
  readonly milli: number;
  /** With `target`, only today's target says what a pod can handle, and so that target cannot be judged. */
  readonly source: "declared" | "request" | "limit" | "threads" | "target";
}

export interface CeilingInput {
  readonly pod?: PodSpec;
  /** The container that does the workload's job, where that can be told. */
  readonly main?: string;
  readonly history: LoadHistory;
  readonly profile?: PodProfile;
}

/** `declared` is in the unit of the metric's target. `sized` is the pod with other requests or limits, if it gets any. */
export function ceilingOf(input: CeilingInput, metric: Metric, declared?: number, sized = input.pod): Ceiling {
  const { pod, main, history } = input;
  const inMilli = (amount: number): number =>
    metric.target.type === "Utilization" ? (amount * (requestMilli(sized, metric) ?? 100)) / 100 : amount;
  const stated: Ceiling =
    declared === undefined
      ? { milli: inMilli(OVER_TARGET * targetOf(metric)), source: "target" }
      : { milli: inMilli(declared), source: "declared" };
  if (!pod || !isResource(metric, "cpu")) return stated;

  const shares = cpuSharesOf(pod, metric, main, history.containers);
  // A use that was measured under the limit stays a little below it, however much more was wanted.
  const limit: Ceiling = {
    milli: throttledFrom(sized ?? pod, shares) * (history.recording ? AT_LIMIT : 1),
    source: "limit",
  };
  if (declared !== undefined) return lowest(stated, limit);
  const threads: Ceiling = { milli: threadsStopAt(input, metric), source: "threads" };
  const request = requestMilli(sized, metric);
  if (limit.milli < Infinity && (request === undefined || isAboveRequest(pod, metric))) return lowest(limit, threads);
  return request === undefined
    ? lowest(stated, threads)
    : lowest({ milli: request, source: "request" }, limit, threads);
}

/** The millicores of a CPU metric at which the main container has used all the cores that it has shown. */
export function threadsStopAt({ pod, main = "", history, profile }: CeilingInput, metric: Metric): number {
  const share = pod && cpuSharesOf(pod, metric, main, history.containers).get(main);
  return (profile?.mostCpuMilli ?? Infinity) / (share ?? 0);
}

export function hasCpuLimit({ pod, main, history }: CeilingInput, metric: Metric): boolean {
  return pod !== undefined && throttledFrom(pod, cpuSharesOf(pod, metric, main, history.containers)) < Infinity;
}

/** Whether its pods use more CPU on target than they request. */
export function isAboveRequest(pod: PodSpec, metric: Metric): boolean {
  const most = metric.target.type === "Utilization" ? 100 : (requestMilli(pod, metric) ?? Infinity);
  return isResource(metric, "cpu") && targetOf(metric) > most;
}

function lowest(first: Ceiling, ...others: readonly Ceiling[]): Ceiling {
  return others.reduce((least, one) => (one.milli < least.milli ? one : least), first);
}
