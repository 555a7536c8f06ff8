// The failures of one autoscaler share one grace period. Its clock starts with the first failure, keeps running through
// moments of health and changes of reason, and is reset only by a recovery period without any failure. A warm-up is not
// a failure, and is timed separately. grace.ts confirms a finding by this clock, and clearing.ts ends one.
// FindingMemory says what is kept of it.
import type { Episode, Finding } from "../../api/hpa-health.ts";
import { type FindingReason, isIntermittent, traitsOf } from "../../api/reasons.ts";
import { earliest } from "../../common/times.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import type { FindingMemory } from "../memory.ts";
import type { RuleResults } from "./run-rules.ts";

/** A finding of the previous verdict. */
export interface PreviousFinding extends FindingMemory {
  readonly finding: Finding;
  /** It was a warning or worse. */
  readonly confirmed: boolean;
}

export function pastOf(facts: Facts, reason: FindingReason): PreviousFinding | undefined {
  const finding = previousFinding(facts, reason);
  if (!finding) return undefined;
  const confirmed = finding.severity !== "info";
  const memory = facts.snapshot.previous?.memory?.findings[reason] ?? fromStatus(facts, reason, finding);
  const past = { ...memory, finding, confirmed };
  if (confirmed || facts.now < recoveryPeriodEnd(facts, past)) return past;
  // The recovery period has reset the clock of a failure that was never confirmed. What is left is a warm-up, or
  // nothing.
  return past.held ? undefined : { ...past, failingSince: undefined, absentSince: undefined, returns: undefined };
}

/**
 * Rebuilds the memory after a restart. A failure in its grace period is recognized as the reason of the Pending status.
 */
function fromStatus({ snapshot }: Facts, reason: FindingReason, finding: Finding): FindingMemory {
  const since = Date.parse(finding.since);
  const isFailure =
    isIntermittent(reason) && (finding.severity !== "info" || snapshot.previous?.status.reason === reason);
  return { since, failingSince: isFailure ? since : undefined, waited: traitsOf(reason).waitsOutGrace };
}

/** A failure is over once it has stayed away for as long as it lasted, from --clear-after up to the grace period. */
export function recoveryPeriodEnd(
  { snapshot: { settings }, now }: Facts,
  { failingSince, absentSince = now }: Pick<FindingMemory, "failingSince" | "absentSince">,
): number {
  if (failingSince === undefined) return Infinity;
  return absentSince + Math.max(settings.clearAfterMs, Math.min(settings.gracePeriodMs, absentSince - failingSince));
}

/** The failures that have cleared, and whose recovery period is still running. */
export function recentEpisodes(facts: Facts): Episode[] {
  return (facts.snapshot.previous?.status.episodes ?? []).filter(
    ({ reason, start, end }) =>
      isIntermittent(reason) &&
      facts.now < recoveryPeriodEnd(facts, { failingSince: Date.parse(start), absentSince: Date.parse(end) }),
  );
}

/**
 * The start of the failures that have only just gone, which the next failure inherits. A failure that is still there
 * passes nothing on, or a lasting fault would take the grace period away from every brief one.
 */
export function clockStart(facts: Facts, results: RuleResults): number | undefined {
  const gone = [...results].flatMap(([reason, { outcome }]) => (outcome === "fault" ? [] : reason));
  return earliest([
    ...gone.map((reason) => pastOf(facts, reason)?.failingSince),
    ...recentEpisodes(facts).map(({ start }) => Date.parse(start)),
  ]);
}
