// From a Snapshot to a Verdict. The steps are the folders here: facts, history, evidence, rules, verdict.
import { checkFreshness } from "./evidence/requests.ts";
import { sampleRequirements } from "./evidence/samples.ts";
import { factsOf } from "./facts/facts.ts";
import { historyTarget, withoutOtherTargetsPast } from "./history/changes.ts";
import { historyOf } from "./history/history.ts";
import { fewestReadyInRollout } from "./history/scale-up-series.ts";
import { RULES } from "./rules/index.ts";
import type { Snapshot } from "./snapshot.ts";
import { arithmeticOf } from "./verdict/arithmetic.ts";
import { rankedFindings } from "./verdict/findings.ts";
import { dependenciesOf } from "./verdict/metrics-apis.ts";
import { recheckTime } from "./verdict/recheck.ts";
import { runRules } from "./verdict/run-rules.ts";
import { signalsOf } from "./verdict/signals.ts";
import { statusOf } from "./verdict/status.ts";
import type { Verdict } from "./verdict/verdict.ts";

export function diagnose(given: Snapshot, { withArithmetic = false } = {}): Verdict {
  const snapshot = withoutOtherTargetsPast(given);
  const facts = factsOf(snapshot);
  const history = historyOf(facts);
  const { missing, expiries } = checkFreshness(facts, [
    ...sampleRequirements(facts, history),
    ...Object.values(RULES).flatMap((rule) => rule.requires?.(facts) ?? []),
  ]);
  const results = runRules(facts, history);
  const findings = rankedFindings(facts, results);
  return {
    status: statusOf(facts, history, findings),
    subjects: findings.map(({ memory }) => memory.subject).join(),
    edits: Object.fromEntries(findings.map(({ reason, edit }) => [reason, edit])),
    deployed: facts.deployed,
    signals: signalsOf(history, findings),
    dependencies: dependenciesOf(facts),
    arithmetic: withArithmetic ? arithmeticOf(facts, results, findings) : undefined,
    memory: {
      findings: Object.fromEntries(findings.map(({ reason, memory }) => [reason, memory])),
      target: historyTarget(snapshot),
      scaleUps: history.scaleUps,
      fewestReadyInRollout: fewestReadyInRollout(facts),
    },
    missingEvidence: missing,
    recheckAt: recheckTime(facts, history, [...expiries, ...findings.map(({ changesAt }) => changesAt)]),
  };
}
