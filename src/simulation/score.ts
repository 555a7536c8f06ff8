import type { Replay, ReplayedMetric, Run, Stretch } from "./model.ts";
import { secondsLate, waitPercentile, waitsOf } from "./waits.ts";

export interface Score {
  readonly replicaHours: number;
  /** What the pods requested, over time. Absent where the request is not known. */
  readonly coreHours?: number;
  readonly memoryGibHours?: number;
  /**
   * The time in which the Ready pods had more load than they can handle, by any metric. For a queue, the time in which
   * the oldest message had waited too long.
   */
  readonly hoursAboveCeiling: number;
  /** The worst overload: the highest load of a Ready pod, as a multiple of its ceiling. Absent for a queue. */
  readonly peakOfCeiling?: number;
  readonly hoursAtMax: number;
  /** Changes of the replicas that went the other way than the one before. */
  readonly reversals: number;
  /** For a queue: 95% of the messages waited no longer. */
  readonly waitP95Seconds?: number;
  readonly waitMedianSeconds?: number;
}

/** Over the syncs from `from` up to `to`. */
export function scoreOf(input: Replay, run: Run, from = 0, to = Infinity): Score {
  const { settings, limits, metrics, stretches } = input;
  let [replicaSyncs, overloadedSyncs, syncsAtMax, reversals, peak] = [0, 0, 0, 0, 0];
  for (const stretch of stretches) {
    const [first, end] = [Math.max(from, stretch.from), Math.min(to, stretch.to)];
    let before = first > stretch.from ? (run.replicas[first - 1] ?? 0) : stretch.replicas;
    let direction = 0;
    const settled = settledFrom(metrics, run, stretch);
    // Each iteration covers a span of syncs in which the counts stay the same.
    for (let sync = first, next; sync < end; sync = next) {
      next = endOfSameCounts(run, sync, end);
      const [replicas = 0, ready = 0] = [run.replicas[sync], run.ready[sync]];
      replicaSyncs += replicas * (next - sync);
      if (replicas >= limits.max) syncsAtMax += next - sync;
      const strain = highestStrain(metrics, ready, sync, next);
      if (strain > 1) overloadedSyncs += countOverloaded(metrics, run, sync, next);
      const depth = sync >= settled ? strain : highestStrain(metrics, ready, settled, next);
      // A time without a Ready pod has no depth that could be compared.
      if (depth < Infinity) peak = Math.max(peak, depth);
      if (replicas === before) continue;
      if (direction === -Math.sign(replicas - before)) reversals++;
      direction = Math.sign(replicas - before);
      before = replicas;
    }
  }
  const hours = settings.syncPeriodMs / 3_600_000;
  return {
    ...costsOf(input, replicaSyncs * hours),
    hoursAboveCeiling: overloadedSyncs * hours,
    peakOfCeiling: input.queue ? undefined : peak,
    hoursAtMax: syncsAtMax * hours,
    reversals,
    ...(run.waiting && waitScores(input, run.waiting, from, to)),
  };
}

function costsOf(
  { podSize: { cores, gib } = {} }: Replay,
  replicaHours: number,
): Pick<Score, "replicaHours" | "coreHours" | "memoryGibHours"> {
  return { replicaHours, coreHours: cores && cores * replicaHours, memoryGibHours: gib && gib * replicaHours };
}

/**
 * A run may begin with too few pods, as from a manifest's `replicas`. That overload is not caused by the settings, and
 * its depth would hide any later one, so it is skipped unless it never ends.
 */
function settledFrom(metrics: readonly ReplayedMetric[], run: Run, { from, to }: Stretch): number {
  for (let sync = from; sync < to; sync++) if (strainAt(metrics, run, sync) <= 1) return sync;
  return from;
}

function waitScores(input: Replay, waiting: Float64Array, from: number, to: number): Partial<Score> {
  const waits = waitsOf(input, waiting);
  return {
    hoursAboveCeiling: secondsLate(input, waits, from, to) / 3600,
    waitP95Seconds: waitPercentile(waits, 0.95, from, to),
    waitMedianSeconds: waitPercentile(waits, 0.5, from, to),
  };
}

function countOverloaded(metrics: readonly ReplayedMetric[], run: Run, from: number, to: number): number {
  let syncs = 0;
  for (let sync = from; sync < to; sync++) if (strainAt(metrics, run, sync) > 1) syncs++;
  return syncs;
}

function endOfSameCounts({ replicas, ready }: Run, from: number, to: number): number {
  const [firstReplicas, firstReady] = [replicas[from], ready[from]];
  let sync = from + 1;
  while (sync < to && replicas[sync] === firstReplicas && ready[sync] === firstReady) sync++;
  return sync;
}

/** A Ready pod's load over its ceiling, by the metric for which that is highest. */
export function strainAt(metrics: readonly ReplayedMetric[], { ready }: Run, sync: number): number {
  return highestStrain(metrics, ready[sync] ?? 0, sync, sync + 1);
}

function highestStrain(metrics: readonly ReplayedMetric[], pods: number, from: number, to: number): number {
  let strain = 0;
  // It runs over every sync of every trial, where an iterator is slow.
  for (let index = 0, metric = metrics[0]; metric; metric = metrics[++index]) {
    const { load, ceiling } = metric;
    if (ceiling === Infinity) continue;
    let highest = 0;
    for (let sync = from; sync < to; sync++) if ((load[sync] ?? 0) > highest) highest = load[sync] ?? 0;
    // No load on no pods is NaN here, and no strain.
    strain = Math.max(strain, highest / (ceiling * pods) || 0);
  }
  return strain;
}
