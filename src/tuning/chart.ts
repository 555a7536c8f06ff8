// The series that a report draws, cut down to a size that does not depend on the history's.
import { joined, type Points, pointsToJoin } from "../common/peaks.ts";
import type { Replay, Run } from "../simulation/model.ts";
import { type Score, strainAt } from "../simulation/score.ts";
import { waitsOf } from "../simulation/waits.ts";
import { isAtRisk } from "./kinds.ts";
import type { TuningInput } from "./model/input.ts";

/** Each point is the peak of its time, and null where nothing is known. */
export interface Chart {
  readonly start: number;
  readonly end: number;
  readonly stepMs: number;
  /** In the metric's own unit, such as cores. */
  readonly loads: readonly { readonly name: string; readonly points: Points }[];
  readonly runs: readonly ChartedRun[];
  /** A higher utilization is given as this, and so is that of a time without a Ready pod, which has no bound. */
  readonly mostUtilization: number;
  /** For a queue. */
  readonly maxWaitSeconds?: number;
  readonly heldOutFrom?: number;
  /** The multiple of the history's load that `loads` shows, and that all runs but the recorded one had. */
  readonly factor?: number;
}

export interface ChartedRun {
  readonly name: string;
  /** It is overloaded for long enough to be at risk, or to do harm. */
  readonly isOverloaded: boolean;
  /** It was chosen with the held-out part in view, so for this run nothing was held out. */
  readonly sawHeldOut?: true;
  readonly replicas: Points;
  /** A Ready pod's load, as a percentage of its ceiling. A queue has the other two instead. */
  readonly utilization?: Points;
  readonly backlog?: Points;
  readonly waitSeconds?: Points;
}

interface NamedRun {
  readonly name: string;
  readonly run: Run;
  readonly setup: Replay;
  readonly score?: Score;
  readonly sawHeldOut?: true;
  /** By default, whether its score is at risk. */
  readonly isOverloaded?: boolean;
}

/** Two weeks at five minutes, and at two hours. */
const [MOST_POINTS, MOST_COARSE_POINTS] = [4100, 170];
const MOST_UTILIZATION = 1000;

export function chartOf(input: TuningInput, base: Replay, runs: readonly NamedRun[]): Chart {
  const { hpa, history } = input;
  const { stretches, settings, metrics } = base;
  const [first, end] = [stretches[0]?.from ?? 0, stretches.at(-1)?.to ?? 0];
  const syncsEach = pointsToJoin(end - first, settings.syncPeriodMs, MOST_POINTS);
  const peaks = (valueAt: (sync: number) => number): Points => {
    const points = Array<number | null>(Math.ceil((end - first) / syncsEach)).fill(null);
    for (const { from, to } of stretches) {
      for (let sync = from; sync < to; sync++) {
        const point = Math.floor((sync - first) / syncsEach);
        points[point] = Math.max(points[point] ?? 0, valueAt(sync));
      }
    }
    return points.map((value) => (Number.isFinite(value) ? Number(value?.toPrecision(4)) : null));
  };
  const strainOf = (setup: Replay, run: Run): Partial<ChartedRun> => {
    const { waiting } = run;
    if (!setup.queue)
      return { utilization: peaks((sync) => Math.min(MOST_UTILIZATION, 100 * strainAt(setup.metrics, run, sync))) };
    const waits = waiting && waitsOf(setup, waiting);
    return waits
      ? { backlog: peaks((sync) => waiting[sync] ?? 0), waitSeconds: peaks((sync) => waits.seconds[sync] ?? 0) }
      : {};
  };
  return {
    start: history.start + first * settings.syncPeriodMs,
    end: history.start + end * settings.syncPeriodMs,
    stepMs: syncsEach * settings.syncPeriodMs,
    loads: metrics.flatMap(({ load, response }, index) => {
      // A worker's history may lack its other metrics, which the replay takes for idle.
      if (response !== "backlog" && history.loads[index]?.every(Number.isNaN)) return [];
      const name = response === "backlog" ? "arrivals" : (hpa.metrics[index]?.name ?? "");
      return { name, points: peaks((sync) => (load[sync] ?? 0) / 1000) };
    }),
    runs: runs.map(({ name, run, setup, score, isOverloaded, sawHeldOut }) => ({
      name,
      sawHeldOut,
      isOverloaded: isOverloaded ?? (score !== undefined && isAtRisk(input, base, score)),
      replicas: peaks((sync) => run.replicas[sync] ?? 0),
      ...strainOf(setup, run),
    })),
    mostUtilization: MOST_UTILIZATION,
    maxWaitSeconds: base.queue && base.queue.maxWaitMs / 1000,
  };
}

/** Small enough to keep one for every HPA of a cluster. */
export function coarser(chart: Chart): Chart {
  const each = pointsToJoin(chart.loads[0]?.points.length ?? 0, chart.stepMs, MOST_COARSE_POINTS);
  if (each === 1) return chart;
  return {
    ...chart,
    stepMs: each * chart.stepMs,
    loads: chart.loads.map(({ name, points }) => ({ name, points: joined(points, each) })),
    runs: chart.runs.map(({ replicas, utilization, backlog, waitSeconds, ...run }) => ({
      ...run,
      replicas: joined(replicas, each),
      utilization: utilization && joined(utilization, each),
      backlog: backlog && joined(backlog, each),
      waitSeconds: waitSeconds && joined(waitSeconds, each),
    })),
  };
}
