// The values that a search tries for each setting.
import { type ControllerSettings, DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type { Behavior, ScalingPolicy, ScalingRules } from "../../autoscaling/objects.ts";
import { windowsOf } from "../../autoscaling/sync.ts";
import type { Candidate } from "../model/candidate.ts";
import type { Constraints } from "./constraints.ts";

/** From the lowest targets to the highest. */
export type TargetGrid = readonly Candidate["targets"][];

export const DOWN_WINDOWS = [60, 300, 600, 1200, 1800, 3600];
const UP_WINDOWS = [0, 60];
const DOWN_POLICIES: readonly (readonly ScalingPolicy[])[] = [
  DEFAULT_BEHAVIOR.scaleDown.policies,
  [{ type: "Percent", value: 10, periodSeconds: 60 }],
  [{ type: "Percent", value: 10, periodSeconds: 300 }],
  [{ type: "Percent", value: 10, periodSeconds: 900 }],
];

/** A geometric series from `low` to `high`. */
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

export function distinctData<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
