// What the recording of the real controller says of the model, and of the load.
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { formatShare } from "../../common/phrases.ts";
import type { Replay, ReplayedMetric, Run } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import type { SettingsPeriod } from "./history.ts";
import type { TuningInput } from "./input.ts";
import type { Obstacle } from "./obstacle.ts";
import { countSyncs, hoursOf } from "./spans.ts";
import { waitingOf } from "./worker.ts";

/** Beyond this, what a replay says of other settings is not to be trusted. */
export const POOR_FIT = 0.1;
const LEAST_SCALE_DOWNS = 8;
/** A worker swings, and the least error shifts its swings against the recorded ones. So it is compared in such blocks. */
const WORKERS_BLOCK_MS = 3 * 3_600_000;

export interface Recorded {
  readonly run: Run;
  readonly score: Score;
  /** Σ|replayed − recorded| ÷ Σ recorded replicas, with each period under its own settings. */
  readonly fit: { readonly meanError: number };
}

export function recordedOf({ history, worker }: TuningInput, base: Replay): Recorded | undefined {
  const { recording, backlog, periods = [{ from: 0, targets: [], requests: [] }] } = history;
  if (!recording) return undefined;
  const run = {
    replicas: Int32Array.from(recording.replicas),
    ready: Int32Array.from(recording.ready),
    waiting: worker && backlog && waitingOf(worker.queue, backlog, recording.ready).map((length) => length || 0),
  };
  const inputs = periods.map((period, index) => during(base, run, period, periods[index + 1]?.from ?? Infinity));
  const block = worker ? Math.ceil(WORKERS_BLOCK_MS / base.settings.syncPeriodMs) : 1;
  const whole = scoreOf(base, run);
  const missed = inputs.reduce((sum, input) => sum + difference(input, replay(input), run, block), 0);
  const hoursAtMax = inputs.reduce(
    (sum, input) =>
      sum +
      hoursOf(
        base,
        countSyncs(input, (sync) => (run.replicas[sync] ?? 0) >= input.limits.max),
      ),
    0,
  );
  const meanError = whole.replicaHours > 0 ? hoursOf(base, missed) / whole.replicaHours : Math.min(1, missed);
  return { run, score: { ...whole, hoursAtMax }, fit: { meanError } };
}

/** `likely` is a sentence on the cause, without its full stop. */
export function poorFit({ fit: { meanError } }: Recorded, likely: string): Obstacle | undefined {
  const reason = `the fit is poor: the replay misses the recorded replicas by ${formatShare(meanError)}. ${likely}`;
  return meanError > POOR_FIT ? { cause: "poor fit", reason } : undefined;
}

/** The replay of one period, from the recorded count at its start. */
function during(base: Replay, recorded: Run, period: SettingsPeriod, end: number): Replay {
  const stretches = base.stretches.flatMap((stretch) => {
    const [from, to] = [Math.max(stretch.from, period.from), Math.min(stretch.to, end)];
    if (from >= to) return [];
    const start = { replicas: recorded.replicas[from] ?? 0, backlog: recorded.waiting?.[from] };
    return { ...stretch, ...(from > stretch.from && start), from, to };
  });
  const metrics = base.metrics.map((metric, index) => ({
    ...metric,
    target: period.targets[index] ?? metric.target,
    request: metric.request && (period.requests[index] ?? metric.request),
  }));
  const { min = base.limits.min, max = base.limits.max } = period;
  return { ...base, stretches, metrics, limits: { ...base.limits, min, max } };
}

/** In replicas × syncs. Within a block, too many at one time make up for too few at another. */
function difference({ stretches }: Replay, replayed: Run, recorded: Run, block: number): number {
  let total = 0;
  for (const { from, to } of stretches) {
    for (let start = from; start < to; start += block) {
      let excess = 0;
      for (let sync = start; sync < Math.min(to, start + block); sync++) {
        excess += (replayed.replicas[sync] ?? 0) - (recorded.replicas[sync] ?? 0);
      }
      total += Math.abs(excess);
    }
  }
  return total;
}

export function hoursAtCpuLimit(base: Replay, { ready }: Run): number {
  const limited = base.metrics.filter(({ cpu }) => cpu && cpu.limit < Infinity);
  const isAtLimit = (sync: number): boolean =>
    limited.some(({ cpu, load }) => cpu && (load[sync] ?? 0) >= AT_LIMIT * cpu.limit * (ready[sync] || Infinity));
  return hoursOf(base, countSyncs(base, isAtLimit));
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
