// What the recording of the real controller says of the model, and of the load.
import { AT_LIMIT } from "../autoscaling/requests.ts";
import type { Replay, ReplayedMetric, Run } from "../simulation/replay.ts";
import { hoursOf, type Study } from "./study.ts";

/** Beyond this, what a replay says of other settings is not to be trusted. */
export const POOR_FIT = 0.1;
const LEAST_SCALE_DOWNS = 8;

export function recordedRun({ history: { recording } }: Study): Run | undefined {
  return recording && { replicas: Int32Array.from(recording.replicas), ready: Int32Array.from(recording.ready) };
}

/** Σ|replayed − recorded| ÷ Σ recorded. */
export function meanError({ stretches }: Replay, replayed: Run, recorded: Run): number {
  let [difference, total] = [0, 0];
  for (const { from, to } of stretches) {
    for (let sync = from; sync < to; sync++) {
      difference += Math.abs((replayed.replicas[sync] ?? 0) - (recorded.replicas[sync] ?? 0));
      total += recorded.replicas[sync] ?? 0;
    }
  }
  return difference / Math.max(1, total);
}

export function hoursAtCpuLimit(base: Replay, { ready }: Run): number {
  let syncs = 0;
  for (const { from, to } of base.stretches) {
    for (let sync = from; sync < to; sync++) {
      if (base.metrics.some(({ cpu, load }) => cpu && (load[sync] ?? 0) >= AT_LIMIT * cpu.limit * (ready[sync] ?? 0)))
        syncs++;
    }
  }
  return hoursOf(base, syncs);
}

/**
 * Whether the total goes down with the pods, as each pod's idle usage does. Only scale-downs can tell: they come well
 * after the load fell, while a scale-up comes with a rise. The load's trend from just before is taken out.
 */
export function followsPods(
  { stretches, settings, sampleWindowMs }: Replay,
  { load }: ReplayedMetric,
  { ready }: Run,
): boolean {
  const lag = Math.ceil(sampleWindowMs / settings.syncPeriodMs) + 5;
  const growth = (series: ArrayLike<number>, from: number): number =>
    Math.log((series[from + lag] ?? NaN) / (series[from] ?? NaN));
  const elasticities: number[] = [];
  for (const { from, to } of stretches) {
    for (let sync = from + lag; sync < to - lag; sync++) {
      if ((ready[sync + 1] ?? 0) >= (ready[sync] ?? 0) || ready[sync - lag] !== ready[sync]) continue;
      const elasticity = (growth(load, sync) - growth(load, sync - lag)) / growth(ready, sync);
      if (Number.isFinite(elasticity)) elasticities.push(elasticity);
    }
  }
  // Noise scatters them widely, so three in four must agree.
  const lowerQuartile = elasticities.sort((a, b) => a - b)[elasticities.length >> 2] ?? 0;
  return elasticities.length >= LEAST_SCALE_DOWNS && lowerQuartile > 0.5;
}
