// The maxReplicas that every command advises.
import { ADVICE_SETTINGS } from "../autoscaling/annotations.ts";

/** Over what the peak needs, so that the next one that is a little higher costs no second edit. */
const MARGIN = 1.2;
/** Room beyond this many times the peak serves no load. It only lets a runaway go further. */
export const MOST_OF_PEAK = 3;

export interface PeakNeed {
  /** The pods that carry the peak on target. */
  readonly needed: number;
  /** `exact` is a schedule's count. `lowerBound` is what throttled pods show, which hide the rest of their demand. */
  readonly certainty?: "exact" | "lowerBound";
  /** Today's maxReplicas. */
  readonly max: number;
  /** Where the pods get smaller: as many of them as carry what today's maximum does. */
  readonly capacity?: number;
  /** From the annotation max-cap. */
  readonly maxCap?: number;
}

export interface AdvisedMaximum {
  /** Never below today's. */
  readonly replicas: number;
  /** A whole sentence, where max-cap keeps it below what the peak needs. */
  readonly capNote?: string;
}

export function advisedMaximum({
  needed,
  certainty,
  max,
  capacity = max,
  maxCap = Infinity,
}: PeakNeed): AdvisedMaximum {
  const margin = certainty ? { exact: 1, lowerBound: MOST_OF_PEAK }[certainty] : MARGIN;
  const wanted = Math.max(Math.ceil(margin * needed), Math.min(MOST_OF_PEAK * needed, capacity));
  const replicas = Math.max(max, Math.min(wanted, maxCap));
  const capNote = `The load needs ${needed} replicas, and the annotation ${ADVICE_SETTINGS.maxCap.annotation} allows ${maxCap}.`;
  return { replicas, capNote: replicas < needed ? capNote : undefined };
}
