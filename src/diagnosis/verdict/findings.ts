// Runs the rules and ranks what they find.
import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import { FINDING_REASONS, type FindingReason, SEVERITIES, traitsOf } from "../../api/reasons.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import type { Climb } from "../history/scale-up-series.ts";
import type { Detection, Rule } from "../rules/rule.ts";
import { applyTime, type Timed } from "./grace.ts";

export interface Ranked extends Timed {
  /** It does not count, now or after its grace: the HPA cannot move anyway, or its owner asked us to ignore it. */
  readonly muted?: "cannot-move" | "ignored";
}

/** Root cause first. */
export function rankedFindings(rules: readonly Rule[], facts: Facts, climb: Climb | undefined): Ranked[] {
  const detections = detect(rules, facts, climb);
  const blinded = blindedBy(detections);
  const anotherMetricWorks = facts.metrics.some(({ index, state }) => state !== "failed" && !blinded.has(index));
  const rank = ({ severity, reason }: Ranked): number =>
    SEVERITIES.indexOf(severity) * FINDING_REASONS.length + FINDING_REASONS.indexOf(reason);

  return FINDING_REASONS.flatMap((reason) => {
    let detection = detections.get(reason);
    if (detection?.blinds?.length && anotherMetricWorks && traitsOf(reason).needsRoomToScale) {
      const message = `${detection.message}; scale-down is blocked, while scale-up on another metric still works`;
      detection = { ...detection, message, severity: detection.severity ?? "warning" };
    }
    const timed = applyTime(facts, reason, detection && pointAtOwner(detection, facts.hpa));
    return timed ? [lower(timed, facts)] : [];
  }).sort((a, b) => rank(a) - rank(b));
}

function detect(rules: readonly Rule[], facts: Facts, climb: Climb | undefined): Map<FindingReason, Detection> {
  const detections = new Map<FindingReason, Detection>();
  const run = (rule: Rule, shown: Facts): void => {
    const detection = rule.check(shown, climb);
    if (detection) detections.set(rule.reason, detection);
  };
  for (const rule of rules) if (!rule.lastResort) run(rule, facts);

  // An error of a kind that we do not know is a cause of its own, even where another would blind the metric too.
  const explained = blindedBy(detections);
  const metrics = facts.metrics.filter((m) => !explained.has(m.index) || (m.error?.kind === "other" && !m.apiDown));
  for (const rule of rules) if (rule.lastResort) run(rule, { ...facts, metrics });
  return detections;
}

function blindedBy(detections: ReadonlyMap<FindingReason, Detection>): Set<number> {
  return new Set([...detections.values()].flatMap(({ blinds = [] }) => blinds));
}

const KEDA_FIELDS = {
  target: "spec.scaleTargetRef",
  metrics: "spec.triggers",
  max: "spec.maxReplicaCount",
  behavior: "spec.advanced.horizontalPodAutoscalerConfig.behavior",
};

export function isKeda({ owner }: Hpa): boolean {
  return owner?.kind === "ScaledObject";
}

function pointAtOwner(detection: Detection, hpa: Hpa): Detection {
  if (!detection.edits || !hpa.owner) return detection;
  const field = isKeda(hpa) ? ` (${KEDA_FIELDS[detection.edits]})` : "";
  const note = `This HPA is generated: make any change to it in ${named(hpa.owner)}${field}, or it will be undone.`;
  return { ...detection, fix: `${detection.fix} ${note}` };
}

function lower(timed: Timed, facts: Facts): Ranked {
  const muted = muting(facts, timed.reason);
  const severity = muted || timed.inGrace ? "info" : timed.severity;
  const { hpa } = facts;
  if (!listsAsIgnored(hpa, timed.reason)) return { ...timed, severity, muted };

  const note = Number.isNaN(ignoredUntil(hpa))
    ? `not ignored: ${IGNORE_UNTIL_ANNOTATION} is not an RFC 3339 time, such as 2030-01-31T12:00:00Z`
    : `${muted === "ignored" ? "ignored" : "no longer ignored"} by ${IGNORE_REASONS_ANNOTATION}`;
  const evidence = [...new Set([...timed.detection.evidence, note])];
  return { ...timed, detection: { ...timed.detection, evidence }, severity, muted };
}

export function muting({ hpa, now, switchedOff }: Facts, reason: FindingReason): Ranked["muted"] {
  if (listsAsIgnored(hpa, reason) && now < ignoredUntil(hpa)) return "ignored";
  return traitsOf(reason).needsRoomToScale && (hpa.min === hpa.max || switchedOff) ? "cannot-move" : undefined;
}

function listsAsIgnored({ ignoreReasons }: Hpa, reason: FindingReason): boolean {
  return ignoreReasons?.split(/[\s,]+/).includes(reason) ?? false;
}

/** NaN for a malformed time, which ignores nothing: a typing error must not silence an HPA for ever. */
export function ignoredUntil({ ignoreUntil }: Hpa): number {
  if (ignoreUntil === undefined) return Infinity;
  const text = ignoreUntil.trim();
  return /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i.test(text) ? Date.parse(text) : NaN;
}
