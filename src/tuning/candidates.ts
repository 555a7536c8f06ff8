// The settings that a search may try.
import { type ControllerSettings, DEFAULT_BEHAVIOR } from "../autoscaling/controller.ts";
import type { Behavior, ScalingPolicy, ScalingRules } from "../autoscaling/objects.ts";
import { windowsOf } from "../autoscaling/sync.ts";
import { isSameData } from "../common/same-data.ts";
import { type Candidate, type Study, targetOf } from "./study.ts";

export interface Freedom {
  /** minReplicas may go down to this. */
  readonly minFloor?: number;
  /** Set where the HPA's owner decides them. */
  readonly fixedBounds?: boolean;
  readonly fixedTargets?: boolean;
}

const MOST_OF_CEILING = 0.8;
/** A lower target would be bought with minReplicas or the windows, which give more for the same cost. */
const LEAST_OF_TODAY = 0.6;
const TARGET_STEPS = 24;

const DOWN_WINDOWS = [60, 300, 600, 1200, 1800, 3600];
const UP_WINDOWS = [0, 60];
const DOWN_POLICIES: readonly (readonly ScalingPolicy[])[] = [
  DEFAULT_BEHAVIOR.scaleDown.policies,
  [{ type: "Percent", value: 10, periodSeconds: 60 }],
  [{ type: "Percent", value: 10, periodSeconds: 300 }],
  [{ type: "Percent", value: 10, periodSeconds: 900 }],
];

/** From the lowest to the highest. All metrics move together, in steps that are round in today's targets. */
export function targetLadder({ hpa, ceilings }: Study, { fixedTargets }: Freedom): number[][] {
  const today = hpa.metrics.map(targetOf);
  if (fixedTargets) return [today];
  const most = ceilings.map((ceiling) => Math.floor(MOST_OF_CEILING * ceiling + 1e-9));
  const rooms = today.map((target, index) => (most[index] ?? target) / target);
  const [lowest, highest] = [LEAST_OF_TODAY * Math.min(1, ...rooms), Math.max(...rooms)];
  const factors = Array.from(
    { length: TARGET_STEPS + 1 },
    (_, step) => lowest * (highest / lowest) ** (step / TARGET_STEPS),
  );
  const rungs = [...factors, 1]
    .sort((a, b) => a - b)
    .map((factor) =>
      today.map((target, index) => Math.min(most[index] ?? target, factor === 1 ? target : rounded(target * factor))),
    );
  return rungs.filter((targets, index) => !isSameData(targets, rungs[index - 1]));
}

function rounded(target: number): number {
  return Math.max(1, Math.round(Number(target.toPrecision(target < 100 ? 3 : 2))));
}

export function behaviorsOf(today: Candidate, settings: ControllerSettings): (Behavior | undefined)[] {
  const { scaleUp, scaleDown } = today.behavior ?? DEFAULT_BEHAVIOR;
  const todaysWindow = windowsOf(today, settings).downMs / 1000;
  const windows = [todaysWindow, ...DOWN_WINDOWS.filter((seconds) => seconds !== todaysWindow)];
  const paces = [{}, ...DOWN_POLICIES.map((policies) => ({ policies, selectPolicy: "Max" as const }))];
  const downs = windows.flatMap((seconds) =>
    paces.map((pace) => ({
      ...scaleDown,
      ...pace,
      ...(seconds !== todaysWindow && { stabilizationWindowSeconds: seconds }),
    })),
  );
  // A direction that is switched off is so on purpose.
  return distinctData([
    today.behavior,
    ...(scaleDown.selectPolicy === "Disabled" ? [] : downs).map((rules) => ({ scaleUp, scaleDown: rules })),
  ]);
}

/** The same with another way of scaling up, or with other bounds. */
export function variationsOf(
  candidate: Candidate,
  today: Candidate,
  freedom: Freedom,
  typicalReplicas: number,
  isCapped: boolean,
): Candidate[] {
  const { scaleUp, scaleDown } = candidate.behavior ?? DEFAULT_BEHAVIOR;
  const { policies, selectPolicy } = DEFAULT_BEHAVIOR.scaleUp;
  const ups =
    scaleUp.selectPolicy === "Disabled"
      ? []
      : UP_WINDOWS.flatMap((seconds) => [
          { ...scaleUp, stabilizationWindowSeconds: seconds },
          { ...scaleUp, stabilizationWindowSeconds: seconds, policies, selectPolicy },
        ]);
  const floor = Math.min(today.min, freedom.minFloor ?? today.min);
  const mins = [
    floor,
    (floor + today.min) / 2,
    today.min,
    ...[0.3, 0.5, 0.7, 0.9].map((share) => share * typicalReplicas),
  ];
  const bounds = freedom.fixedBounds
    ? []
    : [
        ...mins.map((min) => ({ min: Math.min(today.max - 1, Math.max(floor, Math.round(min))) })),
        ...(isCapped ? [1.5, 2].map((factor) => ({ max: Math.ceil(factor * today.max) })) : []),
      ];
  return distinctData([
    ...ups.map((rules) => ({ ...candidate, behavior: { scaleUp: rules, scaleDown } })),
    ...bounds.map((bound) => ({ ...candidate, ...bound })),
  ]).filter((other) => other.min >= 1 && !isSameData(other, candidate));
}

/** The fields of `behavior` that differ from today's, or from the defaults that it would get. */
export function behaviorEdit(
  today: Candidate,
  { behavior }: Candidate,
): Partial<Record<keyof Behavior, Partial<ScalingRules>>> | undefined {
  if (!behavior) return undefined;
  const edits = (["scaleUp", "scaleDown"] as const).flatMap((direction) => {
    const before = (today.behavior ?? DEFAULT_BEHAVIOR)[direction];
    const changed = Object.entries(behavior[direction]).filter(
      ([field, value]) => !isSameData(value, before[field as keyof ScalingRules]),
    );
    return changed.length > 0 ? [[direction, Object.fromEntries(changed)] as const] : [];
  });
  if (edits.length > 0) return Object.fromEntries(edits);
  // Its mere presence changes the controller's algorithm.
  return today.behavior ? undefined : { scaleUp: { stabilizationWindowSeconds: 0 } };
}

/** In fields. */
export function editSize(today: Candidate, candidate: Candidate): number {
  const ofBehavior = Object.values(behaviorEdit(today, candidate) ?? {}).flatMap((rules) => Object.keys(rules));
  const others = (["min", "max", "targets"] as const).filter((field) => !isSameData(today[field], candidate[field]));
  return ofBehavior.length + others.length;
}

function distinctData<T>(items: readonly T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
