// Works out for each finding since when it has been there, whether its grace period is over, and when it clears.
import type { Finding } from "../../api/hpa-health.ts";
import { type FindingReason, type Severity, traitsOf } from "../../api/reasons.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import type { FindingMemory } from "../memory.ts";
import type { Fault, RuleResult, Sentences } from "../rules/rule.ts";
import { targetText } from "../wording.ts";

export type DescribedFault = Fault & Sentences;

export interface DatedFinding extends Sentences, Pick<Fault, "edit" | "blinds" | "meanwhile"> {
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
  const confirmed = before !== undefined && before.severity !== "info";

  const severity = fault.severity ?? traits.severity;
  const dormant = severity === "info";
  const since = remembered && (dormant || !remembered.dormant) ? remembered.since : firstSeen(facts, fault);
  const waits = (fault.waitsOutGrace ?? traits.waitsOutGrace ?? false) && deployed;
  const graceEnd = Math.max(since, fault.graceFrom ?? 0) + snapshot.settings.gracePeriodMs;
  const inGrace = waits && !confirmed && !dormant && now < graceEnd;
  const memory = { since, dormant, subject: JSON.stringify(fault.subject) };
  return { ...fault, reason, severity, memory, inGrace, changesAt: inGrace ? graceEnd : undefined };
}

/** A confirmed finding that depends on load is kept for a while after its rule has stopped finding it. */
export function holdOver(facts: Facts, reason: FindingReason, result: RuleResult): DatedFinding | undefined {
  const before = previousFinding(facts, reason);
  if (!before || before.severity === "info" || !traitsOf(reason).dependsOnLoad) return undefined;
  if (result.outcome === "fault" && result.severity !== "info") return undefined;
  // A single check cannot know how old the stored finding is, so the present objects overrule it.
  if ((!facts.watched && result.outcome !== "cannot-tell") || wasEdited(facts)) return undefined;

  const remembered = memoryOf(facts, before);
  const absentSince = remembered.absentSince ?? facts.now;
  const changesAt = absentSince + facts.snapshot.settings.clearAfterMs;
  if (facts.now >= changesAt) return undefined;
  return { ...before, reason, memory: { ...remembered, absentSince }, inGrace: false, changesAt };
}

/** Whether the HPA's spec has changed since the previous verdict, whose sentences would then be about the old one. */
function wasEdited({ hpa, snapshot: { previous } }: Facts): boolean {
  if (!previous) return false;
  const { replicas, metrics } = previous.status;
  const sameTargets = metrics.map(({ target }) => target).join() === hpa.metrics.map(targetText).join();
  return replicas.min !== hpa.min || replicas.max !== hpa.max || !sameTargets;
}

function memoryOf({ snapshot }: Facts, { reason, since }: Finding): FindingMemory {
  return snapshot.previous?.memory?.findings[reason] ?? { since: Date.parse(since) };
}

function firstSeen({ now, snapshot, watched, deployed, steadySince }: Facts, { began, graceFrom }: Fault): number {
  // The last diagnosis did not see it, whatever the objects' timestamps say.
  if (snapshot.previous?.memory) return now;
  // The operator can wait and see. A single check cannot, and takes the state to be as old as the last change.
  return Math.min(now, began ?? graceFrom ?? (deployed && !watched ? steadySince : now));
}
