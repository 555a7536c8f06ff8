// `tune` for one HPA: whether its history can be trusted, and what is to be gained.
import { formatSpan } from "../common/duration.ts";
import type { Replay } from "../simulation/model.ts";
import { type Chart, chartOf } from "./chart.ts";
import { recommendedOf, revertTo } from "./choices.ts";
import { isAtRisk, kindOf } from "./kinds.ts";
import { replayOf, timeOf, type TuningInput } from "./model/input.ts";
import type { Obstacle } from "./model/obstacle.ts";
import { recordedOf } from "./model/recording.ts";
import { knownHours } from "./model/spans.ts";
import { knownReplicas, type Usage, usageOf } from "./model/usage.ts";
import { type Option, optionOf } from "./option.ts";
import { pastChangesOf } from "./past/changes.ts";
import { type PastReview, pastReviewOf } from "./review.ts";
import { searched, type SearchResult } from "./search-result.ts";
import type { Constraints } from "./search/constraints.ts";
import type { Goal } from "./search/goals.ts";
import { Holdout } from "./search/holdout.ts";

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
  /** Absent where no search was run. */
  readonly search?: SearchResult;
  readonly chart?: Chart;
}

/** A week with some gaps must be enough, and the held-out part must span more than a day. */
export const LEAST_DAYS = 4;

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
  // A past change is judged by a replay alone, so a history that is too short for a search is enough.
  const { pastChanges, revert, lastChangeAt } = pastChangesOf(input, base, doubt ? undefined : recorded);
  const reverts = revert ? revertTo(holdout, constraints, revert) : [];
  const found = obstacle ? undefined : searched(holdout, constraints, lastChangeAt, revert !== undefined);
  const offered = [...reverts, ...(found?.offered ?? [])];
  const review = { ...pastReviewOf(holdout, recorded, obstacle !== undefined), pastChanges };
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

function tooShort(base: Replay): Obstacle | undefined {
  const hours = knownHours(base);
  const reason = `the history is too short to test any advice on it: it has ${formatSpan(hours * 3_600_000)} of known load, and ${LEAST_DAYS} days are needed`;
  return hours < 24 * LEAST_DAYS ? { cause: "too little history", reason } : undefined;
}
