// When an HPA is at risk, and the cheapest settings that end it.
import type { Replay } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { todayOf } from "../model/input.ts";
import { knownHours, peakOf } from "../model/spans.ts";
import type { Constraints } from "../search/constraints.ts";
import { cheapestThatMeets } from "../search/descent.ts";
import { DOWN_WINDOWS, wholeSteps, withDownPolicies, withDownWindows, withScaleUps } from "../search/grid.ts";
import type { Holdout } from "../search/holdout.ts";
import { Trials } from "../search/trials.ts";
import { safetyCheck } from "./guards.ts";
import { maximumFor, withAdvisedMax } from "./maximum.ts";
import { targetGrid } from "./targets.ts";

/** The share of the time above the ceiling from which an HPA is at risk. */
const AT_RISK_FROM = 0.01;
/** Settings that only just end the risk on the past would not on the next week. */
const AIM = AT_RISK_FROM / 2;
/** Between two candidates that end the risk, being overloaded for 1% less of the time is worth this many percent of cost. */
const PRICE_OF_OVERLOAD = 6;

export function isOverloaded(base: Replay, { hoursAboveCeiling }: Score): boolean {
  return hoursAboveCeiling > AT_RISK_FROM * knownHours(base);
}

export function endRisk({ input, base }: Holdout, past: Replay, constraints: Constraints): Candidate {
  const [today, trials, hours] = [todayOf(input), new Trials(input, past), knownHours(past)];
  const overloadOf = (candidate: Candidate): number => trials.scoreOf(candidate).hoursAboveCeiling / hours;
  const podsForPeak = past.metrics.map(({ load, ceiling }) => peakOf(past, (sync) => load[sync] ?? 0) / ceiling);
  const mins = wholeSteps(today.min, Math.ceil(Math.max(...podsForPeak)), 8);
  // An overloaded HPA is never advised to raise its target.
  const lower = targetGrid(input, past, constraints, 1).filter((point) =>
    point.some((target, index) => target < (today.targets[index] ?? 0)),
  );
  const grid = [
    ...lower.map((point) => point.map((target, index) => Math.min(target, today.targets[index] ?? 0))),
    today.targets,
  ];
  const max = maximumFor(input, base, constraints, { ...today, targets: grid[0] ?? today.targets }).replicas;
  const found = cheapestThatMeets({
    today,
    constraints,
    grid,
    axes: [
      (from) => [{ ...from, max }],
      (from) => withDownWindows(from, past.settings, [...DOWN_WINDOWS.filter((seconds) => seconds >= 300), 900]),
      withScaleUps,
      withDownPolicies,
      (from) => mins.map((min) => ({ ...from, min })),
    ],
    missOf: (candidate) => Math.max(0, overloadOf(candidate) - AIM),
    costOf: (candidate) => trials.scoreOf(candidate).replicaHours * (1 + PRICE_OF_OVERLOAD * overloadOf(candidate)),
    holdsUnderStress: safetyCheck(input, base, past),
  });
  return withAdvisedMax(input, base, constraints, found);
}
