// `tune` for one HPA: whether its history can be trusted, and what is to be gained.
import { formatSpan } from "../common/duration.ts";
import type { Replay } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import { hiddenDemandNotes, sizingNotes } from "./caveats.ts";
import { type Chart, chartOf } from "./chart.ts";
import { choose } from "./choices.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import type { Candidate } from "./model/candidate.ts";
import { replayOf, type TuningInput } from "./model/input.ts";
import type { Obstacle } from "./model/obstacle.ts";
import { type Recorded, recordedOf } from "./model/recording.ts";
import { type Saving, savingOf } from "./model/saving.ts";
import { knownHours } from "./model/spans.ts";
import { knownReplicas, type Usage, usageOf } from "./model/usage.ts";
import { effectText, promiseText, riskSentence, type Words, wordsOf } from "./promises.ts";
import type { Constraints } from "./search/constraints.ts";
import type { Goal } from "./search/goals.ts";
import { Holdout } from "./search/holdout.ts";

export type Outcome = "Improvable" | "KeepAsIs" | "CannotTell";

export type { Saving };

export interface Option {
  readonly goal: Goal;
  readonly candidate: Candidate;
  /** What to change, and what that saves or costs, as whole sentences. */
  readonly promise: string;
  /** What it did in the replay, as whole sentences. */
  readonly effect: string;
  /** Over the whole history. */
  readonly score: Score;
  readonly saving: Saving;
  readonly heldOut: { readonly current: Score; readonly proposed: Score };
  /** It was chosen with the held-out part in view, so that part does not test it. */
  readonly sawHeldOut?: true;
}

export interface Tuning extends Words {
  readonly outcome: Outcome;
  /** For CannotTell, in a few words. */
  readonly cause?: string;
  readonly atRisk: boolean;
  /** A whole sentence, where it is at risk. */
  readonly risk?: string;
  readonly shareAboveCeiling?: number;
  readonly usage?: Usage;
  readonly current?: Score;
  readonly recorded?: Score;
  readonly fit?: { readonly meanError: number };
  readonly options: readonly Option[];
  readonly notes: readonly string[];
  readonly chart?: Chart;
}

/** A week with some gaps must do, and the part that is held out must span more than a day. */
const LEAST_DAYS = 4;

export function cannotTune({ cause, reason }: Obstacle): Tuning & { readonly options: readonly [] } {
  return { outcome: "CannotTell", message: `cannot tell: ${reason}`, cause, atRisk: false, options: [], notes: [] };
}

export function tune(input: TuningInput, constraints: Constraints): Tuning {
  const base = replayOf(input);
  const [holdout, recorded, hours] = [new Holdout(input, base), recordedOf(input, base), knownHours(base)];
  const { today } = holdout;
  const doubt = doubtOf(input, base, recorded);
  // Where the replay is in doubt, the recording still says what the pods went through.
  const lived = doubt && recorded ? recorded.score : today.score;
  const known = {
    atRisk: isAtRisk(input, base, lived),
    risk: riskSentence(input, base, lived),
    shareAboveCeiling: lived.hoursAboveCeiling / hours,
    usage: usageOf(input, input.history.recording?.replicas ?? knownReplicas(base, today.run)),
    current: today.score,
    recorded: recorded?.score,
    fit: recorded?.fit,
    notes: hiddenDemandNotes(base, recorded, today),
  };
  const todaysRuns = [
    ...(recorded ? [{ name: "recorded", run: recorded.run, setup: base }] : []),
    { name: "current", ...today },
  ];
  if (doubt) return { ...cannotTune(doubt), ...known, chart: chartOf(input, base, todaysRuns) };

  const choices = choose(holdout, constraints);
  const options = choices.offered.map((choice) => ({
    goal: choice.goal,
    candidate: choice.candidate,
    promise: promiseText(holdout, choice),
    effect: effectText(holdout, choice),
    score: choice.score,
    saving: savingOf(today.score, choice.score, hours),
    heldOut: { current: today.later, proposed: choice.later },
    sawHeldOut: choice.sawHeldOut,
  }));
  const sized = options.find(({ goal }) => goal === "rightsized")?.candidate;
  const chart = chartOf(input, base, [...todaysRuns, ...choices.offered.map((one) => ({ name: one.goal, ...one }))]);
  return {
    ...known,
    outcome: options.length > 0 ? "Improvable" : "KeepAsIs",
    ...wordsOf(holdout, choices, constraints),
    options,
    notes: [...(sized ? sizingNotes(input, sized) : []), ...constraints.notes, ...known.notes],
    chart: { ...chart, heldOutFrom: input.history.start + holdout.split * input.settings.syncPeriodMs },
  };
}

function doubtOf(input: TuningInput, base: Replay, recorded: Recorded | undefined): Obstacle | undefined {
  const hours = knownHours(base);
  if (hours < 24 * LEAST_DAYS) {
    const reason = `the history is too short to hold some out: it has ${formatSpan(hours * 3_600_000)} of known load, and ${LEAST_DAYS} days are needed`;
    return { cause: "too little history", reason };
  }
  return recorded && kindOf(input).doubtOf(input, base, recorded);
}
