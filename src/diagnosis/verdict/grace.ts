// Turns what the rules see now into findings that have a past: since when, whether confirmed, and when cleared.
import type { Finding } from "../../api/hpa-health.ts";
import { type FindingReason, type Severity, traitsOf } from "../../api/reasons.ts";
import { latest } from "../../common/times.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { readySince } from "../facts/pods.ts";
import type { Detection } from "../rules/rule.ts";

export interface Timer {
  readonly since: number;
  /** The rule itself called it `info`. If it turns serious, its grace starts then. */
  readonly dormant?: boolean;
  /** When a finding that depends on load was first missed. */
  readonly absentSince?: number;
}

export interface Timed {
  readonly reason: FindingReason;
  readonly detection: Detection;
  readonly severity: Severity;
  readonly timer: Timer;
  readonly inGrace: boolean;
  /** When the grace ends, or when an absent finding clears. */
  readonly changesAt?: number;
}

export function applyTime(facts: Facts, reason: FindingReason, detection: Detection | undefined): Timed | undefined {
  const before = previousFinding(facts, reason);
  const timer = before && (facts.snapshot.previous?.memory?.timers[reason] ?? { since: Date.parse(before.since) });
  const confirmed = before?.severity === "info" ? undefined : before;
  if (confirmed && timer && traitsOf(reason).dependsOnLoad && (!detection || detection.severity === "info")) {
    const held = linger(facts, reason, confirmed, timer);
    if (held) return held;
  }
  if (!detection) return undefined;

  const { snapshot, now } = facts;
  const dormant = detection.severity === "info";
  const since = timer && (dormant || !timer.dormant) ? timer.since : firstSeen(facts, detection);
  const waits = (detection.waitsOutGrace ?? traitsOf(reason).waitsOutGrace) && snapshot.source !== "manifest";
  const graceEnd = Math.max(since, detection.graceFrom ?? 0) + snapshot.settings.gracePeriodMs;
  const inGrace = waits === true && !confirmed && !dormant && now < graceEnd;
  const severity = detection.severity ?? traitsOf(reason).severity;
  return { reason, detection, severity, timer: { since, dormant }, inGrace, changesAt: inGrace ? graceEnd : undefined };
}

function linger({ now, snapshot }: Facts, reason: FindingReason, finding: Finding, timer: Timer): Timed | undefined {
  const absentSince = timer.absentSince ?? now;
  const changesAt = absentSince + snapshot.settings.clearAfterMs;
  if (now >= changesAt) return undefined;
  const { message, fix, evidence, severity } = finding;
  const detection = { message, fix, evidence };
  return { reason, detection, severity, timer: { since: timer.since, absentSince }, inGrace: false, changesAt };
}

function firstSeen(facts: Facts, { began, graceFrom }: Detection): number {
  const { now, snapshot } = facts;
  // The last look did not see it, whatever the objects' timestamps say.
  if (snapshot.previous?.memory) return now;
  // The operator can wait and see. A single look cannot, and takes the state to be as old as the last change.
  return Math.min(now, began ?? graceFrom ?? (snapshot.source === "once" ? steadySince(facts) : now));
}

/** The last time that the HPA's workload visibly changed. */
export function steadySince({ hpa, pods, now }: Facts): number {
  return Math.min(now, latest([hpa.createdAt, hpa.status.lastScaleAt, ...pods.live.map(readySince)]) || now);
}
