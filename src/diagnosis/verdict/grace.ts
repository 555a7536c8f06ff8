// Works out for each finding since when it has been there, whether its grace period is over, and when it clears.
import type { Finding } from "../../api/hpa-health.ts";
import { type FindingReason, type Severity, traitsOf } from "../../api/reasons.ts";
import { wasEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed, previousFinding } from "../facts/facts.ts";
import type { FindingMemory } from "../memory.ts";
import { AWAITED_CAUSES } from "../rules/explanations.ts";
import type { Fault, RuleResult, Sentences } from "../rules/rule.ts";
import { settlingMs } from "../settings.ts";

export type DescribedFault = Fault & Sentences & Pick<Finding, "patch">;

export interface DatedFinding extends Sentences, Pick<DescribedFault, "edit" | "patch" | "blinds" | "meanwhile"> {
  readonly reason: FindingReason;
  readonly severity: Severity;
  readonly memory: FindingMemory;
  readonly inGrace: boolean;
  /** When the grace ends, or when an absent finding clears. */
  readonly changesAt?: number;
}

export function dateFinding(facts: Facts, reason: FindingReason, fault: DescribedFault): DatedFinding {
  const { snapshot, now, deployed } = facts;
  const traits = traitsOf(reason);
  const before = previousFinding(facts, reason);
  const remembered = before && memoryOf(facts, before);

  const severity = fault.severity ?? traits.severity;
  const dormant = severity === "info";
  const since = remembered && (dormant || !remembered.dormant) ? remembered.since : firstSeen(facts, fault);
  const waits = (fault.waitsOutGrace ?? traits.waitsOutGrace ?? false) && deployed;
  const graceEnd = Math.max(since, fault.graceFrom ?? 0) + snapshot.settings.gracePeriodMs + (fault.extraGraceMs ?? 0);
  const inGrace = waits && !isConfirmed(facts, reason) && !dormant && now < graceEnd;
  const memory = { since, dormant, subject: JSON.stringify(fault.subject) };
  const finding = { ...fault, reason, severity, memory, inGrace, changesAt: inGrace ? graceEnd : undefined };
  return before?.severity === "critical" && severity === "warning" ? easeOff(facts, finding, remembered) : finding;
}

/**
 * A critical finding turns into a warning as slowly as a finding clears. Under a load that wanders near the target it
 * would otherwise go to and fro, and each turn starts the alerts' timers again.
 */
function easeOff({ snapshot, now, watched }: Facts, finding: DatedFinding, remembered?: FindingMemory): DatedFinding {
  const milderSince = remembered?.milderSince ?? now;
  const changesAt = milderSince + snapshot.settings.clearAfterMs;
  if (!watched || now >= changesAt || wasSpecEdited(snapshot)) return finding;
  return { ...finding, severity: "critical", memory: { ...finding.memory, milderSince }, changesAt };
}

/**
 * A finding that depends on load outlasts a gap. A confirmed one is kept for a while after its rule has stopped finding
 * it. One whose rule cannot tell, as while a new pod warms up, is kept for up to a grace period, confirmed or not.
 */
export function holdOver(facts: Facts, reason: FindingReason, result: RuleResult): DatedFinding | undefined {
  const { snapshot, now, watched } = facts;
  const before = previousFinding(facts, reason);
  if (!before || !traitsOf(reason).dependsOnLoad) return undefined;
  if (result.outcome === "fault" && result.severity !== "info") return undefined;
  const unknown = result.outcome === "cannot-tell";
  const confirmed = isConfirmed(facts, reason);
  // A single check cannot know how old the stored finding is, so the present objects overrule it.
  if (!unknown && !(confirmed && watched)) return undefined;
  // Its sentences would be about the old spec.
  if (wasSpecEdited(snapshot)) return undefined;

  const remembered = memoryOf(facts, before);
  const absentSince = remembered.absentSince ?? now;
  const { clearAfterMs, gracePeriodMs } = snapshot.settings;
  const changesAt = absentSince + (unknown ? Math.max(clearAfterMs, gracePeriodMs) : clearAfterMs);
  if (now >= changesAt) return undefined;
  const meanwhile = snapshot.previous?.status.reason === reason ? "Pending" : undefined;
  return { ...before, reason, memory: { ...remembered, absentSince }, meanwhile, inGrace: !confirmed, changesAt };
}

function wasSpecEdited(snapshot: Facts["snapshot"]): boolean {
  return (["max", "metrics", "behavior"] as const).some((field) => wasEdited(snapshot, field));
}

/** Keeps a new finding in its grace while a cause of it is in its own, for one grace period and a few syncs at most. */
export function awaitCauses(facts: Facts, finding: DatedFinding, all: readonly DatedFinding[]): DatedFinding {
  const { gracePeriodMs, controller } = facts.snapshot.settings;
  const causes = AWAITED_CAUSES[finding.reason] ?? [];
  const endsAt = finding.memory.since + gracePeriodMs + settlingMs(controller);
  const awaits = all.some(({ reason, inGrace }) => inGrace && causes.includes(reason));
  if (!awaits || facts.now >= endsAt || isConfirmed(facts, finding.reason)) return finding;
  return { ...finding, inGrace: true, changesAt: endsAt };
}

function memoryOf({ snapshot }: Facts, { reason, since }: Finding): FindingMemory {
  return snapshot.previous?.memory?.findings[reason] ?? { since: Date.parse(since) };
}

function firstSeen(
  { now, snapshot, watched, deployed, steadySince }: Facts,
  { began, graceFrom, observedSince }: Fault,
): number {
  if (watched && observedSince !== undefined) return observedSince;
  // The last diagnosis did not see it, whatever the objects' timestamps say.
  if (snapshot.previous?.memory) return now;
  // The operator can wait and see. A single check cannot, and takes the state to be as old as the last change.
  return Math.min(now, began ?? graceFrom ?? (deployed && !watched ? steadySince : now));
}
