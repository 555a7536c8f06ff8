import type { Replay, ReplayedMetric, Run } from "./replay.ts";

export interface Score {
  readonly replicaHours: number;
  /** The time in which the Ready pods had more load than they can bear, by any metric. */
  readonly hoursAboveCeiling: number;
  readonly hoursAtMax: number;
  /** Changes of the replicas that went the other way than the one before. */
  readonly reversals: number;
}

/** Over the syncs from `from` up to `to`. */
export function scoreOf({ settings, limits, metrics, stretches }: Replay, run: Run, from = 0, to = Infinity): Score {
  let [replicaSyncs, hotSyncs, syncsAtMax, reversals] = [0, 0, 0, 0];
  for (const stretch of stretches) {
    const [first, end] = [Math.max(from, stretch.from), Math.min(to, stretch.to)];
    let before = first > stretch.from ? (run.replicas[first - 1] ?? 0) : stretch.replicas;
    let direction = 0;
    for (let sync = first; sync < end; sync++) {
      const replicas = run.replicas[sync] ?? 0;
      replicaSyncs += replicas;
      if (replicas >= limits.max) syncsAtMax++;
      if (strainAt(metrics, run, sync) > 1) hotSyncs++;
      if (replicas === before) continue;
      if (direction === -Math.sign(replicas - before)) reversals++;
      direction = Math.sign(replicas - before);
      before = replicas;
    }
  }
  const hours = settings.syncPeriodMs / 3_600_000;
  return {
    replicaHours: replicaSyncs * hours,
    hoursAboveCeiling: hotSyncs * hours,
    hoursAtMax: syncsAtMax * hours,
    reversals,
  };
}

/** A Ready pod's load over its ceiling, by the metric for which that is highest. */
export function strainAt(metrics: readonly ReplayedMetric[], { ready }: Run, sync: number): number {
  let strain = 0;
  for (const { load, ceiling } of metrics)
    strain = Math.max(strain, (load[sync] ?? 0) / (ceiling * (ready[sync] ?? 0)) || 0);
  return strain;
}
