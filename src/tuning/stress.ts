// The future will not repeat the past. These loads are like the past's and harder, and catch a setting that only fits it.
import type { Replay } from "../simulation/replay.ts";

const SMOOTHING_MS = 30 * 60_000;
const SHARPER_BURSTS = 1.5;
const GROWTH = 1.5;

export function stressed(base: Replay): Replay[] {
  const weight = Math.min(1, base.settings.syncPeriodMs / SMOOTHING_MS);
  const withSharperBursts = (load: Float64Array): Float64Array => {
    let usual = NaN;
    return load.map((value) => {
      usual = Number.isNaN(usual) ? value : usual + weight * (value - usual);
      return Math.max(value, usual + SHARPER_BURSTS * (value - usual));
    });
  };
  const changed = (change: (load: Float64Array) => Float64Array, factor = 1): Replay => ({
    ...base,
    metrics: base.metrics.map((metric) => ({ ...metric, load: change(metric.load) })),
    stretches: base.stretches.map((stretch) => ({ ...stretch, replicas: Math.ceil(stretch.replicas * factor) })),
  });
  return [changed(withSharperBursts), changed((load) => load.map((value) => value * GROWTH), GROWTH)];
}
