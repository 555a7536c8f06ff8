// The times in which a run's pods had more load than they can bear, or its messages waited too long.
import { type Timestamp, toTimestamp } from "../../api/hpa-health.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { strainAt } from "../../simulation/score.ts";
import { waitsOf } from "../../simulation/waits.ts";
import { timeOf, type TuningInput } from "./input.ts";

export interface Overloads {
  readonly count: number;
  /** In the order of time. */
  readonly longest: readonly {
    readonly from: Timestamp;
    readonly to: Timestamp;
    /** As a multiple of the ceiling, or of the wait that is allowed. Absent where no pod was Ready. */
    readonly peak?: number;
  }[];
}

const MOST_LISTED = 10;
/** Two overloads with less of a pause between them are one. */
const LEAST_PAUSE_MS = 10 * 60_000;

export function overloadsOf(input: TuningInput, setup: Replay, run: Run): Overloads {
  const { stretches, settings, queue, metrics } = setup;
  const waits = run.waiting && waitsOf(setup, run.waiting);
  const all: { from: number; to: number; peak: number }[] = [];
  for (const { from, to } of stretches) {
    for (let sync = from; sync < to; sync++) {
      const peak = queue ? (1000 * (waits?.seconds[sync] ?? 0)) / queue.maxWaitMs : strainAt(metrics, run, sync);
      if (!(peak > 1)) continue;
      const last = all.at(-1);
      if (last && (sync - last.to) * settings.syncPeriodMs < LEAST_PAUSE_MS)
        [last.to, last.peak] = [sync + 1, Math.max(last.peak, peak)];
      else all.push({ from: sync, to: sync + 1, peak });
    }
  }
  const longest = all
    .toSorted((a, b) => b.to - b.from - (a.to - a.from))
    .slice(0, MOST_LISTED)
    .sort((a, b) => a.from - b.from)
    .map(({ from, to, peak }) => ({
      from: toTimestamp(timeOf(input, from)),
      to: toTimestamp(timeOf(input, to)),
      peak: peak < Infinity ? peak : undefined,
    }));
  return { count: all.length, longest };
}
