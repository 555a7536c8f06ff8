// What the rules on ScaledObjects share.
import type { FindingReason } from "../../api/reasons.ts";
import { earliest } from "../../common/times.ts";
import { type EvidenceRequirement, quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { newestWarning, steadyLine } from "../quotation.ts";
import { valueOf } from "../snapshot.ts";
import { type Facts, previousFinding } from "./facts.ts";
import type { MetricFacts } from "./metrics.ts";

export interface KedaWarning {
  readonly since?: number;
  /** The quoted Event. It must go into the finding's evidence, where the next diagnosis looks for it. */
  readonly line?: string;
}

/** KEDA's conditions have no times, and say that something fails but not why. Its Warning Events have both. */
export function kedaWarning(facts: Facts, finding: FindingReason, eventReason: string): KedaWarning {
  const events = (valueOf(facts.snapshot.evidence.ownerEvents) ?? []).filter(({ reason }) => reason === eventReason);
  return {
    since: earliest(events.map(({ firstAt }) => firstAt)),
    line: newestWarning("KEDA's Event ", events, previousFinding(facts, finding)),
  };
}

/** A condition's message, as a line of the finding's evidence. */
export function kedaSays(facts: Facts, finding: FindingReason, words: string): string | undefined {
  return steadyLine([{ lead: "KEDA says", words }], previousFinding(facts, finding));
}

/** The Event may come after the condition, so they are read often until the finding's grace is over. */
export function kedaEventsRequirement(facts: Facts, reason: FindingReason): EvidenceRequirement {
  const { settings } = facts.snapshot;
  const since = previousFinding(facts, reason)?.since;
  const isNew = since === undefined || facts.now < Date.parse(since) + settings.gracePeriodMs;
  return { kind: "ownerEvents", essential: true, maxAgeMs: isNew ? quickRefreshMs(settings) : SLOW_REFRESH_MS };
}

/** The metrics that KEDA serves, and that fail although its adapter is up. */
export function failedTriggerMetrics({ metrics }: Facts): MetricFacts[] {
  return metrics.filter(({ metric, state, apiDown }) => metric.type === "External" && state === "failed" && !apiDown);
}
