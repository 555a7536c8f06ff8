// From a mean over pods back to the total.
import { SlidingMin } from "../../simulation/sliding-min.ts";

/**
 * A reading may be up to `lag` steps older than the count of pods beside it, and so be of another number of them. Of
 * the totals that those counts allow, the one nearest to the last is taken, so that scaling leaves no spike in the load.
 */
export function totalsOf(means: Float64Array, pods: Float64Array, lag: number): Float64Array {
  let total = NaN;
  return means.map((mean, step) => {
    let [fewest, most] = [pods[step] ?? NaN, pods[step] ?? NaN];
    for (const count of pods.subarray(Math.max(0, step - lag), step)) {
      if (count > 0) [fewest, most] = [Math.min(fewest, count), Math.max(most, count)];
    }
    if (!(fewest > 0)) return (total = NaN);
    const now = mean * (pods[step] ?? NaN);
    return (total = Number.isNaN(total) ? now : Math.min(mean * most, Math.max(mean * fewest, total)));
  });
}

/** The pods that would be Ready, where only the count that was asked for is known. */
export function readyAfter(replicas: Float64Array, startupSteps: number): Float64Array {
  const lived = new SlidingMin(startupSteps + 1);
  return replicas.map((count) => (Number.isNaN(count) ? NaN : lived.push(count)));
}
