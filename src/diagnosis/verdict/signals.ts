import type { Facts } from "../facts/facts.ts";
import { neededForWork } from "../history/demand.ts";
import type { History } from "../history/history.ts";
import { SHORT_FACTOR } from "../history/shortfall.ts";
import type { Memory } from "../memory.ts";
import type { RankedFinding } from "./findings.ts";
import type { Signals } from "./verdict.ts";

export function signalsOf(history: History, findings: readonly RankedFinding[], shortage: Memory["shortage"]): Signals {
  const confirmed = findings.filter(({ severity }) => severity !== "info");
  return {
    capped: confirmed.some(({ reason }) => reason === "CappedAtMax"),
    flapping: confirmed.some(({ reason }) => reason === "Flapping"),
    metricsUnknown: confirmed.some(({ blinds }) => blinds?.length),
    capacityShort: shortage !== undefined,
    directionChanges: history.reversals.length,
  };
}

/** Present while a confirmed fault leaves the load short of Ready pods. It outlasts a dip, as when a pod is replaced. */
export function shortageOf(facts: Facts, history: History, findings: readonly RankedFinding[]): Memory["shortage"] {
  const { pods, context, now, snapshot } = facts;
  const worst = findings[0]?.severity ?? "info";
  if (worst === "info" || !pods.known) return undefined;
  const ready = pods.serving.length;
  const needed = neededForWork(facts, history);
  // A target at zero replicas is short of pods only if a fault keeps it from scaling up.
  if (ready === 0 ? context.asked > 0 || worst === "critical" : (needed ?? 0) > SHORT_FACTOR * ready) return {};

  const before = snapshot.previous?.memory ? snapshot.previous.memory.shortage : storedShortage(facts, needed);
  const { clearAfterMs, gracePeriodMs } = snapshot.settings;
  const absentSince = before?.absentSince ?? now;
  const endsAt = absentSince + (needed === undefined ? Math.max(clearAfterMs, gracePeriodMs) : clearAfterMs);
  return before && now < endsAt ? { absentSince, endsAt } : undefined;
}

/** After a restart, the stored numbers show whether there was a shortage, but not whether memory alone caused it. */
function storedShortage({ snapshot, pods }: Facts, needed: number | undefined): Memory["shortage"] {
  const { replicas, findings = [] } = snapshot.previous?.status ?? {};
  const wasShort = (replicas?.needed ?? 0) > SHORT_FACTOR * (replicas?.ready ?? Infinity);
  const wasConfirmed = findings.some(({ severity }) => severity !== "info");
  return wasShort && wasConfirmed && (needed ?? Infinity) > pods.ready.length ? {} : undefined;
}
