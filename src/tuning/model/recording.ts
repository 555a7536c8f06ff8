// What the recorded replicas show: how well the model fits, and whether the load is one that the pods share.
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { median } from "../../common/median.ts";
import { formatShare } from "../../common/phrases.ts";
import type { Replay, ReplayedMetric, Run } from "../../simulation/model.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import { withPastBehavior } from "../past/behavior.ts";
import { type Fit, fitOf, POOR_FIT } from "./fit.ts";
import type { TuningInput } from "./input.ts";
import type { Obstacle } from "./obstacle.ts";
import { type Period, periodsOf, replayDuring } from "./periods.ts";
import { countSyncs, hoursOf } from "./spans.ts";
import { waitingOf } from "./worker.ts";

const LEAST_SCALE_DOWNS = 8;

export interface Recorded {
  readonly run: Run;
  readonly score: Score;
  readonly fit: Pick<Fit, "meanError">;
  readonly periods: readonly Period[];
}

export function recordedOf(input: TuningInput, base: Replay): Recorded | undefined {
  const { history, worker } = input;
  const { recording, backlog } = history;
  if (!recording) return undefined;
  const run = {
    replicas: Int32Array.from(recording.replicas),
    ready: Int32Array.from(recording.ready),
    waiting: worker && backlog && waitingOf(worker.queue, backlog, recording.ready).map((length) => length || 0),
  };
  const known = periodsOf(input);
  const todaysFit = fitOf(input, base, run, known);
  const periods = withPastBehavior(input, base, run, known, todaysFit);
  const { meanError } = periods === known ? todaysFit : fitOf(input, base, run, periods);
  const hoursAtMax = periods.reduce(
    (sum, period) => sum + scoreOf(replayDuring(input, base, run, period), run).hoursAtMax,
    0,
  );
  return { run, score: { ...scoreOf(base, run), hoursAtMax }, fit: { meanError }, periods };
}

/** `likely` is a sentence on the cause, without its full stop. */
export function poorFit({ fit: { meanError } }: Recorded, likely: string): Obstacle | undefined {
  const reason = `the fit is poor: the replay differs from the recorded replicas by ${formatShare(meanError)}. ${likely}`;
  return meanError > POOR_FIT ? { cause: "poor fit", reason } : undefined;
}

export function hoursAtCpuLimit(base: Replay, { ready }: { readonly ready: ArrayLike<number> }): number {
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
  // A total that falls much faster than the pods is a burst that ends, as one does each hour under a window of an hour.
  return elasticities.length >= LEAST_SCALE_DOWNS && lowerQuartile > 0.5 && (median(elasticities) ?? 0) < 2;
}
