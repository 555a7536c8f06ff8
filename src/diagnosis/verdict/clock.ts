// Works out for each finding since when it has been there, whether its grace period is over, and when it clears.
//
// The failures of one autoscaler share a clock. It starts with the first of them, runs on through moments of health and
// from one reason to the next, and is reset only by a sound spell. A warm-up is no failure, and is timed by itself.
import type { Episode, Finding } from "../../api/hpa-health.ts";
import { type FindingReason, flickers, type Severity, traitsOf } from "../../api/reasons.ts";
import { earliest } from "../../common/times.ts";
import { wasEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed, previousFinding } from "../facts/facts.ts";
import type { FindingMemory } from "../memory.ts";
import { AWAITED_CAUSES } from "../rules/explanations.ts";
import type { Fault, RuleResult, Sentences } from "../rules/rule.ts";
import { type Settings, settlingMs } from "../settings.ts";
import { muting } from "./muting.ts";
import type { RuleResults } from "./run-rules.ts";

export type DescribedFault = Fault & Sentences & Pick<Finding, "patch">;

export interface DatedFinding extends Sentences, Pick<DescribedFault, "edit" | "patch" | "blinds" | "meanwhile"> {
  readonly reason: FindingReason;
  readonly severity: Severity;
  readonly memory: FindingMemory;
  readonly inGrace: boolean;
  /** A single check found nothing that dates it, so its `since` is the time of the check. */
  readonly undated?: boolean;
  /** When the grace ends, or when the finding may clear. */
  readonly changesAt?: number;
}

/** The faults that the rules found, and the earlier findings that have not cleared yet, in the order of `results`. */
export function datedFindings(
  facts: Facts,
  results: RuleResults,
  describe: (reason: FindingReason, fault: Fault) => DescribedFault,
): DatedFinding[] {
  const clock = runningSince(facts, results);
  const all = [...results].flatMap(([reason, result]) => {
    const held = holdOver(facts, reason, result);
    if (held) return held;
    if (result.outcome !== "fault") return [];
    const past = isWarmUpAfterwards(facts, reason, result) ? forget(facts, reason) : facts;
    return dateFinding(past, reason, describe(reason, result), clock);
  });
  const successors = all.filter((finding) => isSuccessor(facts, finding));
  const isReplaced = ({ reason, memory, inGrace }: DatedFinding): boolean =>
    flickers(reason) && memory.held === true && successors.some((successor) => inGrace || !successor.inGrace);
  return all.filter((finding) => !isReplaced(finding)).map((finding) => awaitCauses(facts, finding, all));
}

/**
 * The start of the failures that have only just gone, which the next one carries on. One that is still there hands
 * nothing on, or a lasting fault would take the grace from every blip beside it.
 */
function runningSince(facts: Facts, results: RuleResults): number | undefined {
  const gone = [...results].flatMap(([reason, { outcome }]) => (outcome === "fault" ? [] : reason));
  return earliest([
    ...gone.map((reason) => recall(facts, reason)?.failingSince),
    ...recentEpisodes(facts).map(({ start }) => Date.parse(start)),
  ]);
}

/** A new failure, or a critical cause that has just been confirmed, speaks in place of a failure that has gone. */
function isSuccessor(facts: Facts, { reason, severity, memory, inGrace }: DatedFinding): boolean {
  if (isConfirmed(facts, reason) || muting(facts, reason) || memory.absentSince !== undefined) return false;
  return memory.failingSince !== undefined || (severity === "critical" && !inGrace);
}

/** How long a failure must stay away to be over: as long as it lasted, from --clear-after up to the grace period. */
function soundSpellMs({ clearAfterMs, gracePeriodMs }: Settings, lastedMs: number): number {
  return Math.max(clearAfterMs, Math.min(gracePeriodMs, lastedMs));
}

/** The failures that have cleared, and whose sound spell is still running. */
function recentEpisodes({ snapshot, now }: Facts): Episode[] {
  return (snapshot.previous?.status.episodes ?? []).filter(({ reason, start, end }) => {
    const endedAt = Date.parse(end);
    return flickers(reason) && now < endedAt + soundSpellMs(snapshot.settings, endedAt - Date.parse(start));
  });
}

/** What is known of the previous finding with this reason, less a clock that a sound spell has reset. */
function recall(facts: Facts, reason: FindingReason): FindingMemory | undefined {
  const { snapshot, now } = facts;
  const before = previousFinding(facts, reason);
  if (!before) return undefined;
  const memory = snapshot.previous?.memory?.findings[reason] ?? fromStatus(facts, reason, before);
  if (now < spellEnd(facts, memory) || isConfirmed(facts, reason)) return memory;
  return memory.held ? undefined : { ...memory, failingSince: undefined, absentSince: undefined, returns: undefined };
}

function spellEnd({ snapshot, now }: Facts, { failingSince, absentSince = now }: FindingMemory): number {
  return failingSince === undefined
    ? Infinity
    : absentSince + soundSpellMs(snapshot.settings, absentSince - failingSince);
}

/** After a restart. A failure in its grace is the reason of a Pending status. */
function fromStatus(facts: Facts, reason: FindingReason, finding: Finding): FindingMemory {
  const since = Date.parse(finding.since);
  const failing = flickers(reason) && (isConfirmed(facts, reason) || facts.snapshot.previous?.status.reason === reason);
  return { since, failingSince: failing ? since : undefined, waits: traitsOf(reason).waitsOutGrace };
}

function dateFinding(
  facts: Facts,
  reason: FindingReason,
  fault: DescribedFault,
  clock: number | undefined,
): DatedFinding {
  const severity = fault.severity ?? traitsOf(reason).severity;
  const remembered = recall(facts, reason);
  const waits = (fault.waitsOutGrace ?? traitsOf(reason).waitsOutGrace ?? false) && facts.deployed;
  const { graceEnd, undated, ...times } = timesOf(facts, reason, fault, { waits, clock, remembered });
  const dormant = severity === "info";
  const inGrace = waits && !isConfirmed(facts, reason) && !dormant && facts.now < graceEnd;
  const isFailure = flickers(reason) && !inGrace && !dormant && !muting(facts, reason);
  const memory = {
    ...times,
    ...(isFailure && { failingSince: times.failingSince ?? times.since, absentSince: undefined }),
    dormant,
    waits: waits || remembered?.waits,
    subject: JSON.stringify(fault.subject),
  };
  const changesAt = earliest([inGrace ? graceEnd : undefined, fault.endsAt]);
  const finding = { ...fault, reason, severity, memory, inGrace, undated, changesAt };
  if (undated && inGrace) return { ...finding, message: `${fault.message}; nothing shows since when, so look again` };
  return easeOff(facts, finding, remembered);
}

interface Context {
  readonly waits: boolean;
  readonly clock?: number;
  readonly remembered?: FindingMemory;
}

type Times = Pick<FindingMemory, "since" | "failingSince" | "absentSince" | "returns"> & {
  readonly graceEnd: number;
  readonly undated?: boolean;
};

function timesOf(facts: Facts, reason: FindingReason, fault: Fault, context: Context): Times {
  const own = ownTimes(facts, reason, fault, context.remembered);
  const warmsUp = context.waits && (fault.meanwhile !== "Pending" || fault.warmUp);
  if (flickers(reason) && !warmsUp && fault.severity !== "info" && !muting(facts, reason)) {
    return onTheClock(facts, reason, fault, own, context);
  }
  // For a failure that has turned into a warm-up, as when its pods are replaced, the sound spell begins.
  const { failingSince, absentSince = facts.now, returns } = context.remembered ?? {};
  return failingSince === undefined ? own : { ...own, failingSince, absentSince, returns };
}

/** By how long this finding has been there without a break. */
function ownTimes(facts: Facts, reason: FindingReason, fault: Fault, remembered: FindingMemory | undefined): Times {
  const goesOn =
    remembered && (fault.severity === "info" || !remembered.dormant || traitsOf(reason).severity === "info");
  const seen = goesOn ? remembered.since : firstSeen(facts, fault);
  // A single check cannot wait. It takes a state for as old as the last change, but a failure may be seconds old.
  const from = seen ?? (flickers(reason) ? facts.now : facts.steadySince);
  const graceEnd = Math.max(from, fault.graceFrom ?? 0) + graceMs(facts, fault);
  return { since: seen ?? facts.now, graceEnd, undated: seen === undefined };
}

function onTheClock(facts: Facts, reason: FindingReason, fault: Fault, own: Times, context: Context): Times {
  const { now } = facts;
  const { remembered, clock = Infinity } = context;
  const start = remembered ? (remembered.failingSince ?? now) : Math.max(own.since, fault.graceFrom ?? 0);
  const failingSince = Math.min(start, clock, now);
  const clockEnd = failingSince + graceMs(facts, fault);
  const episode = recentEpisodes(facts).find((ended) => ended.reason === reason);
  // An inherited grace has to be in `since` to outlive a restart. One that is over need not be.
  const inherited = now < clockEnd && !isConfirmed(facts, reason) ? failingSince : Infinity;
  const since = episode ? Date.parse(episode.start) : Math.min(own.since, inherited);
  return {
    since,
    failingSince,
    returns: remembered?.returns === true || (episode ?? remembered?.absentSince) !== undefined,
    graceEnd: Math.min(own.graceEnd, clockEnd),
    undated: own.undated && since === own.since,
  };
}

function graceMs({ snapshot }: Facts, { extraGraceMs = 0 }: Fault): number {
  return snapshot.settings.gracePeriodMs + extraGraceMs;
}

/** Undefined where a single check finds nothing that dates the fault. */
function firstSeen({ now, snapshot, watched, deployed }: Facts, { began, observedSince }: Fault): number | undefined {
  if (watched && observedSince !== undefined) return observedSince;
  // The last diagnosis did not see it, whatever the objects' timestamps say.
  if (snapshot.previous?.memory) return now;
  if (began !== undefined) return Math.min(now, began);
  return watched || !deployed ? now : undefined;
}

/**
 * A critical finding turns into a warning as slowly as a finding clears. Under a load that wanders near the target it
 * would otherwise go to and fro, and each turn starts the alerts' timers again.
 */
function easeOff(facts: Facts, finding: DatedFinding, remembered?: FindingMemory): DatedFinding {
  const { snapshot, now, watched } = facts;
  if (previousFinding(facts, finding.reason)?.severity !== "critical" || finding.severity !== "warning") return finding;
  const milderSince = remembered?.milderSince ?? now;
  const easesAt = milderSince + snapshot.settings.clearAfterMs;
  if (!watched || now >= easesAt || wasSpecEdited(snapshot)) return finding;
  const changesAt = earliest([easesAt, finding.changesAt]);
  return { ...finding, severity: "critical", memory: { ...finding.memory, milderSince }, changesAt };
}

/** A finding that its rule no longer finds, for as long as that may be only a gap. */
function holdOver(facts: Facts, reason: FindingReason, result: RuleResult): DatedFinding | undefined {
  const { snapshot, now } = facts;
  const before = previousFinding(facts, reason);
  const remembered = recall(facts, reason);
  // After an edit, its sentences would be about the old spec.
  if (!before || !remembered || wasSpecEdited(snapshot)) return undefined;
  const memory = { ...remembered, absentSince: remembered.absentSince ?? now, held: true };
  const changesAt = (flickers(reason) ? failureClearsAt : loadFindingClearsAt)(facts, reason, result, memory);
  if (changesAt === undefined || now >= changesAt) return undefined;
  const meanwhile = flickers(reason) || snapshot.previous?.status.reason === reason ? "Pending" : undefined;
  // A report's patch comes with the edit that it was made from, which the status does not hold.
  const patch = facts.watched ? before.patch : undefined;
  return { ...before, reason, patch, memory, meanwhile, inGrace: !isConfirmed(facts, reason), changesAt };
}

type Absent = FindingMemory & { readonly absentSince: number };

/**
 * A failure in its grace, or one that has come back before, is kept for a whole sound spell. Others clear sooner, so that
 * a fix shows. If one of those comes back within the spell, its episode goes on.
 */
function failureClearsAt(facts: Facts, reason: FindingReason, result: RuleResult, memory: Absent): number | undefined {
  const { snapshot, watched, owners } = facts;
  // A single check cannot know how old the stored finding is, so the present objects overrule it.
  if (!watched || memory.failingSince === undefined || owners.pausedBy) return undefined;
  if (result.outcome === "fault" && !isWarmUpAfterwards(facts, reason, result)) return undefined;
  if (memory.returns || traitsOf(reason).recurs || !isConfirmed(facts, reason)) return spellEnd(facts, memory);
  return memory.waits ? memory.absentSince + snapshot.settings.clearAfterMs : undefined;
}

/** Pods that start beside Ready ones, after a confirmed failure has gone, do not bring it back. */
function isWarmUpAfterwards(facts: Facts, reason: FindingReason, { meanwhile }: Fault): boolean {
  const gone = isConfirmed(facts, reason) && recall(facts, reason)?.held === true;
  return gone && meanwhile !== "Pending" && facts.pods.ready.length > 0;
}

function forget(facts: Facts, reason: FindingReason): Facts {
  const { previous } = facts.snapshot;
  if (!previous) return facts;
  const status = {
    ...previous.status,
    findings: previous.status.findings.filter((finding) => finding.reason !== reason),
  };
  return { ...facts, snapshot: { ...facts.snapshot, previous: { ...previous, status } } };
}

/**
 * A confirmed finding that depends on load is kept for a while. One whose rule cannot tell, as while a new pod warms up,
 * is kept for up to a grace period, confirmed or not.
 */
function loadFindingClearsAt(
  facts: Facts,
  reason: FindingReason,
  result: RuleResult,
  { absentSince }: Absent,
): number | undefined {
  const { clearAfterMs, gracePeriodMs } = facts.snapshot.settings;
  if (!traitsOf(reason).dependsOnLoad || (result.outcome === "fault" && result.severity !== "info")) return undefined;
  if (result.outcome === "cannot-tell") return absentSince + Math.max(clearAfterMs, gracePeriodMs);
  return facts.watched && isConfirmed(facts, reason) ? absentSince + clearAfterMs : undefined;
}

function wasSpecEdited(snapshot: Facts["snapshot"]): boolean {
  return (["max", "metrics", "behavior"] as const).some((field) => wasEdited(snapshot, field));
}

/** Keeps a new finding in its grace while a cause of it is in its own, for one grace period and a few syncs at most. */
function awaitCauses(facts: Facts, finding: DatedFinding, all: readonly DatedFinding[]): DatedFinding {
  const { gracePeriodMs, controller } = facts.snapshot.settings;
  const causes = AWAITED_CAUSES[finding.reason] ?? [];
  const since = finding.undated ? facts.steadySince : finding.memory.since;
  const endsAt = since + gracePeriodMs + settlingMs(controller);
  const awaits = all.some(({ reason, inGrace }) => inGrace && causes.includes(reason));
  if (!awaits || facts.now >= endsAt || isConfirmed(facts, finding.reason)) return finding;
  return { ...finding, inGrace: true, changesAt: endsAt };
}
