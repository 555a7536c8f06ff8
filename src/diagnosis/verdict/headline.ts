// The one state, reason and message of a verdict.
import { type FindingReason, isIntermittent, type QuietReason, type State, traitsOf } from "../../api/reasons.ts";
import { troubleOf } from "../../autoscaling/keda.ts";
import { isKeda, PRIMARY_SUFFIX } from "../../autoscaling/owners.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { directionPause } from "../facts/owners.ts";
import type { History } from "../history/history.ts";
import { quote } from "../wording.ts";
import type { RankedFinding } from "./findings.ts";
import { activityOf, asleep } from "./healthy.ts";
import { misspellings } from "./muting.ts";

export interface Headline {
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  /** Where the reason is a finding's. */
  readonly since?: number;
}

export function headlineOf(facts: Facts, history: History, findings: readonly RankedFinding[]): Headline {
  const headline = rootCause(findings) ?? withoutRootCause(facts, history, findings);
  const hints = misspellings(facts.hpa).map(({ hint }) => hint);
  return { ...headline, message: [headline.message, hints, facts.declared.unreadable ?? []].flat().join("; ") };
}

function rootCause([root]: readonly RankedFinding[]): Headline | undefined {
  if (!root || root.severity === "info") return undefined;
  return fromFinding(traitsOf(root.reason).state ?? (root.severity === "critical" ? "Failing" : "Degraded"), root);
}

function withoutRootCause(facts: Facts, history: History, findings: readonly RankedFinding[]): Headline {
  const ignored = findings.filter(({ muted }) => muted === "ignored");
  const ignoring = ignored.map(({ reason, message }) => `ignoring ${reason}: ${message}`);
  const { unjudged } = facts.snapshot;
  if (unjudged) return quiet(unjudged.reason, unjudged.message);
  const doubt = facts.snapshot.written?.doubt?.message;
  if (doubt) return quiet("InputUnreadable", `cannot tell: ${doubt}`);
  const unusual =
    paused(facts, findings) ??
    leftToKeda(facts, history, findings) ??
    atZero(facts) ??
    unreadable(facts) ??
    pending(facts, findings) ??
    noRecommendation(facts) ??
    inconclusive(findings);
  if (unusual) return { ...unusual, message: [unusual.message, ...ignoring].join("; ") };
  const healthy = quiet(...activityOf(facts, history));
  // The messages for a healthy HPA assume that nothing is wrong, so an ignored fault's message replaces them.
  return ignored.length > 0 ? { ...healthy, message: ignoring.join("; ") } : healthy;
}

function fromFinding(state: State, { reason, message, memory }: RankedFinding): Headline {
  const gone = memory.held && isIntermittent(reason) ? "; it is absent for now, and clears if it does not return" : "";
  return { state, reason, message: message + gone, since: memory.since };
}

function quiet(reason: QuietReason, message: string): Headline {
  return { state: traitsOf(reason).state, reason, message };
}

function paused(facts: Facts, findings: readonly RankedFinding[]): Headline | undefined {
  const { owners, target } = facts;
  const annotation = owners.pausedBy ?? (target?.asked === 0 ? directionPause(owners, "scaleUp") : undefined);
  if (!annotation || !owners.scaledObject) return undefined;
  // A pause that KEDA refuses is not in force, even while that refusal waits out its grace.
  const refusal = findings.find(({ reason, inGrace, muted }) => reason === "ScalerRefused" && inGrace && !muted);
  if (refusal) return fromFinding("Pending", refusal);
  // Flagger pauses the ScaledObject that it has copied, and nobody should undo that.
  const advice = servedByFlagger(facts) ?? "remove it to resume";
  return quiet("Paused", `paused by the annotation ${annotation} on ${named(owners.scaledObject)}; ${advice}`);
}

/**
 * At zero, or without an HPA, scaling depends on KEDA alone. So if KEDA's health is uncertain, so is the autoscaler's.
 */
function leftToKeda(facts: Facts, history: History, findings: readonly RankedFinding[]): Headline | undefined {
  const { hpa, switchedOff } = facts;
  if (!isKeda(hpa) || !(switchedOff || hpa.standIn)) return undefined;
  const suspicions = findings.filter(({ reason }) => KEDA_FAULTS.includes(reason));
  if (suspicions.some(({ inGrace, muted }) => inGrace && !muted)) return pending(facts, suspicions);
  const doubt = suspicions.length > 0 ? undefined : doubtAboutKeda(facts);
  if (doubt) return quiet("InputUnreadable", `cannot tell: ${doubt}`);
  return switchedOff ? quiet(...asleep(facts, history)) : undefined;
}

const KEDA_FAULTS: readonly FindingReason[] = ["ScalerRefused", "ScalerOutOfSync", "ScalerFailing", "StuckAtZero"];

function doubtAboutKeda({ hpa, owners: { kedaSilent, scaledObject } }: Facts): string | undefined {
  if (kedaSilent) return "keda-operator does not answer for other HPAs, and nothing scales this target without it";
  if (!scaledObject) return hpa.standIn && "there is no HPA, and the ScaledObject can no longer be read";
  const { ready, failingMetrics } = scaledObject;
  if (failingMetrics.length > 0)
    return "status.health lists a trigger as Failing, but no Event confirms that it still fails";
  return ready && troubleOf(scaledObject) && `KEDA says: ${quote(`${ready.reason}: ${ready.message}`)}`;
}

function atZero(facts: Facts): Headline | undefined {
  if (!facts.switchedOff) return undefined;
  const served = servedByFlagger(facts);
  return quiet(
    "ScaledToZero",
    served
      ? `at zero replicas, as intended: ${served}`
      : "the target is at zero replicas and the HPA will not wake it; scale it to 1 or more to resume",
  );
}

function servedByFlagger({ snapshot, hpa }: Facts): string | undefined {
  const primary = snapshot.neighbours.find(
    ({ name, owner }) => name === hpa.targetRef.name + PRIMARY_SUFFIX && owner?.kind === "Canary",
  );
  return primary && `Flagger serves from ${named(primary)} until the next release`;
}

/** No fault was found, but the worst ones show only in the target and its pods. */
function unreadable({ snapshot: { target, pods }, hpa, deployed }: Facts): Headline | undefined {
  if (target.state === "unreadable") {
    return quiet("InputUnreadable", `cannot tell: could not read ${named(hpa.targetRef)}: ${quote(target.cause)}`);
  }
  if (target.state === "found" && pods.state === "unreadable" && deployed) {
    return quiet("InputUnreadable", `cannot tell: could not read the pods: ${quote(pods.cause)}`);
  }
  return undefined;
}

function pending(facts: Facts, findings: readonly RankedFinding[]): Headline | undefined {
  if (!facts.deployed) return undefined;
  const waiting = findings.filter(({ inGrace, muted, meanwhile }) => inGrace && !muted && meanwhile);
  const suspect = waiting.find(({ meanwhile }) => meanwhile === "Pending");
  if (suspect) return fromFinding("Pending", suspect);
  if (waiting[0]) return quiet("WarmingUp", waiting[0].message);

  const { hpa, metrics, context, report } = facts;
  const awaitsSync = metrics.some(({ state }) => state === "unreported") && report.outcome !== "bounds-enforced";
  const excused = hpa.min === hpa.max || context.asked === 0 || findings.some(({ muted }) => muted === "ignored");
  // A metric type that we do not know can never be matched with its reading.
  const known = hpa.metrics.every(({ type }) => type !== "Unrecognized");
  return awaitsSync && known && !excused ? quiet("WarmingUp", "waiting for the HPA controller's next sync") : undefined;
}

function inconclusive(findings: readonly RankedFinding[]): Headline | undefined {
  const finding = findings.find((one) => one.inconclusive && !one.muted);
  return finding && quiet("InputUnreadable", `cannot tell: ${finding.message}`);
}

/** GKE's autoscaler says this while it gathers samples, and also for any cause that it does not name. */
function noRecommendation({ metrics, hpa, now, snapshot }: Facts): Headline | undefined {
  const metric = metrics.find(({ error }) => error?.kind === "no-recommendation");
  if (!metric || hpa.min === hpa.max) return undefined;
  return now < (metric.failingSince ?? 0) + snapshot.settings.gracePeriodMs
    ? quiet("WarmingUp", "GKE's autoscaler has no recommendation yet")
    : quiet(
        "InputUnreadable",
        "cannot tell: GKE's autoscaler has no recommendation, and neither it nor the pods show why",
      );
}
