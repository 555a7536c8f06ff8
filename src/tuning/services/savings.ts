// Looks for the best settings for each goal, for an HPA that is not at risk. It sees only the earlier part of the history.
import type { Replay } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { todayOf, type TuningInput } from "../model/input.ts";
import { knownHours } from "../model/spans.ts";
import { editSize, withoutIdleEdits } from "../model/tunables.ts";
import { type Constraints, isPermitted } from "../search/constraints.ts";
import {
  areAlike,
  isBetter,
  isNoWorse,
  isWorthAnEdit,
  measureOf,
  SETTINGS_GOALS,
  type SettingsGoal,
} from "../search/goals.ts";
import {
  DOWN_WINDOWS,
  lowestMin,
  type TargetGrid,
  withDownPolicies,
  withDownWindows,
  withScaleUps,
} from "../search/grid.ts";
import type { Holdout } from "../search/holdout.ts";
import { hiddenBurst } from "../search/stress.ts";
import { type Trial, Trials } from "../search/trials.ts";
import { safetyCheck } from "./guards.ts";
import { maximumFor, withAdvisedMax } from "./maximum.ts";
import { targetGrid } from "./targets.ts";

/** How often each goal's best gets its bounds and its scale-up varied. */
const ROUNDS = 2;
/** The best of hundreds of trials is partly luck. One that beats today by these shares too is likelier to last. */
const MARGIN = { hoursAboveCeiling: 0.7, replicaHours: 0.96 };

export function searchSettings({ input, base, past }: Holdout, constraints: Constraints): Map<SettingsGoal, Candidate> {
  const searching = new Search(input, base, past, constraints);
  const { today, todays } = searching;
  const tryAll = (shapes: readonly Candidate[]): void => {
    for (const shape of shapes) if (isPermitted(today, shape, constraints)) searching.tryTargets(shape);
  };
  tryAll([today, ...withDownWindows(today, past.settings, DOWN_WINDOWS).flatMap(withDownPolicies)]);

  const [floor, typical] = [lowestMin(today, constraints), todays.replicaHours / knownHours(past)];
  const mins = [floor, (floor + today.min) / 2, today.min, ...[0.3, 0.5, 0.7, 0.9].map((share) => share * typical)];
  const bounds = [
    ...mins.map((min) => ({ min: Math.min(today.max - 1, Math.max(floor, Math.round(min))) })),
    ...(todays.hoursAtMax > 0 ? [{ max: maximumFor(input, base, constraints, today).replicas }] : []),
  ];
  for (let round = 0; round < ROUNDS; round++) {
    for (const from of new Set([today, ...searching.best().values()])) {
      tryAll([...withScaleUps(from), ...bounds.map((bound) => ({ ...from, ...bound }))]);
    }
  }
  return new Map(
    Array.from(searching.best(), ([goal, best]) => [
      goal,
      withAdvisedMax(input, base, constraints, searching.simplified(goal, best)),
    ]),
  );
}

class Search {
  readonly today: Candidate;
  readonly todays: Score;
  readonly #trials: Trials;
  readonly #isSafe: (candidate: Candidate) => boolean;
  readonly #grid: TargetGrid;
  /** Where on the grid each edge was last found. The next candidate's edge is usually near it. */
  readonly #edges = new Map<string, number>();

  constructor(input: TuningInput, base: Replay, past: Replay, constraints: Constraints) {
    this.#trials = new Trials(input, past);
    this.#isSafe = safetyCheck(input, base, past);
    this.#grid = targetGrid(input, past, constraints, hiddenBurst(input));
    this.today = todayOf(input);
    this.todays = this.#trials.scoreOf(this.today);
  }

  /**
   * Up the grid, a run costs less and is overloaded more. So only the points around an edge of what is acceptable are worth a
   * trial, and looking for an edge tries just those.
   */
  tryTargets(shape: Candidate): void {
    const { todays } = this;
    const top = this.#grid.length;
    const scoreAt = (point: number): Score =>
      this.#trials.scoreOf({ ...shape, targets: this.#grid[point] ?? shape.targets });
    const firstPoint = (edge: string, from: number, isPast: (score: Score) => boolean): number => {
      const point = findEdge(from, top, this.#edges.get(edge) ?? top >> 1, (tried) => isPast(scoreAt(tried)));
      this.#edges.set(edge, point);
      return point;
    };
    const affordable = firstPoint("costs no more than today", 0, (score) => score.replicaHours <= todays.replicaHours);
    if (affordable === top || !isNoWorse("safer", todays, scoreAt(affordable))) return;
    const withoutMargin = firstPoint(
      "loses the margin of safety",
      affordable,
      (score) => !this.#hasMargin(score, "hoursAboveCeiling"),
    );
    if (withoutMargin > affordable) {
      firstPoint("gains the margin of cost", affordable, (score) => this.#hasMargin(score, "replicaHours"));
    } else {
      firstPoint("is overloaded more than today", affordable, (score) => !isNoWorse("safer", todays, score));
    }
  }

  best(): Map<SettingsGoal, Candidate> {
    const { all } = this.#trials;
    const withMargin = all.filter(
      ({ score }) =>
        this.#hasMargin(score, "hoursAboveCeiling") &&
        this.#hasMargin(score, "replicaHours") &&
        score.reversals <= this.todays.reversals,
    );
    const found = new Map<SettingsGoal, Candidate>();
    for (const goal of SETTINGS_GOALS) {
      const best = this.#bestAmong(goal, withMargin) ?? this.#bestAmong(goal, all);
      if (best) found.set(goal, best.candidate);
    }
    return found;
  }

  /** Undoes each edit that helps neither the goal nor safety. */
  simplified(goal: SettingsGoal, best: Candidate): Candidate {
    const bestScore = this.#trials.scoreOf(best);
    return withoutIdleEdits(this.today, best, (candidate) => {
      const score = this.#trials.scoreOf(candidate);
      const losesMuch = [goal, "safer" as const].some((each) => isWorthAnEdit(each, this.todays, score, bestScore));
      return !losesMuch && this.#serves(goal, { candidate, score }) && this.#isSafe(candidate);
    });
  }

  #hasMargin(score: Score, measure: keyof typeof MARGIN): boolean {
    return score[measure] <= MARGIN[measure] * this.todays[measure];
  }

  #serves(goal: SettingsGoal, { candidate, score }: Trial): boolean {
    const { today, todays } = this;
    // What a higher maximum gains in a rare peak must not pay for more overload on all other days.
    const costsNoMore = candidate.max === today.max && score.replicaHours <= todays.replicaHours;
    return isBetter(goal, todays, score) && (goal === "safer" || costsNoMore);
  }

  #bestAmong(goal: SettingsGoal, trials: readonly Trial[]): Trial | undefined {
    const { today, todays } = this;
    const holds = ({ candidate }: Trial): boolean => this.#isSafe(candidate);
    const better = trials
      .filter((trial) => this.#serves(goal, trial))
      .sort((a, b) => measureOf(goal, a.score) - measureOf(goal, b.score));
    const best = better.find(holds);
    return better
      .filter(({ score }) => best && areAlike(goal, todays, best.score, score))
      .sort(
        (a, b) =>
          editSize(today, a.candidate) - editSize(today, b.candidate) || a.score.replicaHours - b.score.replicaHours,
      )
      .find(holds);
  }
}

/**
 * The first index that is past an edge, or `end` if none is. It is an exponential search from the guess, which becomes
 * a binary search once a stride leaves the remaining range.
 */
function findEdge(start: number, end: number, guess: number, isPast: (index: number) => boolean): number {
  let [low, high] = [start, end];
  let index = Math.min(end - 1, Math.max(start, guess));
  for (let stride = 1; low < high; stride *= 2) {
    if (isPast(index)) [high, index] = [index, index - stride];
    else [low, index] = [index + 1, index + stride];
    if (index < low || index >= high) index = (low + high) >> 1;
  }
  return low;
}
