// `tune` for one HPA: whether its history can be trusted, and what is to be gained.
import { TUNABLE_FIELDS, type TunableField } from "../autoscaling/annotations.ts";
import { formatSpan } from "../common/duration.ts";
import type { Replay } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import { type Chart, chartOf } from "./chart.ts";
import { choose, recommendedOf, revertTo } from "./choices.ts";
import { rangeOf, type ReplicaRange } from "./contrast.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import { type HiddenDemand, hiddenDemandOf } from "./model/hidden-demand.ts";
import { admittedOf, replayOf, timeOf, type TuningInput } from "./model/input.ts";
import type { Obstacle } from "./model/obstacle.ts";
import { peakFactorOf, podsAtPeak } from "./model/peak.ts";
import { type Recorded, recordedOf } from "./model/recording.ts";
import { countSyncs, knownHours, knownSyncs, type Span, spanOf } from "./model/spans.ts";
import { knownReplicas, type Usage, usageOf } from "./model/usage.ts";
import { type Option, optionOf } from "./option.ts";
import { type PastChange, pastChangesOf, SETTLING_HOURS } from "./past/changes.ts";
import type { Constraints } from "./search/constraints.ts";
import type { Goal } from "./search/goals.ts";
import { type Choice, Holdout } from "./search/holdout.ts";
import { LEAST_DAYS_TO_SHRINK, mayShrink, withinStep } from "./search/step.ts";
import { hiddenBurst } from "./search/stress.ts";
import { maximumFor } from "./services/maximum.ts";

export type Outcome = "Improvable" | "KeepAsIs" | "CannotTell";

export interface Tuning {
  readonly outcome: Outcome;
  /** For CannotTell. */
  readonly obstacle?: Obstacle;
  readonly atRisk: boolean;
  readonly usage?: Usage;
  readonly options: readonly Option[];
  /** The goal of the one option to take. */
  readonly recommended?: Goal;
  /** Absent where nothing was replayed. */
  readonly review?: PastReview;
  /** Absent where nothing was searched for. */
  readonly search?: SearchResult;
  readonly chart?: Chart;
}

/** What the history says of today's settings. */
export interface PastReview {
  readonly span: Span;
  readonly current: Score;
  readonly recorded?: Score;
  readonly fit?: { readonly meanError: number };
  /** The one of those two by which the risk is judged. */
  readonly lived: Score;
  readonly replicas: ReplicaRange;
  readonly peakFactor?: number;
  readonly pastChanges: readonly PastChange[];
  readonly hiddenDemand?: HiddenDemand;
}

/** What held the search in, which says why there are no more options. */
export interface SearchResult {
  readonly hadFinalists: boolean;
  readonly mayChange: boolean;
  readonly fixedFields: readonly TunableField[];
  /** The last change of the settings, where it is too recent for a saving to be built on it. */
  readonly recentChangeAt?: number;
  /** The days that a lower floor or request needs, where the floor binds and the history has fewer. */
  readonly daysToShrink?: number;
  /** Where the load has made a lasting step. */
  readonly presentLoadSince?: number;
  /** Where the peak needs more pods than the quotas take. */
  readonly quota?: { readonly admitted: number; readonly needed: number };
  /** Where the peak needs more pods than max-cap allows. */
  readonly capNote?: string;
  /** Where the history's rows may hide bursts of up to this many times the load. */
  readonly coarseRows?: { readonly rowMs: number; readonly burst: number };
  /** Whole sentences on what may not be changed. */
  readonly notes: readonly string[];
}

/** A week with some gaps must do, and the part that is held out must span more than a day. */
const LEAST_DAYS = 4;

export function cannotTune(obstacle: Obstacle): Tuning & { readonly options: readonly [] } {
  return { outcome: "CannotTell", obstacle, atRisk: false, options: [] };
}

export function tune(input: TuningInput, constraints: Constraints): Tuning {
  const [base, kind] = [replayOf(input), kindOf(input)];
  const [holdout, recorded] = [new Holdout(input, base), recordedOf(input, base)];
  const { today } = holdout;
  const usage = usageOf(input, input.history.recording?.replicas ?? knownReplicas(base, today.run));
  const unjudged = kind.obstacleOf?.(input);
  if (unjudged) return { ...cannotTune(unjudged), usage };

  const [short, doubt] = [tooShort(base), recorded && kind.doubtOf(input, base, recorded)];
  const obstacle = short ?? doubt;
  // A change is judged by a replay, and that needs no days to hold out.
  const { pastChanges, revert, lastChangeAt } = pastChangesOf(input, base, doubt ? undefined : recorded);
  const reverts = revert ? revertTo(holdout, constraints, revert) : [];
  const found = obstacle ? undefined : searched(holdout, constraints, lastChangeAt, revert !== undefined);
  const offered = [...reverts, ...(found?.offered ?? [])];
  const review = { ...reviewOf(holdout, recorded, obstacle !== undefined), pastChanges };
  const chart = chartOf(input, base, [
    ...(recorded ? [{ name: "recorded", run: recorded.run, setup: base }] : []),
    { name: "current", ...today },
    ...offered.map((choice) => ({ name: choice.goal, ...choice })),
  ]);
  return {
    outcome: offered.length > 0 ? "Improvable" : obstacle ? "CannotTell" : "KeepAsIs",
    obstacle: offered.length > 0 ? undefined : obstacle,
    atRisk: isAtRisk(input, base, review.lived),
    usage,
    options: offered.map((choice) => optionOf(holdout, choice)),
    recommended: recommendedOf(today, offered)?.goal,
    review,
    search: found?.result,
    chart: found ? { ...chart, heldOutFrom: timeOf(input, holdout.split) } : chart,
  };
}

function reviewOf(
  { input, base, today }: Holdout,
  recorded: Recorded | undefined,
  isInDoubt: boolean,
): Omit<PastReview, "pastChanges"> {
  return {
    span: spanOf(base),
    current: today.score,
    recorded: recorded?.score,
    fit: recorded?.fit,
    // Where the replay is in doubt, the recording still says what the pods went through.
    lived: isInDoubt && recorded ? recorded.score : today.score,
    replicas: rangeOf(base, today.run),
    peakFactor: peakFactorOf(input, base, today.candidate),
    hiddenDemand: hiddenDemandOf(base, recorded, today),
  };
}

function tooShort(base: Replay): Obstacle | undefined {
  const hours = knownHours(base);
  const reason = `the history is too short to hold some out: it has ${formatSpan(hours * 3_600_000)} of known load, and ${LEAST_DAYS} days are needed`;
  return hours < 24 * LEAST_DAYS ? { cause: "too little history", reason } : undefined;
}

function searched(
  holdout: Holdout,
  given: Constraints,
  lastChangeAt: number | undefined,
  didHurt: boolean,
): { offered: readonly Choice[]; result: SearchResult } {
  const { input, base, today, presentFrom } = holdout;
  const constraints = withinStep(input, base, given);
  const end = timeOf(input, base.stretches.at(-1)?.to ?? 0);
  const isRecent = lastChangeAt !== undefined && end - lastChangeAt < SETTLING_HOURS * 3_600_000;
  const { offered, hadFinalists } = choose(holdout, constraints, isRecent || didHurt);
  const [needed, admitted] = [podsAtPeak(input, base, today.candidate), admittedOf(input, today.candidate)];
  const isOnFloor =
    countSyncs(base, (sync) => (today.run.replicas[sync] ?? 0) <= base.limits.min) > knownSyncs(base) / 2;
  const burst = hiddenBurst(input);
  const result = {
    hadFinalists,
    mayChange: given.fields.length > 0,
    fixedFields: TUNABLE_FIELDS.filter((field) => !given.fields.includes(field)),
    recentChangeAt: isRecent ? lastChangeAt : undefined,
    daysToShrink: isOnFloor && !mayShrink(base) ? LEAST_DAYS_TO_SHRINK : undefined,
    presentLoadSince: presentFrom > 0 ? timeOf(input, presentFrom) : undefined,
    quota: needed > admitted ? { admitted, needed } : undefined,
    capNote: maximumFor(input, base, given, today.candidate).capNote,
    coarseRows: burst > 1 ? { rowMs: input.history.rowMs ?? 0, burst } : undefined,
    notes: given.notes,
  };
  return { offered, result };
}
