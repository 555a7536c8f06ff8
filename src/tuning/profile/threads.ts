// How much CPU the main container can use. A process of N threads stops at N cores, whatever it requests.
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { perPodTarget } from "../../capacity/demand.ts";
import type { Replay } from "../../simulation/model.ts";
import { SlidingMin } from "../../simulation/sliding-min.ts";
import type { ContainerUse } from "../model/history.ts";
import type { TuningInput } from "../model/input.ts";
import { cpuSharesOf, measuresCpuOf } from "../model/pod-size.ts";
import { countSyncs, peakOf } from "../model/spans.ts";

/** A runtime's helper threads add about this much to a process that works on one. */
const NOISE_MILLI = 200;
/** A shorter peak may be an error of the reading. */
const SUSTAINED_MS = 60_000;
/** Pods that stop at their cores spend this many times as long in the top band of their use as in the one below. */
const PLATEAU_RATIO = 4;
/** The width of those bands, as a share of the most that was used. */
const BAND = 0.05;

/** The whole cores that it was seen to use, rounded up. `ready` are the pods that shared the load. */
export function mostCpuOf(
  { hpa, pod, main, history }: TuningInput,
  base: Replay,
  ready: ArrayLike<number>,
  use: ContainerUse | undefined,
): number | undefined {
  const index = hpa.metrics.findIndex((metric) => measuresCpuOf(metric, main));
  const [metric, replayed] = [hpa.metrics[index], base.metrics[index]];
  if (!pod || !metric || !replayed) return undefined;
  const share = cpuSharesOf(pod, metric, main, history.containers).get(main ?? "") ?? 1;
  const usedAt = (sync: number): number => (share * (replayed.load[sync] ?? 0)) / (ready[sync] || Infinity);
  // A rollout's burn is still in the load, and says nothing of the threads that serve.
  const window = new SlidingMin(1 + Math.ceil((SUSTAINED_MS + (base.burn?.ms ?? 0)) / base.settings.syncPeriodMs));
  const sustained = peakOf(base, (sync) => window.push(Math.ceil(usedAt(sync))));
  const seen = Math.max(sustained, base.burn ? 0 : (use?.peakCpuMilli ?? 0));
  const whole = 1000 * Math.max(1, Math.ceil((seen - NOISE_MILLI) / 1000));

  const timeAbove = (part: number): number => countSyncs(base, (sync) => usedAt(sync) > part * sustained);
  const [top, below] = [timeAbove(1 - BAND), timeAbove(1 - 2 * BAND) - timeAbove(1 - BAND)];
  const isHeldByTarget = Math.abs(sustained / (share * perPodTarget(replayed)) - 1) <= base.settings.tolerance + BAND;
  const wasStopped =
    history.recording && sustained >= AT_LIMIT * whole && top > PLATEAU_RATIO * below && !isHeldByTarget;
  // The time on a plateau is an overload whose depth was not recorded. Any other use that was seen counts as within the ceiling.
  return wasStopped ? (1 - BAND) * sustained : Math.max(whole, seen);
}
