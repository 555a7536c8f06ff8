// When one run is better than another.
import type { Score } from "../simulation/score.ts";

export const GOALS = ["cheaper", "safer", "calmer"] as const;
export type Goal = (typeof GOALS)[number];

interface Aim {
  readonly measure: keyof Score;
  /** A gain is worth an edit from this share of today's figure, and from this amount. */
  readonly gain: { readonly share: number; readonly amount: number };
  /** A loss within this share and amount is noise. */
  readonly noise: { readonly share: number; readonly amount: number };
}

const AIMS: Readonly<Record<Goal, Aim>> = {
  cheaper: { measure: "replicaHours", gain: { share: 0.03, amount: 0 }, noise: { share: 0.01, amount: 0 } },
  safer: { measure: "hoursAboveCeiling", gain: { share: 0.2, amount: 0.05 }, noise: { share: 0.02, amount: 0.03 } },
  calmer: { measure: "reversals", gain: { share: 0.2, amount: 4 }, noise: { share: 0.05, amount: 2 } },
};

export function measureOf(goal: Goal, score: Score): number {
  return score[AIMS[goal].measure];
}

export function isNoWorse(goal: Goal, today: Score, other: Score): boolean {
  const { share, amount } = AIMS[goal].noise;
  return measureOf(goal, other) <= measureOf(goal, today) * (1 + share) + amount;
}

/** Better at the goal, by this part of a worthwhile gain, and beyond noise no worse at the other two. */
export function isBetter(goal: Goal, today: Score, other: Score, part = 1): boolean {
  const { share, amount } = AIMS[goal].gain;
  const gain = measureOf(goal, today) - measureOf(goal, other);
  const isWorthwhile = gain > 0 && gain >= part * Math.max(amount, share * measureOf(goal, today));
  return isWorthwhile && GOALS.every((each) => isNoWorse(each, today, other));
}

/** Whether two runs differ at the goal by too little to choose between them. */
export function areAlike(goal: Goal, today: Score, one: Score, other: Score): boolean {
  return (
    Math.abs(measureOf(goal, one) - measureOf(goal, other)) <= (AIMS[goal].gain.share / 6) * measureOf(goal, today)
  );
}
