// The times in which a run's pods had more load than they can handle, or its messages waited too long.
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
    /** Without the pauses in it, so that those of all overloads add up to the score's `hoursAboveCeiling`. */
    readonly overloadedMs: number;
    /** As a multiple of the ceiling, or of the wait that is allowed. Absent where no pod was Ready. */
    readonly peak?: number;
  }[];
}

/** `from` and `to` count syncs. */
interface Episode {
  from: number;
  to: number;
  overloadedMs: number;
  peak: number;
}

const MOST_LISTED = 10;
/** Two overloads with less of a pause between them are one. */
const LEAST_PAUSE_MS = 10 * 60_000;

export function overloadsOf(input: TuningInput, setup: Replay, run: Run): Overloads {
  const all = episodesOf(setup, run);
  const longest = all
    .toSorted((a, b) => b.overloadedMs - a.overloadedMs)
    .slice(0, MOST_LISTED)
    .sort((a, b) => a.from - b.from)
    .map(({ from, to, overloadedMs, peak }) => ({
      from: toTimestamp(timeOf(input, from)),
      to: toTimestamp(timeOf(input, to)),
      overloadedMs,
      peak: peak < Infinity ? peak : undefined,
    }));
  return { count: all.length, longest };
}

function episodesOf(setup: Replay, run: Run): Episode[] {
  const { stretches, settings, queue, metrics } = setup;
  const { syncPeriodMs } = settings;
  const waits = run.waiting && waitsOf(setup, run.waiting);
  const episodes: Episode[] = [];
  let countedUntil = 0;
  // As the score counts it: a message is late from its limit until it is taken, and no time is counted twice.
  const lateMs = (sync: number, waitMs: number, limitMs: number): number => {
    const [from, to] = [Math.max(countedUntil, sync * syncPeriodMs + limitMs), sync * syncPeriodMs + waitMs];
    countedUntil = Math.max(countedUntil, to);
    return Math.max(0, to - from);
  };
  for (const { from, to } of stretches) {
    for (let sync = from; sync < to; sync++) {
      const waitMs = waits?.messages[sync] ? 1000 * (waits.seconds[sync] ?? 0) : 0;
      const peak = queue ? waitMs / queue.maxWaitMs : strainAt(metrics, run, sync);
      if (!(peak > 1)) continue;
      const overloadedMs = queue ? lateMs(sync, waitMs, queue.maxWaitMs) : syncPeriodMs;
      const last = episodes.at(-1);
      if (last && (sync - last.to) * syncPeriodMs < LEAST_PAUSE_MS) {
        last.to = sync + 1;
        last.overloadedMs += overloadedMs;
        last.peak = Math.max(last.peak, peak);
      } else episodes.push({ from: sync, to: sync + 1, overloadedMs, peak });
    }
  }
  return episodes;
}
