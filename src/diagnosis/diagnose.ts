// From a Snapshot to a Verdict. The steps are the folders here: facts, history, evidence, rules, patches, verdict.
import type { FindingReason } from "../api/reasons.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { earliest } from "../common/times.ts";
import { checkFreshness } from "./evidence/requests.ts";
import { sampleRequirements } from "./evidence/samples.ts";
import { type Facts, factsOf } from "./facts/facts.ts";
import { historyTarget, withoutOtherTargetsPast } from "./history/changes.ts";
import { type History, historyOf } from "./history/history.ts";
import { fewestReadyInRollout } from "./history/scale-up-series.ts";
import type { Memory } from "./memory.ts";
import { RULES } from "./rules/index.ts";
import type { Snapshot } from "./snapshot.ts";
import { arithmeticOf } from "./verdict/arithmetic.ts";
import { episodesOf } from "./verdict/episodes.ts";
import { type RankedFinding, rankedFindings } from "./verdict/findings.ts";
import { dependenciesOf } from "./verdict/metrics-apis.ts";
import { recheckTime } from "./verdict/recheck.ts";
import { type RuleResults, runRules } from "./verdict/run-rules.ts";
import { shortageOf, signalsOf } from "./verdict/signals.ts";
import { statusOf } from "./verdict/status.ts";
import type { Verdict } from "./verdict/verdict.ts";

/** The only rule that runs for a ScaledObject without an HPA of its own. All other rules are about what an HPA does. */
function standInReason({ claimedBy }: Hpa): FindingReason {
  return claimedBy ? "ConflictingAutoscalers" : "ScalerRefused";
}

export function diagnose(given: Snapshot, { withArithmetic = false } = {}): Verdict {
  const snapshot = withoutOtherTargetsPast(given);
  const facts = factsOf(snapshot);
  const history = historyOf(facts);
  const { missing, expiries } = checkFreshness(facts, [
    ...sampleRequirements(facts, history),
    ...(snapshot.hpa.standIn ? [RULES[standInReason(snapshot.hpa)]] : Object.values(RULES)).flatMap(
      (rule) => rule.requires?.(facts, history) ?? [],
    ),
  ]);
  const results = resultsOf(facts, history);
  const findings = rankedFindings(facts, results);
  const shortage = shortageOf(facts, history, findings);
  const status = statusOf(facts, history, findings);
  // This takes the original snapshot, since the faults of an earlier target belong in the episodes too.
  const { ended: episodes, worst } = episodesOf(given, status);
  const changesAt = recheckTime(facts, history, [shortage?.endsAt, ...findings.map((finding) => finding.changesAt)]);
  return {
    status: episodes ? { ...status, episodes } : status,
    subjects: findings.map(({ memory }) => memory.subject).join(),
    edits: Object.fromEntries(findings.map(({ reason, edit }) => [reason, edit])),
    ignored: findings.flatMap(({ reason, muted }) => (muted === "ignored" ? reason : [])),
    deployed: facts.deployed,
    dated: facts.deployed && !findings.some(({ reason, undated }) => undated && reason === status.reason),
    signals: signalsOf(history, findings, shortage),
    dependencies: dependenciesOf(facts),
    arithmetic: withArithmetic && !snapshot.hpa.standIn ? arithmeticOf(facts, results, findings) : undefined,
    memory: { ...memoryOf(facts, history, findings), target: historyTarget(snapshot), shortage, worst },
    missingEvidence: missing,
    recheckAt: earliest([changesAt, ...expiries.map(({ at }) => at).filter(Number.isFinite)]),
    awaitsOnlySamples:
      changesAt === undefined &&
      missing.length === 0 &&
      expiries.every(({ kind, essential, at }) => at === Infinity || (kind === "samples" && !essential)),
  };
}

function resultsOf(facts: Facts, history: History): RuleResults {
  if (facts.snapshot.unjudged) return new Map();
  if (!facts.hpa.standIn) return runRules(facts, history);
  const reason = standInReason(facts.hpa);
  return new Map([[reason, RULES[reason].check(facts, history)]]);
}

function memoryOf(facts: Facts, history: History, findings: readonly RankedFinding[]): Memory {
  const { hpa, metrics, pods, snapshot } = facts;
  const { scaleUps, behindSince, hotPods, trends, behaviorSince } = history;
  return {
    findings: Object.fromEntries(findings.map(({ reason, memory }) => [reason, memory])),
    spec: { max: hpa.max, metrics: hpa.metrics, behavior: hpa.behavior },
    demands: metrics.map(({ load, index }) => load?.demand ?? snapshot.previous?.memory?.demands?.[index]),
    recentlyReady: pods.recentlyReady,
    trends: trends.some(Boolean) ? trends : undefined,
    behaviorSince,
    behindSince,
    contradiction: facts.contradiction,
    dampedSince: history.dampedSince,
    hotSince: hotPods && new Map(hotPods.hot.map(({ pod, since }) => [pod.name, since])),
    scaleUps,
    noneReady: history.noneReady,
    fewestReadyInRollout: fewestReadyInRollout(facts),
  };
}
