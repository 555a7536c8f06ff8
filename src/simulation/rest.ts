// The loads under which settled pods stay as many as they are. More load never proposes fewer pods, so they are a range.
import type { ReplayedMetric } from "./model.ts";

/** Each end lies just inside the true one. A load beyond it only takes the slower way through the whole loop. */
export interface RestingRange {
  readonly load: Float64Array;
  /** From here up, the metric keeps the pods from going. Infinity where no load does. */
  readonly least: number;
  /** Up to here, it asks for no more. */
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

/** The first sync from `from` on at which the metric that holds the count lets go of it, or any asks for more. */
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
