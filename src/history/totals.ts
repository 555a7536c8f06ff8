// Turns a mean over pods back into the total.
import { SlidingMin } from "../simulation/sliding-min.ts";

/**
 * How many steps a reading may be older than the count of pods beside it. It is of the last sync, and a pod's first
 * whole sample may end two windows after it became Ready. Both come from one scrape, so that age counts in whole scrapes.
 */
export function lagOf(times: Record<"syncPeriodMs" | "sampleWindowMs" | "scrapeMs" | "stepMs", number>): number {
  const { syncPeriodMs, sampleWindowMs, scrapeMs, stepMs } = times;
  const scrapes = Math.ceil((syncPeriodMs + 2 * sampleWindowMs) / scrapeMs);
  return Math.ceil((scrapes * scrapeMs) / stepMs);
}

/**
 * A reading may be up to `lag` steps older than the count of pods beside it. `asked` is the count at its own sync, so
 * pods that were removed since cause no ambiguity. If pods were added, the reading may belong to any of those counts,
 * and the one whose total lies best between its neighbours is taken, so that scaling leaves no spike in the load. It is
 * a whole count, since the neighbours' own mean would cut the top off a peak.
 */
export function totalsOf(
  means: Float64Array,
  pods: Float64Array,
  asked: Float64Array | undefined,
  lag: number,
): Float64Array {
  let total = NaN;
  return means.map((mean, step) => {
    if (!((pods[step] ?? 0) > 0)) return (total = NaN);
    const { oldest, least, highest } = recentCounts(pods, step, lag);
    const askedThen = asked?.[step] || Infinity;
    const most = Math.min(askedThen, highest);
    const fewest = askedThen < Infinity ? Math.min(most, oldest) : least;
    if (fewest === most) return (total = mean * most);
    const next = (means[step + 1] ?? NaN) * (pods[step] ?? NaN);
    const neighbours = [total, next].filter(Number.isFinite);
    const expected = neighbours.reduce((sum, value) => sum + value, 0) / neighbours.length || 0;
    const likeliest = Math.round(expected / mean) || 0;
    return (total = mean * Math.min(most, Math.max(fewest, likeliest)));
  });
}

/** Of the counts above zero in the last `lag` steps and this one. */
function recentCounts(pods: Float64Array, step: number, lag: number): Record<"oldest" | "least" | "highest", number> {
  const counts = { oldest: 0, least: Infinity, highest: 0 };
  for (let earlier = Math.max(0, step - lag); earlier <= step; earlier++) {
    const count = pods[earlier] ?? NaN;
    if (!(count > 0)) continue;
    counts.oldest ||= count;
    counts.least = Math.min(counts.least, count);
    counts.highest = Math.max(counts.highest, count);
  }
  return counts;
}

/** The pods that would be Ready, where only the count that was asked for is known. */
export function readyAfter(replicas: Float64Array, startupSteps: number): Float64Array {
  const lived = new SlidingMin(startupSteps + 1);
  return replicas.map((count) => (Number.isNaN(count) ? NaN : lived.push(count)));
}
