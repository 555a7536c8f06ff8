// Turns the rules' results into findings: worded, dated, muted where they do not count, and ranked.
import { type FindingReason, SEVERITIES, traitsOf } from "../../api/reasons.ts";
import { type TunableField, whyFixed } from "../../autoscaling/annotations.ts";
import type { Edit } from "../../changes/edit.ts";
import { remedyOf } from "../../changes/remedy.ts";
import type { Facts } from "../facts/facts.ts";
import { RULES } from "../rules/index.ts";
import type { Fault } from "../rules/rule.ts";
import { TUNE_NOTE } from "../wording.ts";
import { hasGone, holdOver, withoutReplaced } from "./clearing.ts";
import { clockStart, pastOf } from "./clock.ts";
import { awaitCauses, type DatedFinding, dateFinding, type DescribedFault } from "./grace.ts";
import { ignoreNote, misspellings, muting, type Muting } from "./muting.ts";
import { blindedMetrics, type RuleResults } from "./run-rules.ts";

export interface RankedFinding extends DatedFinding {
  /** It does not count, now or after its grace. */
  readonly muted?: Muting;
}

/** Root cause first. */
export function rankedFindings(facts: Facts, results: RuleResults): RankedFinding[] {
  const blinded = blindedMetrics(results);
  const anotherMetricWorks = facts.metrics.some(
    ({ index, state }) => state !== "failed" && state !== "asleep" && !blinded.has(index),
  );
  const clock = clockStart(facts, results);
  const dated = [...results].flatMap(([reason, result]) => {
    const past = pastOf(facts, reason);
    const gone = past && hasGone(facts, reason, result, past);
    const held = gone && holdOver(facts, reason, result, past);
    if (held) return held;
    if (result.outcome !== "fault") return [];
    return dateFinding(facts, describe(facts, reason, result, anotherMetricWorks), gone ? undefined : past, clock);
  });
  const findings = withoutReplaced(facts, dated).map((finding) =>
    mute(facts, withhold(facts, awaitCauses(facts, finding, dated))),
  );
  // The sort is stable, and the results come in rank order.
  return findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

function describe(facts: Facts, reason: FindingReason, fault: Fault, anotherMetricWorks: boolean): DescribedFault {
  const { message, fix, evidence } = RULES[reason].describe(fault.subject, fault.numbers);
  const partly = Boolean(fault.blinds?.length) && anotherMetricWorks && traitsOf(reason).needsRoomToScale;
  const { note, patch } = remedyOf(facts, fault.edit);
  const hints = misspellings(facts.hpa).flatMap(({ meant, hint }) => (meant === reason ? `Note that ${hint}.` : []));
  return {
    ...fault,
    reason,
    severity: fault.severity ?? (partly ? "warning" : undefined),
    message: partly ? `${message}; scale-down is blocked, while scale-up on another metric still works` : message,
    fix: [fix, note ?? [], traitsOf(reason).tuning === "tunable" ? TUNE_NOTE : [], hints].flat().join(" "),
    patch,
    evidence,
  };
}

function withhold(facts: Facts, finding: DatedFinding): DatedFinding {
  const fix = RULES[finding.reason].withholds?.(facts) ?? fixUnderAnnotations(facts, finding);
  return fix === undefined ? finding : { ...finding, fix, patch: undefined, edit: undefined };
}

const TUNED_BY: Partial<Record<Edit["field"], TunableField>> = {
  maxReplicas: "max",
  behavior: "behavior",
  resources: "request",
};

/** The fix under the HPA's annotations, or undefined if they allow its patch. */
function fixUnderAnnotations({ declared }: Facts, { edit, patch, fix }: DatedFinding): string | undefined {
  const field = edit && TUNED_BY[edit.field];
  const why = patch && field && whyFixed(declared, field);
  if (!why) return undefined;
  // An annotation that cannot be read may forbid the very number that the fix names.
  return declared.unreadable
    ? `There is no advice while ${why}. Correct that first.`
    : `${fix} No patch is offered: ${why}.`;
}

function mute(facts: Facts, finding: DatedFinding): RankedFinding {
  const muted = muting(facts, finding.reason);
  const note = ignoreNote(facts, finding.reason);
  return {
    ...finding,
    evidence: note === undefined || finding.evidence.includes(note) ? finding.evidence : [...finding.evidence, note],
    severity: muted || finding.inGrace ? "info" : finding.severity,
    muted,
  };
}
