import { type Finding, type HpaHealthStatus, type MetricStatus, toTimestamp } from "../api/hpa-health.ts";
import { METRICS_API_GROUPS } from "../autoscaling/metrics-api.ts";
import { plainText } from "../common/plain-text.ts";
import { earliest, latest } from "../common/times.ts";
import { settleNeeds } from "./evidence/requests.ts";
import { sampleNeeds } from "./evidence/samples.ts";
import { type Facts, factsOf } from "./facts/facts.ts";
import { readySince } from "./facts/pods.ts";
import { historyTarget, withoutOtherTargetsPast } from "./history/changes.ts";
import {
  advanceClimb,
  type Climb,
  climbNeeds,
  closesAt,
  fewestReadyInRollout,
  overshootOf,
} from "./history/scale-up-series.ts";
import { RULES } from "./rules/index.ts";
import type { Rule } from "./rules/rule.ts";
import type { Snapshot } from "./snapshot.ts";
import { conditionsOf } from "./verdict/conditions.ts";
import { ignoredUntil, muting, type Ranked, rankedFindings } from "./verdict/findings.ts";
import { steadySince } from "./verdict/grace.ts";
import { type Headline, headlineOf } from "./verdict/headline.ts";
import type { Verdict } from "./verdict/verdict.ts";
import { targetText } from "./wording.ts";

/** The most characters of a message, a fix or a line of evidence. Names can be long, and there can be many. */
const TEXT_LIMIT = 1500;

export function diagnose(given: Snapshot, rules: readonly Rule[] = RULES): Verdict {
  const snapshot = withoutOtherTargetsPast(given);
  const facts = factsOf(snapshot);
  const climb = advanceClimb(facts);
  const findings = rankedFindings(rules, facts, climb);
  const needs = [
    ...sampleNeeds(facts),
    ...climbNeeds(facts, climb),
    ...rules.flatMap((rule) => rule.needs?.(facts) ?? []),
  ];
  const { wants, expiries } = settleNeeds(snapshot.source === "manifest" ? [] : needs, snapshot);
  const moments = [...expiries, ...findings.map(({ changesAt }) => changesAt), ...timedChanges(facts, climb)];
  return {
    status: statusOf(facts, findings, climb),
    memory: {
      timers: Object.fromEntries(findings.map(({ reason, timer }) => [reason, timer])),
      target: historyTarget(snapshot),
      climb,
      fewestReadyInRollout: fewestReadyInRollout(facts),
    },
    metricsUnknown: findings.some(({ severity, detection }) => severity !== "info" && detection.blinds?.length),
    directionChanges: facts.reversals.length,
    dependencies: dependenciesOf(facts),
    missingEvidence: wants,
    recheckAt: earliest(moments.filter((at) => at !== undefined && at > snapshot.now && at < Infinity)),
  };
}

function statusOf(facts: Facts, findings: readonly Ranked[], climb: Climb | undefined): HpaHealthStatus {
  const { hpa, target, pods } = facts;
  const found = headlineOf(facts, findings);
  const headline = { ...found, message: plainText(found.message, TEXT_LIMIT) };
  const metrics = metricStatuses(facts, findings);
  return {
    state: headline.state,
    reason: headline.reason,
    message: headline.message,
    since: sinceOf(facts, headline),
    replicas: {
      ready: pods.known ? pods.ready.length : undefined,
      asked: target?.asked,
      needed: facts.needed,
      min: hpa.min,
      max: hpa.max,
    },
    findings: findings.map(toFinding),
    metrics,
    conditions: conditionsOf(facts, headline, findings, metrics),
    history: facts.history,
    overshoot: overshootOf(climb),
  };
}

function sinceOf(facts: Facts, { reason, since }: Headline): string {
  const previous = facts.snapshot.previous?.status;
  if (since !== undefined) return toTimestamp(since);
  if (previous?.reason === reason) return previous.since;
  return toTimestamp(previous ? facts.now : steadySince(facts));
}

function toFinding({ reason, severity, detection, timer }: Ranked): Finding {
  return {
    reason,
    severity,
    message: plainText(detection.message, TEXT_LIMIT),
    fix: plainText(detection.fix, TEXT_LIMIT),
    evidence: detection.evidence.map((line) => plainText(line, TEXT_LIMIT)),
    since: toTimestamp(timer.since),
  };
}

function metricStatuses({ metrics }: Facts, findings: readonly Ranked[]): MetricStatus[] {
  return metrics.map(({ metric, index }) => {
    const blinding = findings.find(({ detection }) => detection.blinds?.includes(index));
    const warmingUp = blinding?.inGrace && blinding.detection.meanwhile === "WarmingUp";
    return {
      type: metric.type,
      name: plainText(metric.name),
      container: metric.container && plainText(metric.container),
      target: targetText(metric),
      cause: warmingUp ? "WarmingUp" : blinding?.reason,
    };
  });
}

/** An HPA that is pinned, switched off or told to ignore the outage is no reason to page anyone for it. */
function dependenciesOf(facts: Facts): Verdict["dependencies"] {
  return METRICS_API_GROUPS.flatMap((group) => {
    const served = facts.metrics.filter((metric) => metric.group === group);
    const outage = served.find(({ apiDown }) => apiDown)?.apiDown;
    const muted = muting(facts, outage === "absent" ? "MetricsAPIMissing" : "MetricsAPIUnavailable");
    return served.length === 0 || muted ? [] : [{ group, down: outage !== undefined }];
  });
}

/** The moments at which the passing of time alone changes a fact. */
function timedChanges(facts: Facts, climb: Climb | undefined): (number | undefined)[] {
  const { hpa, pods, reversals, overwrites, statusIsCurrent, target, now, snapshot } = facts;
  const { flapWindowMs, controller } = snapshot.settings;
  const lastReady = latest(pods.ready.map(readySince));
  return [
    ignoredUntil(hpa),
    climb && closesAt(facts, climb),
    reversals[0] && reversals[0].after.startedAt + flapWindowMs + 1,
    overwrites[0] && Date.parse(overwrites[0].time) + flapWindowMs + 1,
    // By then the newest pod is in the reading, even if the reading has not changed.
    lastReady && lastReady + controller.syncPeriodMs + 1,
    // A controller that has stopped sends no event.
    target && (!statusIsCurrent || facts.report.rescale) ? now + controller.syncPeriodMs / 2 : undefined,
  ];
}
