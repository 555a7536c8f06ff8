// The second half of a sync: from the metrics' proposal to the replica count, through the stabilization windows and
// the rate limits. It depends on what the controller remembers of earlier syncs.
import type { ControllerSettings } from "./controller.ts";
import type { Behavior, Hpa, ScalingPolicy, ScalingRules } from "./objects.ts";

export type Limits = Pick<Hpa, "min" | "max" | "behavior">;

export interface Timed {
  readonly at: number;
  readonly replicas: number;
}

/** The controller keeps this in memory only. */
export interface SyncMemory {
  /** Oldest first. */
  readonly proposals: readonly Timed[];
  /** The replicas that each of the HPA's own changes added or removed. */
  readonly added: readonly Timed[];
  readonly removed: readonly Timed[];
}

export const EMPTY_MEMORY: SyncMemory = { proposals: [], added: [], removed: [] };

/**
 * When it first sees an HPA, the controller records the present count as a proposal, so it never scales down at once.
 */
export function firstMemory(at: number, replicas: number): SyncMemory {
  return { ...EMPTY_MEMORY, proposals: [{ at, replicas }] };
}

export interface SyncState {
  readonly now: number;
  readonly settings: ControllerSettings;
  /** The target's `spec.replicas`. */
  readonly asked: number;
  readonly memory: SyncMemory;
}

/** The reasons are those of the AbleToScale and ScalingLimited conditions. */
export interface Decision {
  readonly replicas: number;
  readonly stabilized?: "ScaleUpStabilized" | "ScaleDownStabilized";
  readonly limited?: "TooManyReplicas" | "TooFewReplicas" | "ScaleUpLimit" | "ScaleDownLimit";
  readonly memory: SyncMemory;
}

/** A count outside minReplicas and maxReplicas goes straight to that bound, whatever the metrics and `behavior` say. */
export function enforceBounds(limits: Limits, state: SyncState): Decision | undefined {
  const replicas = Math.min(limits.max, Math.max(limits.min, state.asked));
  return replicas === state.asked ? undefined : { replicas, memory: withChange(limits, state, replicas) };
}

export function decide(limits: Limits, state: SyncState, proposal: number): Decision {
  const { now, memory } = state;
  const { upMs, downMs } = windowsOf(limits, state.settings);
  let [low, high] = [proposal, proposal];
  for (const { at, replicas } of memory.proposals) {
    if (at > now - upMs) low = Math.min(low, replicas);
    if (at > now - downMs) high = Math.max(high, replicas);
  }
  const stable = stabilize(limits, state.asked, low, high);
  const { replicas, limited, memory: changed } = moveTowards(limits, state, stable);

  // Of equal proposals in a row, only the last can matter.
  const kept = memory.proposals.filter(
    ({ at, replicas: past }, index, all) =>
      at > now - Math.max(upMs, downMs) && (index < all.length - 1 || past !== proposal),
  );
  return {
    replicas,
    stabilized: stable === proposal ? undefined : stable < proposal ? "ScaleUpStabilized" : "ScaleDownStabilized",
    limited,
    memory: { ...changed, proposals: [...kept, { at: now, replicas: proposal }] },
  };
}

/** `low` is the least proposal in the scale-up window, and `high` the greatest in the scale-down window. */
export function stabilize({ behavior }: Limits, asked: number, low: number, high: number): number {
  // With `behavior`, earlier proposals can only hold a change back. Without it, an earlier spike keeps driving a
  // scale-up.
  return behavior ? Math.min(Math.max(asked, low), high) : high;
}

/** As far towards the stabilized count as the bounds and the rate limits allow. */
export function moveTowards(limits: Limits, state: SyncState, stable: number): Omit<Decision, "stabilized"> {
  const { replicas, limited } = limit(limits, state, stable);
  return { replicas, limited, memory: withChange(limits, state, replicas) };
}

export function windowsOf({ behavior }: Limits, settings: ControllerSettings): { upMs: number; downMs: number } {
  const down = behavior?.scaleDown.stabilizationWindowSeconds;
  return {
    upMs: (behavior?.scaleUp.stabilizationWindowSeconds ?? 0) * 1000,
    downMs: down === undefined ? settings.downscaleStabilizationMs : down * 1000,
  };
}

function limit(
  { min, max, behavior }: Limits,
  state: SyncState,
  stable: number,
): Pick<Decision, "replicas" | "limited"> {
  const { asked } = state;
  const ceiling =
    stable <= asked ? Infinity : behavior ? rateLimit(behavior, "scaleUp", state) : Math.max(2 * asked, 4);
  const floor = behavior && stable < asked ? rateLimit(behavior, "scaleDown", state) : 0;
  if (stable > Math.min(ceiling, max)) {
    return ceiling < max
      ? { replicas: ceiling, limited: "ScaleUpLimit" }
      : { replicas: max, limited: "TooManyReplicas" };
  }
  if (stable < Math.max(floor, min)) {
    return floor > min ? { replicas: floor, limited: "ScaleDownLimit" } : { replicas: min, limited: "TooFewReplicas" };
  }
  return { replicas: stable };
}

/** The furthest count that the policies of one direction allow now. */
function rateLimit(behavior: Behavior, direction: keyof Behavior, { asked, memory, now }: SyncState): number {
  const { selectPolicy, policies } = behavior[direction];
  if (selectPolicy === "Disabled") return asked;
  const sign = direction === "scaleUp" ? 1 : -1;
  const takesMax = selectPolicy === "Max";
  let selected = takesMax ? -Infinity : Infinity;
  for (const policy of policies) {
    const since = now - policy.periodSeconds * 1000;
    const atPeriodStart = asked - totalSince(memory.added, since) + totalSince(memory.removed, since);
    const change = sign * (allowedBy(policy, atPeriodStart, sign) - asked);
    selected = takesMax ? Math.max(selected, change) : Math.min(selected, change);
  }
  return asked + sign * Math.max(0, selected);
}

function totalSince(changes: readonly Timed[], since: number): number {
  return changes.reduce((total, { at, replicas }) => (at > since ? total + replicas : total), 0);
}

function allowedBy({ type, value }: ScalingPolicy, replicas: number, sign: 1 | -1): number {
  if (type === "Pods") return replicas + sign * value;
  return sign === 1 ? Math.ceil(replicas * (1 + value / 100)) : Math.trunc(replicas * (1 - value / 100));
}

function withChange({ behavior }: Limits, { asked, memory, now }: SyncState, replicas: number): SyncMemory {
  if (!behavior || replicas === asked) return memory;
  const change = { at: now, replicas: Math.abs(replicas - asked) };
  return replicas > asked
    ? { ...memory, added: record(memory.added, change, behavior.scaleUp) }
    : { ...memory, removed: record(memory.removed, change, behavior.scaleDown) };
}

/**
 * A new change takes the place of one that is too old for the policies of its own direction. The other direction's
 * policies may have a longer period and then miss the old one, in the real controller too.
 */
function record(changes: readonly Timed[], change: Timed, rules: ScalingRules): readonly Timed[] {
  const since = change.at - longestPeriodMs(rules);
  const outdated = changes.findLastIndex(({ at }) => at < since);
  return outdated < 0 ? [...changes, change] : changes.with(outdated, change);
}

export function longestPeriodMs({ policies }: ScalingRules): number {
  return policies.reduce((longest, { periodSeconds }) => Math.max(longest, periodSeconds * 1000), 0);
}
