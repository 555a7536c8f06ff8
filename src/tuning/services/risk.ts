// When an HPA is at risk, and the cheapest settings that end it.
import type { Replay, ReplayedMetric } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { cheapestThatMeets } from "../search/descent.ts";
import type { Constraints } from "../search/constraints.ts";
import {
  DOWN_WINDOWS,
  targetGrid,
  wholeSteps,
  withDownPolicies,
  withDownWindows,
  withScaleUps,
} from "../search/grid.ts";
import { knownHours, peakOf } from "../model/spans.ts";
import { stressCheck } from "../search/stress.ts";
import { type TuningInput, todayOf } from "../model/input.ts";
import { Trials } from "../search/trials.ts";

/** Of the time, above the ceiling. */
const AT_RISK_FROM = 0.01;
/** Settings that only just end the risk on the past would not on the next week. */
const AIM = AT_RISK_FROM / 2;
/** Of two that end the risk, one may cost this much more for each share of the time that it is overloaded less. */
const PRICE_OF_OVERLOAD = 6;

export function isOverloaded(base: Replay, { hoursAboveCeiling }: Score): boolean {
  return hoursAboveCeiling > AT_RISK_FROM * knownHours(base);
}

export function endRisk(input: TuningInput, past: Replay, constraints: Constraints): Candidate {
  const [today, trials, hours] = [todayOf(input), new Trials(input, past), knownHours(past)];
  const overloadOf = (candidate: Candidate): number => trials.scoreOf(candidate).hoursAboveCeiling / hours;
  const podsAtPeak = (perPod: (metric: ReplayedMetric) => number): number => {
    const shared = past.metrics.filter(({ response }) => response === "shared");
    return Math.ceil(Math.max(...shared.map((one) => peakOf(past, (sync) => one.load[sync] ?? 0) / perPod(one))));
  };
  const maxes = wholeSteps(
    today.max,
    podsAtPeak(({ target, request = 100, ceiling }) => Math.min(0.8 * ceiling, (target * request) / 100)),
    5,
  );
  const mins = wholeSteps(
    today.min,
    podsAtPeak(({ ceiling }) => ceiling),
    8,
  );
  // What is overloaded is not told to raise its target.
  const lower = targetGrid(past, constraints, 1).filter((point) =>
    point.some((target, index) => target < (today.targets[index] ?? 0)),
  );
  return cheapestThatMeets({
    today,
    constraints,
    grid: [
      ...lower.map((point) => point.map((target, index) => Math.min(target, today.targets[index] ?? 0))),
      today.targets,
    ],
    axes: [
      (from) => maxes.map((max) => ({ ...from, max })),
      (from) => withDownWindows(from, past.settings, [...DOWN_WINDOWS.filter((seconds) => seconds >= 300), 900]),
      withScaleUps,
      withDownPolicies,
      (from) => mins.map((min) => ({ ...from, min })),
    ],
    missOf: (candidate) => Math.max(0, overloadOf(candidate) - AIM),
    costOf: (candidate) => trials.scoreOf(candidate).replicaHours * (1 + PRICE_OF_OVERLOAD * overloadOf(candidate)),
    holdsUnderStress: stressCheck(input, past),
  });
}
