import { FINDING_REASONS, type FindingReason } from "../../api/reasons.ts";
import type { Facts } from "../facts/facts.ts";
import type { History } from "../history/history.ts";
import { EXPLANATIONS, UNEXPLAINED_FAILURE } from "../rules/explanations.ts";
import { RULES } from "../rules/index.ts";
import { cannotTell, type Fault, PASS, type RuleResult } from "../rules/rule.ts";

export type RuleResults = ReadonlyMap<FindingReason, RuleResult>;

/** A kustomization may patch what a finding rests on. */
const IN_DOUBT = cannotTell("something else in the files may change it");

/** Every rule's result, in rank order. A fault that another one explains is turned into a pass. */
export function runRules(facts: Facts, history: History): RuleResults {
  const results = new Map<FindingReason, RuleResult>();
  for (const reason of FINDING_REASONS) {
    if (facts.snapshot.written?.doubt?.reasons.includes(reason)) results.set(reason, IN_DOUBT);
    else results.set(reason, reason === UNEXPLAINED_FAILURE ? PASS : RULES[reason].check(facts, history));
  }

  // An unrecognized error is a cause of its own, even if another cause would also make the metric fail.
  const blinded = blindedMetrics(results);
  const accounted = blindedMetrics(results, ({ explainsErrors }) => explainsErrors === true);
  const metrics = facts.metrics.filter(
    (m) => !blinded.has(m.index) || (m.error?.kind === "other" && !m.apiDown && !accounted.has(m.index)),
  );
  results.set(UNEXPLAINED_FAILURE, RULES[UNEXPLAINED_FAILURE].check({ ...facts, metrics }, history));

  const explained = EXPLANATIONS.filter(({ cause, symptom, case: only, unlessInfo }) => {
    const [found, result] = [results.get(cause), results.get(symptom)];
    if (found?.outcome !== "fault" || result?.outcome !== "fault") return false;
    if (unlessInfo && found.severity === "info") return false;
    return only === undefined || ("case" in result.subject && result.subject.case === only);
  });
  for (const { symptom } of explained) results.set(symptom, PASS);
  for (const reason of aboutUnwantedMetrics(results)) results.set(reason, PASS);
  return results;
}

/** The faults that affect only metrics which, according to another fault, should not be in the HPA. */
function aboutUnwantedMetrics(results: RuleResults): FindingReason[] {
  const faults = [...results].flatMap(([reason, result]) => (result.outcome === "fault" ? { ...result, reason } : []));
  const unwanted = faults.flatMap((fault) => fault.unwanted ?? []);
  return faults
    .filter((fault) => !fault.unwanted && fault.blinds?.length && fault.blinds.every((at) => unwanted.includes(at)))
    .map(({ reason }) => reason);
}

export function blindedMetrics(results: RuleResults, counts: (fault: Fault) => boolean = () => true): Set<number> {
  const faults = [...results.values()].filter((result) => result.outcome === "fault");
  return new Set(faults.filter(counts).flatMap(({ blinds }) => blinds ?? []));
}
