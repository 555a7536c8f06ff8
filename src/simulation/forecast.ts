import { type ControllerSettings, DEFAULT_BEHAVIOR } from "../autoscaling/controller.ts";
import type { Behavior } from "../autoscaling/objects.ts";
import { decide, firstMemory, type Limits, longestPeriodMs, type SyncState, windowsOf } from "../autoscaling/sync.ts";

/** A bound on the work for one forecast. With default flags it is over eight hours, and a longer time counts as never. */
const MOST_SYNCS = 2000;

/** When the controller will have got the replicas to `goal` if the metrics keep proposing it; Infinity for never. */
export function timeOfReaching(limits: Limits, start: SyncState, goal: number): number {
  const { behavior } = limits;
  const { upMs, downMs } = windowsOf(limits, start.settings);
  const periods = behavior ? [behavior.scaleUp, behavior.scaleDown].map(longestPeriodMs) : [];
  const longestWaitMs = Math.max(upMs, downMs, ...periods);

  let state = start;
  let movedAt = start.now;
  for (let sync = 0; sync < MOST_SYNCS; sync++) {
    const { now, asked, settings } = state;
    const { replicas, memory } = decide(limits, state, goal);
    if (replicas === goal) return now;
    if (replicas !== asked) movedAt = now;
    // Nothing that the controller remembers holds it back any longer, so it will stay where it is.
    else if (now > movedAt + longestWaitMs) break;
    state = { now: now + settings.syncPeriodMs, asked: replicas, memory, settings };
  }
  return Infinity;
}

/** Whether a stabilization window keeps the replicas where they are through one burst or lull of this length. */
export function ridesOut(
  settings: ControllerSettings,
  direction: keyof Behavior,
  windowMs: number,
  lengthMs: number,
): boolean {
  const rules = { ...DEFAULT_BEHAVIOR[direction], stabilizationWindowSeconds: windowMs / 1000 };
  const limits = { min: 1, max: 3, behavior: { ...DEFAULT_BEHAVIOR, [direction]: rules } };
  const start = { now: settings.syncPeriodMs, settings, asked: 2, memory: firstMemory(0, 2) };
  return timeOfReaching(limits, start, direction === "scaleUp" ? 3 : 1) > lengthMs;
}
