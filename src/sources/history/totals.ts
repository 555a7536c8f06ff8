// From a mean over pods back to the total.
import { SlidingMin } from "../../simulation/sliding-min.ts";

/**
 * A reading may be up to `lag` steps older than the count of pods beside it. `asked` is the count at its own sync, so
 * pods that went since are no riddle. Where pods came, it may be of any of those counts, and the total that lies best
 * between its neighbours is taken, so that scaling leaves no spike in the load.
 */
export function totalsOf(
  means: Float64Array,
  pods: Float64Array,
  asked: Float64Array | undefined,
  lag: number,
): Float64Array {
  let total = NaN;
  return means.map((mean, step) => {
    const recent = pods.subarray(Math.max(0, step - lag), step + 1).filter((count) => count > 0);
    if (!((pods[step] ?? 0) > 0)) return (total = NaN);
    const askedThen = asked?.[step] || Infinity;
    const most = Math.min(askedThen, Math.max(...recent));
    const fewest = askedThen < Infinity ? Math.min(most, recent[0] ?? most) : Math.min(...recent);
    const next = (means[step + 1] ?? NaN) * (pods[step] ?? NaN);
    const neighbours = [total, next].filter(Number.isFinite);
    const expected = neighbours.reduce((sum, value) => sum + value, 0) / neighbours.length || 0;
    return (total = Math.min(mean * most, Math.max(mean * fewest, expected)));
  });
}

/** The pods that would be Ready, where only the count that was asked for is known. */
export function readyAfter(replicas: Float64Array, startupSteps: number): Float64Array {
  const lived = new SlidingMin(startupSteps + 1);
  return replicas.map((count) => (Number.isNaN(count) ? NaN : lived.push(count)));
}
