// Works out for a fault that a rule has found since when it has been there, and whether its grace period is over.
import type { Finding } from "../../api/hpa-health.ts";
import { type FindingReason, isIntermittent, type Severity, traitsOf } from "../../api/reasons.ts";
import { earliest } from "../../common/times.ts";
import { wasSpecEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import type { FindingMemory } from "../memory.ts";
import { AWAITED_CAUSES } from "../rules/explanations.ts";
import type { Fault, Sentences } from "../rules/rule.ts";
import { settlingMs } from "../settings.ts";
import { type PreviousFinding, recentEpisodes } from "./clock.ts";
import { muting } from "./muting.ts";

export type DescribedFault = Fault & Sentences & Pick<Finding, "patch"> & { readonly reason: FindingReason };

export interface DatedFinding
  extends Sentences, Pick<DescribedFault, "reason" | "edit" | "patch" | "blinds" | "meanwhile" | "inconclusive"> {
  readonly severity: Severity;
  readonly memory: FindingMemory;
  readonly inGrace: boolean;
  /** A single check found nothing that dates it, so its `since` is the time of the check. */
  readonly undated?: boolean;
  /** When the grace ends, or when the finding may clear. */
  readonly changesAt?: number;
}

interface Times extends Pick<FindingMemory, "since" | "failingSince" | "absentSince" | "returns"> {
  readonly graceEnd: number;
  readonly undated?: boolean;
}

/** `clock` is the start of the failures that went before it, if their recovery period is still running. */
export function dateFinding(facts: Facts, fault: DescribedFault, past?: PreviousFinding, clock?: number): DatedFinding {
  const { reason } = fault;
  const severity = fault.severity ?? traitsOf(reason).severity;
  const dormant = severity === "info";
  const waits = waitsOutGrace(facts, fault);
  const own = ownTimes(facts, fault, dormant || !past?.dormant ? past : undefined);
  const canFail = isIntermittent(reason) && !dormant && !muting(facts, reason);
  const warmsUp = waits && (fault.meanwhile !== "Pending" || fault.warmUp);
  const times = canFail && !warmsUp ? failureTimes(facts, fault, own, past, clock) : warmUpTimes(facts, own, past);
  const { graceEnd, undated, ...kept } = times;

  const inGrace = waits && !past?.confirmed && !dormant && facts.now < graceEnd;
  const memory = {
    ...kept,
    // A warm-up that has outlasted its grace is a failure too.
    ...(canFail && !inGrace && confirmedFailure(times, waits, past)),
    dormant,
    subject: JSON.stringify(fault.subject),
  };
  const changesAt = earliest([inGrace ? graceEnd : undefined, fault.endsAt]);
  return delayDowngrade(facts, withAgeNote({ ...fault, severity, memory, inGrace, undated, changesAt }), past);
}

function waitsOutGrace({ deployed }: Facts, fault: DescribedFault): boolean {
  return deployed && (fault.waitsOutGrace ?? traitsOf(fault.reason).waitsOutGrace ?? false);
}

function graceMs({ snapshot }: Facts, { extraGraceMs = 0 }: Fault): number {
  return snapshot.settings.gracePeriodMs + extraGraceMs;
}

/** The times of this finding alone, without the shared clock. */
function ownTimes(facts: Facts, fault: DescribedFault, past: PreviousFinding | undefined): Times {
  const seen = past?.since ?? firstSeen(facts, fault);
  // A single check cannot wait. It assumes that a state is as old as the last change, but a failure may be only seconds
  // old.
  const from = seen ?? (isIntermittent(fault.reason) ? facts.now : facts.steadySince);
  const graceEnd = Math.max(from, fault.graceFrom ?? 0) + graceMs(facts, fault);
  return { since: seen ?? facts.now, graceEnd, undated: seen === undefined };
}

/** Undefined where a single check finds nothing that dates the fault. */
function firstSeen({ now, snapshot, watched, deployed }: Facts, { began, observedSince }: Fault): number | undefined {
  if (watched && observedSince !== undefined) return observedSince;
  // The last diagnosis did not see it, whatever the objects' timestamps say.
  if (snapshot.previous?.memory) return now;
  if (began !== undefined) return Math.min(now, began);
  return watched || !deployed ? now : undefined;
}

/** A failure's grace ends by the autoscaler's clock, if that comes first. */
function failureTimes(
  facts: Facts,
  fault: DescribedFault,
  own: Times,
  past?: PreviousFinding,
  clock = Infinity,
): Times {
  const { now } = facts;
  const start = past ? (past.failingSince ?? now) : Math.max(own.since, fault.graceFrom ?? 0);
  const failingSince = Math.min(start, clock, now);
  const clockEnd = failingSince + graceMs(facts, fault);
  const episode = recentEpisodes(facts).find(({ reason }) => reason === fault.reason);
  // An inherited grace period must be stored in `since` to survive a restart, unless it is already over.
  const inherited = now < clockEnd && !past?.confirmed ? failingSince : Infinity;
  const since = episode ? Date.parse(episode.start) : Math.min(own.since, inherited);
  return {
    since,
    failingSince,
    returns: past?.returns === true || past?.absentSince !== undefined || episode !== undefined,
    graceEnd: Math.min(own.graceEnd, clockEnd),
    undated: own.undated && since === own.since,
  };
}

/** Where a failure has turned into a warm-up, as when its pods are replaced, its recovery period runs. */
function warmUpTimes({ now }: Facts, own: Times, past: PreviousFinding | undefined): Times {
  if (past?.failingSince === undefined) return own;
  return { ...own, failingSince: past.failingSince, absentSince: past.absentSince ?? now, returns: past.returns };
}

function confirmedFailure(
  { since, failingSince = since }: Times,
  waits: boolean,
  past?: PreviousFinding,
): Partial<FindingMemory> {
  return { failingSince, absentSince: undefined, waited: past?.confirmed ? past.waited : waits };
}

function withAgeNote(finding: DatedFinding): DatedFinding {
  const { undated, inGrace, message } = finding;
  return undated && inGrace
    ? { ...finding, message: `${message}; nothing shows when this began, so check again later` }
    : finding;
}

/**
 * A critical finding is downgraded to a warning only after --clear-after. Under a load near the target the severity
 * would otherwise alternate, and each change restarts the alerts' timers.
 */
function delayDowngrade(
  { snapshot, now, watched }: Facts,
  finding: DatedFinding,
  past: PreviousFinding | undefined,
): DatedFinding {
  if (past?.finding.severity !== "critical" || finding.severity !== "warning") return finding;
  const milderSince = past.milderSince ?? now;
  const easesAt = milderSince + snapshot.settings.clearAfterMs;
  if (!watched || now >= easesAt || wasSpecEdited(snapshot)) return finding;
  const changesAt = earliest([easesAt, finding.changesAt]);
  return { ...finding, severity: "critical", memory: { ...finding.memory, milderSince }, changesAt };
}

/** Keeps a new finding in its grace while a cause of it is in its own, for one grace period and a few syncs at most. */
export function awaitCauses(facts: Facts, finding: DatedFinding, all: readonly DatedFinding[]): DatedFinding {
  const { gracePeriodMs, controller } = facts.snapshot.settings;
  const causes = AWAITED_CAUSES[finding.reason] ?? [];
  const since = finding.undated ? facts.steadySince : finding.memory.since;
  const endsAt = since + gracePeriodMs + settlingMs(controller);
  const awaits = all.some(({ reason, inGrace }) => inGrace && causes.includes(reason));
  if (!awaits || facts.now >= endsAt || isConfirmed(facts, finding.reason)) return finding;
  return { ...finding, inGrace: true, changesAt: endsAt };
}
