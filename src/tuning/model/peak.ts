// What the history's peak needs of a candidate, and how much more than that it could carry.
import { factorAt, perPodTarget, type SharedLoad } from "../../capacity/demand.ts";
import type { Replay } from "../../simulation/model.ts";
import type { Candidate } from "./candidate.ts";
import type { LoadHistory } from "./history.ts";
import { admittedOf, type TuningInput, withCandidate } from "./input.ts";
import { peakOf } from "./spans.ts";

/** The highest total of each of the history's loads, in milli-units. */
export function recordedPeaks({ loads, recording }: LoadHistory): number[] {
  // Where the replicas are not known, the HPA was blind or the store in doubt.
  const isKnown = (sync: number): boolean => !Number.isNaN(recording?.replicas[sync]);
  return loads.map((load) => load.reduce((peak, value, sync) => (value > peak && isKnown(sync) ? value : peak), 0));
}

/** Each shared load at its highest, with the candidate's target. */
function peakLoads(input: TuningInput, base: Replay, candidate: Candidate): SharedLoad[] {
  return withCandidate(input, base, candidate)
    .metrics.filter(({ response }) => response === "shared")
    .map(({ target, request, load }) => ({ target, request, total: peakOf(base, (sync) => load[sync] ?? 0) }));
}

/** On target, whatever its bounds. */
export function podsAtPeak(input: TuningInput, base: Replay, candidate: Candidate): number {
  return Math.ceil(Math.max(0, ...peakLoads(input, base, candidate).map((load) => load.total / perPodTarget(load))));
}

/** The multiple of the peak that it carries on target, under its maximum and the quotas. Not for a queue. */
export function peakFactorOf(input: TuningInput, base: Replay, candidate: Candidate): number | undefined {
  const pods = Math.min(candidate.max, admittedOf(input, candidate));
  return input.worker ? undefined : factorAt({ loads: peakLoads(input, base, candidate) }, pods);
}
