// The times that a target was scaled up from zero, and back to zero before any of its pods was Ready.
import type { ReplicaChange } from "../../api/hpa-health.ts";
import { restsAtZero } from "../../autoscaling/keda.ts";
import { type Facts, isConfirmed, previousFinding } from "../facts/facts.ts";
import type { NoneReady } from "../memory.ts";

export interface Wake {
  readonly from: number;
  readonly to: number;
}

/** An activation that is over a day old no longer says how the workload behaves. */
export const WAKES_COUNT_FOR_MS = 24 * 60 * 60_000;

/** The history's times are whole seconds, and ours are not KEDA's. */
const TIME_ERROR_MS = 2000;

/** Undefined while a pod is Ready, and for a target that never scales to zero. */
export function noneReadyOf(facts: Facts): NoneReady | undefined {
  const { pods, snapshot, now, refusal } = facts;
  if (!pods.known || pods.ready.length > 0 || cooldownMsOf(facts) === undefined) return undefined;
  const before = snapshot.previous?.memory ? snapshot.previous.memory.noneReady : stored(facts);
  const isFailing = pods.live.some(({ waitingReason, restarted }) => waitingReason !== undefined || restarted);
  return { since: before?.since ?? now, failedAt: isFailing || refusal ? now : before?.failedAt };
}

/** After a restart, the stored finding replaces the lost memory. It dates from the first of its wakes. */
function stored(facts: Facts): NoneReady | undefined {
  const finding = isConfirmed(facts, "CooldownTooShort") && previousFinding(facts, "CooldownTooShort");
  return finding ? { since: Date.parse(finding.since) } : undefined;
}

/** How long a target stays above zero once its work is gone. Undefined for one that never scales to zero. */
export function cooldownMsOf({ hpa, owners: { scaledObject }, context }: Facts): number | undefined {
  if (scaledObject) return restsAtZero(scaledObject) ? 1000 * scaledObject.cooldownSeconds : undefined;
  if (hpa.min > 0) return undefined;
  const seconds = hpa.behavior?.scaleDown.stabilizationWindowSeconds;
  return seconds === undefined ? context.settings.downscaleStabilizationMs : 1000 * seconds;
}

/**
 * Oldest first. An activation shorter than today's cooldown is left out, since something else ended it, or an earlier
 * setting did.
 */
export function wakesWithoutReadyPod(
  facts: Facts,
  changes: readonly ReplicaChange[],
  noneReady: NoneReady | undefined,
): Wake[] {
  if (!noneReady) return [];
  const start = Math.max(noneReady.since - TIME_ERROR_MS, facts.now - WAKES_COUNT_FOR_MS + 1);
  const shortest = (cooldownMsOf(facts) ?? 0) - TIME_ERROR_MS;
  const wakes: Wake[] = [];
  let wokenAt = -Infinity;
  for (const { time, from, to } of changes) {
    const at = Date.parse(time);
    if (from === 0) wokenAt = at;
    else if (to === 0 && wokenAt >= start && at - wokenAt >= shortest) wakes.push({ from: wokenAt, to: at });
  }
  return wakes;
}

/** Whether the pods of the last of these wakes failed, so that more time would not have made them Ready. */
export function lastWakeFailed(wakes: readonly Wake[], noneReady: NoneReady | undefined): boolean {
  return (noneReady?.failedAt ?? -Infinity) >= (wakes.at(-1)?.from ?? Infinity);
}
