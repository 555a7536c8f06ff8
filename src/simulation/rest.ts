// The range of loads under which a steady replica count does not change. It is a range because more load never proposes
// fewer pods.
import type { ReplayedMetric } from "./model.ts";

/** Each end lies slightly inside the true one. A load outside it is simulated step by step, with the same result. */
export interface RestingRange {
  readonly load: Float64Array;
  /** At this load or more, the metric prevents a scale-down. Infinity if no load does. */
  readonly least: number;
  /** Up to this load, the metric asks for no more pods. */
  readonly most: number;
}

const HALVINGS = 14;
/** The ends are looked for up to this many times the load on target. */
const FAR_ABOVE_TARGET = 4;

export function restingRange(
  { load, response, target, request = 100 }: ReplayedMetric,
  pods: number,
  proposalAt: (load: number) => number,
): RestingRange {
  const highest = (FAR_ABOVE_TARGET * target * request * (response === "perPod" ? 1 : pods)) / 100;
  return {
    load,
    least: furthest(highest, 0, (tried) => proposalAt(tried) >= pods) ?? Infinity,
    most: furthest(0, highest, (tried) => proposalAt(tried) <= pods) ?? -Infinity,
  };
}

/** The load nearest to `end` that holds. Undefined where not even `start` does. */
function furthest(start: number, end: number, holds: (load: number) => boolean): number | undefined {
  if (holds(end)) return end;
  if (!holds(start)) return undefined;
  let [inside, outside] = [start, end];
  for (let halving = 0; halving < HALVINGS; halving++) {
    const middle = (inside + outside) / 2;
    if (holds(middle)) inside = middle;
    else outside = middle;
  }
  return inside;
}

/**
 * The first sync, starting at `from`, at which the metric that holds the count allows a scale-down, or any metric asks
 * for more.
 */
export function endOfRest(ranges: readonly RestingRange[], from: number, to: number): number {
  const holding = ranges.find(({ load, least }) => (load[from] ?? NaN) >= least);
  if (!holding) return from;
  let end = firstOutside(holding.load, holding.least, holding.most, from, to);
  for (const other of ranges) if (other !== holding) end = firstOutside(other.load, 0, other.most, from, end);
  return end;
}

function firstOutside(load: Float64Array, least: number, most: number, from: number, to: number): number {
  for (let sync = from; sync < to; sync++) {
    const value = load[sync] ?? NaN;
    if (!(value >= least && value <= most)) return sync;
  }
  return to;
}
