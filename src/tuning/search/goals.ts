// When one run is better than another.
import type { Score } from "../../simulation/score.ts";
import { inCores } from "../model/saving.ts";

/** The goals that change only the autoscaler's settings. Each has its own measure. */
export const SETTINGS_GOALS = ["cheaper", "safer", "calmer"] as const;
export type SettingsGoal = (typeof SETTINGS_GOALS)[number];

export const GOALS = [...SETTINGS_GOALS, "rightsized", "revert"] as const;
export type Goal = (typeof GOALS)[number];

interface GoalMeasure {
  readonly measure: "replicaHours" | "hoursAboveCeiling" | "reversals";
  /** A gain is worth an edit from this share of today's figure, and from this amount. */
  readonly gain: { readonly share: number; readonly amount: number };
  /** A loss within this share and amount is noise. */
  readonly noise: { readonly share: number; readonly amount: number };
}

const GOAL_MEASURES: Readonly<Record<SettingsGoal, GoalMeasure>> = {
  cheaper: { measure: "replicaHours", gain: { share: 0.03, amount: 0 }, noise: { share: 0.01, amount: 0 } },
  safer: { measure: "hoursAboveCeiling", gain: { share: 0.2, amount: 0.05 }, noise: { share: 0.02, amount: 0.03 } },
  calmer: { measure: "reversals", gain: { share: 0.2, amount: 4 }, noise: { share: 0.05, amount: 2 } },
};

export function measureOf(goal: SettingsGoal, score: Score): number {
  return score[GOAL_MEASURES[goal].measure];
}

export function isNoWorse(goal: SettingsGoal, today: Score, other: Score): boolean {
  const { share, amount } = GOAL_MEASURES[goal].noise;
  const isNoMore = measureOf(goal, other) <= measureOf(goal, today) * (1 + share) + amount;
  return isNoMore && (goal !== "safer" || !isDeeper(today, other));
}

/** The worst moment of a run is partly luck, so only a peak that is this many times as high counts. */
const DEEPER_FROM = 1.1;

/** Whether its worst overload is deeper than today's, however short. Up to `harmless` times the ceiling, none counts. */
export function isDeeper(today: Score, other: Score, harmless = DEEPER_FROM): boolean {
  return (other.peakOfCeiling ?? 0) > Math.max(harmless, DEEPER_FROM * (today.peakOfCeiling ?? 0));
}

/** Whether `other` is better at the goal, by at least `part` of a worthwhile gain. */
export function gains(goal: SettingsGoal, today: Score, other: Score, part = 1): boolean {
  const gain = measureOf(goal, today) - measureOf(goal, other);
  return gain > 0 && gain >= part * worthwhileGain(goal, today);
}

/** Whether it also is no worse at the other two goals, apart from noise. */
export function isBetter(goal: SettingsGoal, today: Score, other: Score, part = 1): boolean {
  return gains(goal, today, other, part) && SETTINGS_GOALS.every((each) => isNoWorse(each, today, other));
}

/** Whether one more edit, which turns `without` into `having`, brings half of a worthwhile gain. */
export function isWorthAnEdit(goal: SettingsGoal, today: Score, without: Score, having: Score): boolean {
  return measureOf(goal, without) - measureOf(goal, having) >= worthwhileGain(goal, today) / 2;
}

function worthwhileGain(goal: SettingsGoal, today: Score): number {
  const { share, amount } = GOAL_MEASURES[goal].gain;
  return Math.max(amount, share * measureOf(goal, today));
}

/** What is requested, as core-hours; or the replica-hours, where that is not known. */
export function costOf({ replicaHours, coreHours, memoryGibHours }: Score): number {
  return inCores(coreHours, memoryGibHours) || replicaHours;
}

/** No worse on any score that a goal measures, and better on one. */
export function beats(one: Score, other: Score): boolean {
  const measures = ["replicaHours", "coreHours", "memoryGibHours", "hoursAboveCeiling", "reversals"] as const;
  const leads = measures.map((measure) => (other[measure] ?? 0) - (one[measure] ?? 0));
  return leads.every((lead) => lead >= 0) && leads.some((lead) => lead > 0);
}

/** Whether two runs differ at the goal by too little to choose between them. */
export function areAlike(goal: SettingsGoal, today: Score, one: Score, other: Score): boolean {
  return (
    Math.abs(measureOf(goal, one) - measureOf(goal, other)) <=
    (GOAL_MEASURES[goal].gain.share / 6) * measureOf(goal, today)
  );
}
