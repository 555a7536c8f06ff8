import { type Finding, type HpaHealthStatus, type MetricStatus, toTimestamp } from "../../api/hpa-health.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Facts } from "../facts/facts.ts";
import { measuredNeed } from "../history/demand.ts";
import type { History } from "../history/history.ts";
import { overshootOf } from "../history/scale-up-series.ts";
import { targetText } from "../wording.ts";
import { conditionsOf } from "./conditions.ts";
import type { RankedFinding } from "./findings.ts";
import { type Headline, headlineOf } from "./headline.ts";

/** The most characters of a message, a fix or a line of evidence. Names can be long, and there can be many. */
const TEXT_LIMIT = 1500;
const MOST_EVIDENCE = 12;

export function statusOf(facts: Facts, history: History, findings: readonly RankedFinding[]): HpaHealthStatus {
  const { hpa, target, pods } = facts;
  const found = headlineOf(facts, history, findings);
  const headline = { ...found, message: plainText(found.message, TEXT_LIMIT) };
  const metrics = metricStatuses(facts, history, findings);
  return {
    state: headline.state,
    reason: headline.reason,
    message: headline.message,
    since: sinceOf(facts, headline),
    replicas: {
      ready: pods.known ? pods.ready.length : undefined,
      asked: target?.asked,
      needed: measuredNeed(facts, history),
      min: hpa.min,
      max: hpa.max,
    },
    findings: findings.map(toFinding),
    metrics,
    conditions: conditionsOf(facts, history, headline, findings, metrics),
    history: history.changes,
    overshoot: overshootOf(history.scaleUps),
  };
}

function sinceOf(facts: Facts, { reason, since }: Headline): string {
  const previous = facts.snapshot.previous?.status;
  if (since !== undefined) return toTimestamp(since);
  if (previous?.reason === reason) return previous.since;
  return toTimestamp(previous ? facts.now : facts.steadySince);
}

function toFinding({ reason, severity, message, fix, patch, evidence, memory }: RankedFinding): Finding {
  return {
    reason,
    severity,
    message: plainText(message, TEXT_LIMIT),
    fix: plainText(fix, TEXT_LIMIT),
    patch,
    evidence: evidence.slice(0, MOST_EVIDENCE).map((line) => plainText(line, TEXT_LIMIT)),
    since: toTimestamp(memory.since),
  };
}

function metricStatuses({ metrics }: Facts, { trends }: History, findings: readonly RankedFinding[]): MetricStatus[] {
  return metrics.map(({ metric, index }) => {
    const blinding = findings.find(({ blinds }) => blinds?.includes(index));
    const warmingUp = blinding?.inGrace && blinding.meanwhile === "WarmingUp";
    return {
      type: metric.type,
      name: plainText(metric.name),
      container: metric.container && plainText(metric.container),
      target: targetText(metric),
      cause: warmingUp ? "WarmingUp" : blinding?.reason,
      trend: trends[index]?.shape,
    };
  });
}
