// Works out when a finding that is no longer there clears. Until then it stays in the status, since it may return.
import { type FindingReason, isIntermittent, traitsOf } from "../../api/reasons.ts";
import { wasSpecEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import type { RuleResult } from "../rules/rule.ts";
import { type PreviousFinding, recoveryPeriodEnd } from "./clock.ts";
import type { DatedFinding } from "./grace.ts";
import { muting } from "./muting.ts";

/** Whether the rule no longer finds what the earlier finding was about. */
export function hasGone({ pods }: Facts, reason: FindingReason, result: RuleResult, past: PreviousFinding): boolean {
  if (result.outcome !== "fault") return true;
  if (traitsOf(reason).dependsOnLoad) return result.severity === "info" && past.confirmed;
  // Pods that start beside Ready ones, as in the rollout of a fix, do not bring a confirmed failure back.
  return past.confirmed && past.held === true && result.meanwhile !== "Pending" && pods.ready.length > 0;
}

/** For a finding that has gone. Undefined once it has cleared. */
export function holdOver(
  facts: Facts,
  reason: FindingReason,
  result: RuleResult,
  past: PreviousFinding,
): DatedFinding | undefined {
  const { snapshot, now, watched } = facts;
  const { finding, confirmed, absentSince = now, ...memory } = past;
  const clearsAt = isIntermittent(reason)
    ? failureClearsAt(facts, reason, past)
    : absentSince + loadFindingHoldMs(facts, reason, result, past);
  // After an edit, its sentences would be about the old spec.
  if (now >= clearsAt || wasSpecEdited(snapshot)) return undefined;
  return {
    ...finding,
    reason,
    // A report needs the edit behind each patch, and the stored status does not hold that.
    patch: watched ? finding.patch : undefined,
    memory: { ...memory, absentSince, held: true },
    meanwhile: isIntermittent(reason) || snapshot.previous?.status.reason === reason ? "Pending" : undefined,
    inGrace: !confirmed,
    changesAt: clearsAt,
  };
}

/**
 * A failure in its grace period, or one that has returned before, is held for a whole recovery period. Others clear
 * sooner, so that a fix shows. If one of those returns within the recovery period, its episode continues.
 */
function failureClearsAt(facts: Facts, reason: FindingReason, past: PreviousFinding): number {
  const { snapshot, watched, owners, now } = facts;
  // A single check cannot know how old the stored finding is, so the present objects overrule it.
  if (!watched || past.failingSince === undefined || owners.pausedBy) return now;
  if (past.returns || traitsOf(reason).recurs || !past.confirmed) return recoveryPeriodEnd(facts, past);
  return past.waited ? (past.absentSince ?? now) + snapshot.settings.clearAfterMs : now;
}

/**
 * A confirmed finding that depends on load is held for a while. One whose rule cannot tell, as while a new pod warms up,
 * is held for up to a grace period, confirmed or not.
 */
function loadFindingHoldMs(
  { snapshot, watched }: Facts,
  reason: FindingReason,
  result: RuleResult,
  past: PreviousFinding,
): number {
  const { clearAfterMs, gracePeriodMs } = snapshot.settings;
  if (!traitsOf(reason).dependsOnLoad) return 0;
  if (result.outcome === "cannot-tell") return Math.max(clearAfterMs, gracePeriodMs);
  return watched && past.confirmed ? clearAfterMs : 0;
}

/**
 * A failure that is only waiting to clear is replaced by a new one, or by a critical cause that has just been
 * confirmed.
 */
export function withoutReplaced(facts: Facts, findings: readonly DatedFinding[]): DatedFinding[] {
  const successors = findings.filter(({ reason, severity, memory, inGrace }) => {
    if (isConfirmed(facts, reason) || muting(facts, reason) || memory.absentSince !== undefined) return false;
    return memory.failingSince !== undefined || (severity === "critical" && !inGrace);
  });
  // One that is confirmed stays until its successor is, so that the report has no gap.
  const isReplaced = ({ reason, memory, inGrace }: DatedFinding): boolean =>
    isIntermittent(reason) && memory.held === true && successors.some((successor) => inGrace || !successor.inGrace);
  return findings.filter((finding) => !isReplaced(finding));
}
