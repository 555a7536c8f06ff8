// The times in which a measured load may be less than what was wanted.
import type { Replay, Run } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import { hoursAtCpuLimit } from "./recording.ts";
import { knownHours } from "./spans.ts";

export interface HiddenDemand {
  /** Of the real pods, and not of a replay. */
  readonly isRecorded: boolean;
  readonly hours: number;
  readonly hoursAtMax: number;
  readonly hoursAtCpuLimit: number;
}

interface Scored {
  readonly run: Run;
  readonly score: Score;
}

/** Undefined for a queue, which keeps what its workers cannot take. */
export function hiddenDemandOf(base: Replay, recorded: Scored | undefined, current: Scored): HiddenDemand | undefined {
  if (base.queue) return undefined;
  const { run, score } = recorded ?? current;
  return {
    isRecorded: recorded !== undefined,
    hours: knownHours(base),
    hoursAtMax: score.hoursAtMax,
    hoursAtCpuLimit: hoursAtCpuLimit(base, run),
  };
}
