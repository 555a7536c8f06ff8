// Finds the cheapest settings that meet a requirement, by coordinate descent: it varies one setting at a time, together with the target.
import { isSameData } from "../../common/same-data.ts";
import type { Candidate } from "../model/candidate.ts";
import { withoutIdleEdits } from "../model/tunables.ts";
import { type Constraints, isPermitted } from "./constraints.ts";
import type { TargetGrid } from "./grid.ts";

export interface SearchProblem {
  readonly today: Candidate;
  readonly constraints: Constraints;
  /** It has today's targets among its points. */
  readonly grid: TargetGrid;
  /** Each gives the same settings with other values for one thing. */
  readonly axes: readonly ((from: Candidate) => readonly Candidate[])[];
  /** By how much the requirement is missed; zero where it is met. */
  missOf(candidate: Candidate): number;
  costOf(candidate: Candidate): number;
  /** It takes several runs, so it is called only for a candidate that would be the best so far. */
  holdsUnderStress(candidate: Candidate): boolean;
}

const MOST_ROUNDS = 3;
const NEAR_POINTS = [0, -1, 1, -3, 3];
/** An edit is kept only if, without it, the cost or the miss would be this many times as large. */
const WORTH_AN_EDIT = { cost: 1.03, miss: 1.1 };

/** Where no settings meet the requirement, it returns those that come nearest. */
export function cheapestThatMeets(problem: SearchProblem): Candidate {
  const { today, constraints, grid, axes } = problem;
  const pointOf = ({ targets }: Candidate): number => grid.findIndex((point) => isSameData(point, targets));
  let best = today;
  const consider = (shape: Candidate, points: readonly number[]): void => {
    if (!isPermitted(today, shape, constraints)) return;
    for (const targets of points.flatMap((point) => (grid[point] ? [grid[point]] : []))) {
      const candidate = { ...shape, targets };
      const advantage =
        problem.missOf(best) - problem.missOf(candidate) || problem.costOf(best) - problem.costOf(candidate);
      if (advantage > 0 && problem.holdsUnderStress(candidate)) best = candidate;
    }
  };

  for (let round = 0, before: Candidate | undefined; round < MOST_ROUNDS && best !== before; round++) {
    before = best;
    consider(best, [...grid.keys()]);
    for (const axis of axes) {
      const points = [pointOf(today), ...NEAR_POINTS.map((offset) => pointOf(best) + offset)];
      // The first round also starts from today's settings, since this change may make an earlier one unnecessary.
      const starts = round === 0 ? [best, { ...today, max: best.max }] : [best];
      for (const shape of starts.flatMap(axis)) consider(shape, points);
    }
  }
  return withoutIdleEdits(
    today,
    best,
    (candidate) =>
      isPermitted(today, candidate, constraints) &&
      problem.missOf(candidate) <= WORTH_AN_EDIT.miss * problem.missOf(best) &&
      problem.costOf(candidate) <= WORTH_AN_EDIT.cost * problem.costOf(best) &&
      problem.holdsUnderStress(candidate),
  );
}
