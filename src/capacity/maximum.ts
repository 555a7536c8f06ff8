// The maxReplicas that every command advises.
import { ADVICE_SETTINGS } from "../autoscaling/annotations.ts";

/** The margin above what the peak needs, so that a slightly higher peak does not take a second edit. */
const MARGIN = 1.2;
/** A maximum above this multiple of the peak serves no real load, and only lets a runaway scale-up go further. */
export const MOST_OF_PEAK = 3;

export interface PeakNeed {
  /** The pods that carry the peak on target. */
  readonly needed: number;
  /**
   * `exact` is for a cron schedule's count. `lowerBound` is for throttled pods, which hide the rest of their demand.
   */
  readonly certainty?: "exact" | "lowerBound";
  /** Today's maxReplicas. */
  readonly max: number;
  /** If the pods are made smaller: how many of them carry the same load as today's maximum. */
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
