// Turns the rules' results into findings: worded, dated, muted where they do not count, and ranked.
import { type FindingReason, SEVERITIES, traitsOf } from "../../api/reasons.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { RULES } from "../rules/index.ts";
import type { Edit, Fault } from "../rules/rule.ts";
import { awaitCauses, type DatedFinding, dateFinding, type DescribedFault, holdOver } from "./grace.ts";
import { ignoreNote, misspellings, muting, type Muting } from "./muting.ts";
import { blindedMetrics, type RuleResults } from "./run-rules.ts";

export interface RankedFinding extends DatedFinding {
  /** It does not count, now or after its grace. */
  readonly muted?: Muting;
}

/** Root cause first. */
export function rankedFindings(facts: Facts, results: RuleResults): RankedFinding[] {
  const blinded = blindedMetrics(results);
  const anotherMetricWorks = facts.metrics.some(({ index, state }) => state !== "failed" && !blinded.has(index));
  const dated = [...results].flatMap(([reason, result]) => {
    const held = holdOver(facts, reason, result);
    if (held) return held;
    if (result.outcome !== "fault") return [];
    return dateFinding(facts, reason, describe(facts.hpa, reason, result, anotherMetricWorks));
  });
  const findings = dated.map((finding) => mute(facts, awaitCauses(facts, finding, dated)));
  // The sort is stable, and the results come in rank order.
  return findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

function describe(hpa: Hpa, reason: FindingReason, fault: Fault, anotherMetricWorks: boolean): DescribedFault {
  const { message, fix, evidence } = RULES[reason].describe(fault.subject, fault.numbers);
  const partly = Boolean(fault.blinds?.length) && anotherMetricWorks && traitsOf(reason).needsRoomToScale;
  const hints = misspellings(hpa).flatMap(({ meant, hint }) => (meant === reason ? `Note that ${hint}.` : []));
  return {
    ...fault,
    severity: fault.severity ?? (partly ? "warning" : undefined),
    message: partly ? `${message}; scale-down is blocked, while scale-up on another metric still works` : message,
    fix: [fix, ...ownerNote(hpa, fault.edit), ...hints].join(" "),
    evidence,
  };
}

const KEDA_FIELDS: Readonly<Record<Edit["field"], string | undefined>> = {
  scaleTargetRef: "spec.scaleTargetRef",
  metrics: "spec.triggers",
  maxReplicas: "spec.maxReplicaCount",
  behavior: "spec.advanced.horizontalPodAutoscalerConfig.behavior",
  resources: undefined,
};

export function isKeda({ owner }: Hpa): boolean {
  return owner?.kind === "ScaledObject";
}

function ownerNote(hpa: Hpa, edit: Edit | undefined): string[] {
  if (!edit || !hpa.owner) return [];
  const field = isKeda(hpa) && KEDA_FIELDS[edit.field];
  return [
    `This HPA is generated: make any change to it in ${named(hpa.owner)}${field ? ` (${field})` : ""}, or it will be undone.`,
  ];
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
