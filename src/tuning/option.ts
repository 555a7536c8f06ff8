// One option of `tune`, with the figures that a report gives for it.
import type { Score } from "../simulation/score.ts";
import { type Contrast, contrastOf, rangeOf, type ReplicaRange } from "./contrast.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import type { Basis } from "./model/basis.ts";
import { type Candidate, changedResources, RESOURCES } from "./model/candidate.ts";
import { todayOf, todaysRequests, type TuningInput } from "./model/input.ts";
import { peakFactorOf } from "./model/peak.ts";
import { type Saving, savingOf } from "./model/saving.ts";
import { since, spanOf } from "./model/spans.ts";
import type { Goal } from "./search/goals.ts";
import type { Choice, Holdout } from "./search/holdout.ts";

export interface Option {
  readonly goal: Goal;
  readonly candidate: Candidate;
  /** Over the whole history. */
  readonly score: Score;
  readonly atRisk: boolean;
  readonly peakFactor?: number;
  readonly saving: Saving;
  /** Against today: over the whole history, and under the present load. */
  readonly whole: Contrast;
  readonly present: Contrast;
  readonly heldOut: { readonly current: Score; readonly proposed: Score };
  /** It was chosen with the held-out part in view, so that part does not test it. */
  readonly sawHeldOut?: true;
  readonly replicas: ReplicaRange;
  readonly basis: Basis;
  readonly lowersFloor: boolean;
  /** Where it changes a request. */
  readonly resize?: { readonly container?: string; readonly endsGuaranteedQos: boolean };
}

export function optionOf(holdout: Holdout, choice: Choice): Option {
  const { input, base, today, presentFrom } = holdout;
  const { goal, candidate, score, sawHeldOut } = choice;
  const [whole, present] = [spanOf(base), spanOf(since(base, presentFrom))];
  const saving = savingOf(today.present, choice.present, present.hours);
  return {
    goal,
    candidate,
    score,
    atRisk: isAtRisk(input, base, score),
    peakFactor: peakFactorOf(input, base, candidate),
    // As if the whole history had had the present load.
    saving: { ...saving, replicaHours: (saving.replicaHours * whole.hours) / present.hours },
    whole: contrastOf(whole, today.score, score),
    present: contrastOf(present, today.present, choice.present),
    heldOut: { current: today.later, proposed: choice.later },
    sawHeldOut,
    replicas: rangeOf(base, choice.run),
    basis: kindOf(input).basisOf(holdout, choice),
    lowersFloor: candidate.min < today.candidate.min,
    resize: resizeOf(input, candidate),
  };
}

function resizeOf(input: TuningInput, candidate: Candidate): Option["resize"] {
  if (changedResources({ ...todayOf(input), requests: todaysRequests(input) }, candidate).length === 0)
    return undefined;
  const isGuaranteed = input.pod?.containers.every(({ requests, limits }) =>
    RESOURCES.every((name) => limits[name] && limits[name] === requests[name]),
  );
  return { container: input.main, endsGuaranteedQos: isGuaranteed === true };
}
