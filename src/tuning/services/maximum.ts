// The maximum that goes with a candidate. It must carry the highest peak, so it is taken from the whole history.
import { advisedMaximum, type AdvisedMaximum } from "../../capacity/maximum.ts";
import type { Replay } from "../../simulation/model.ts";
import type { Candidate } from "../model/candidate.ts";
import type { TuningInput } from "../model/input.ts";
import { podsAtPeak } from "../model/peak.ts";
import { hoursAtCpuLimit } from "../model/recording.ts";
import type { Constraints } from "../search/constraints.ts";

/** `capacity` is for smaller pods: as many of them as carry what today's maximum does. */
export function maximumFor(
  input: TuningInput,
  base: Replay,
  { maxCap }: Constraints,
  candidate: Candidate,
  capacity?: number,
): AdvisedMaximum {
  const { recording } = input.history;
  const wasThrottled = recording !== undefined && hoursAtCpuLimit(base, recording) > 0;
  return advisedMaximum({
    needed: podsAtPeak(input, base, candidate),
    certainty: wasThrottled && capacity === undefined ? "lowerBound" : undefined,
    max: input.hpa.max,
    capacity,
    maxCap,
  });
}

/** A search only finds out whether a higher maximum helps. How high it goes follows from the target that was chosen. */
export function withAdvisedMax(
  input: TuningInput,
  base: Replay,
  constraints: Constraints,
  found: Candidate,
): Candidate {
  if (found.max === input.hpa.max) return found;
  const { replicas } = maximumFor(input, base, constraints, found);
  // What the search tried is within max-cap, and above the floor that it found.
  return { ...found, max: Math.min(Math.max(found.max, replicas), Math.max(found.min + 1, replicas)) };
}
