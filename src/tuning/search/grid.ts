// The values that a search tries for each setting.
import { type ControllerSettings, DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type { Behavior, ScalingPolicy, ScalingRules } from "../../autoscaling/objects.ts";
import { windowsOf } from "../../autoscaling/sync.ts";
import type { Replay, ReplayedMetric } from "../../simulation/model.ts";
import type { Candidate } from "../model/candidate.ts";
import type { Constraints } from "./constraints.ts";

export type TargetGrid = readonly Candidate["targets"][];

const MOST_OF_CEILING = 0.8;
/** A lower target would be bought with minReplicas or the windows, which give more for the same cost. */
const LEAST_OF_TODAY = 0.6;
const TARGET_STEPS = 24;

export const DOWN_WINDOWS = [60, 300, 600, 1200, 1800, 3600];
const UP_WINDOWS = [0, 60];
const DOWN_POLICIES: readonly (readonly ScalingPolicy[])[] = [
  DEFAULT_BEHAVIOR.scaleDown.policies,
  [{ type: "Percent", value: 10, periodSeconds: 60 }],
  [{ type: "Percent", value: 10, periodSeconds: 300 }],
  [{ type: "Percent", value: 10, periodSeconds: 900 }],
];

/**
 * From the lowest to the highest. All shared metrics move together, in steps that are round in today's targets. None
 * rises to where a burst of `burst` times the load would take a pod at the edge of the tolerance past its ceiling.
 */
export function targetGrid({ metrics, settings }: Replay, { fields }: Constraints, burst: number): TargetGrid {
  const today = metrics.map(({ target }) => target);
  const shared = metrics.filter(({ response }) => response === "shared");
  if (!fields.includes("target")) return [today];
  const mostOf = ({ ceiling, request = 100, target }: ReplayedMetric): number => {
    const part = (share: number): number => Math.floor((share * ceiling * 100) / request + 1e-9);
    return Math.min(part(MOST_OF_CEILING), Math.max(target, part(1 / burst / (1 + settings.tolerance))));
  };
  const rooms = shared.map((metric) => mostOf(metric) / metric.target);
  const [lowest, highest] = [LEAST_OF_TODAY * Math.min(1, ...rooms), Math.max(...rooms)];
  const pointAt = (factor: number): number[] =>
    metrics.map((metric) => {
      const { response, target } = metric;
      return response === "shared"
        ? Math.min(mostOf(metric), factor === 1 ? target : rounded(target * factor))
        : target;
    });
  return distinctData([...steps(lowest, highest, TARGET_STEPS), 1].sort((a, b) => a - b).map(pointAt));
}

/** From `low` to `high`, each the same multiple of the one before. */
export function steps(low: number, high: number, count: number): number[] {
  return Array.from({ length: count + 1 }, (_, step) => low * (high / low) ** (step / count));
}

/** The same in whole numbers, for counts of pods or messages. */
export function wholeSteps(low: number, high: number, count: number): number[] {
  return [...new Set([low, ...steps(Math.max(1, low), Math.max(1, low, high), count).map(Math.round)])];
}

export function rounded(target: number): number {
  return Math.max(1, Math.round(Number(target.toPrecision(target < 100 ? 3 : 2))));
}

export function withDownWindows(
  from: Candidate,
  settings: ControllerSettings,
  windows: readonly number[],
): Candidate[] {
  const present = windowsOf(from, settings).downMs / 1000;
  const others = windows.filter((seconds) => seconds !== present);
  return withRules(from, "scaleDown", [{}, ...others.map((seconds) => ({ stabilizationWindowSeconds: seconds }))]);
}

export function withDownPolicies(from: Candidate): Candidate[] {
  return withRules(from, "scaleDown", [
    {},
    ...DOWN_POLICIES.map((policies) => ({ policies, selectPolicy: "Max" as const })),
  ]);
}

export function withScaleUps(from: Candidate): Candidate[] {
  const { policies, selectPolicy } = DEFAULT_BEHAVIOR.scaleUp;
  const changes = UP_WINDOWS.flatMap((seconds) => [
    { stabilizationWindowSeconds: seconds },
    { stabilizationWindowSeconds: seconds, policies, selectPolicy },
  ]);
  return withRules(from, "scaleUp", changes);
}

function withRules(from: Candidate, direction: keyof Behavior, changes: readonly Partial<ScalingRules>[]): Candidate[] {
  const behavior = from.behavior ?? DEFAULT_BEHAVIOR;
  // A direction that is switched off is so on purpose.
  if (behavior[direction].selectPolicy === "Disabled") return [];
  return distinctData(
    changes.map((change) => ({
      ...from,
      behavior: { ...behavior, [direction]: { ...behavior[direction], ...change } },
    })),
  );
}

/** The lowest minReplicas that any goal but `rightsized` may have. */
export function lowestMin(today: Candidate, { minFloor = today.min, leastMin }: Constraints): number {
  return Math.min(today.min, Math.max(minFloor, leastMin));
}

function distinctData<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
