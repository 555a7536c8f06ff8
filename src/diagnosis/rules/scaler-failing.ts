import { isTriggerError, metricBlamedIn, setupErrorIn, triggerIndexOf, troubleOf } from "../../autoscaling/keda.ts";
import type { ScaledObject, TriggerSummary } from "../../autoscaling/owners.ts";
import { distinct, list, named } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { failedTriggerMetrics, kedaEventsRequirement, kedaSays, kedaWarning } from "../facts/keda.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { valueOf } from "../snapshot.ts";
import { controllerSays, quote, triggerText } from "../wording.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "fallback" | "failing";
  readonly scaledObject: string;
  /** Empty where nothing shows which of several it is. */
  readonly triggers: readonly string[];
  readonly atZero: boolean;
  /** It has a fallback, which is not in force. */
  readonly fallbackWaits: boolean;
  readonly errors: readonly string[];
}

interface Numbers {
  /** The ScaledObject's condition, where that shows the failure. */
  readonly says?: string;
  /** What the trigger's source answered, from the Events. */
  readonly sourceError?: string;
}

const FALLBACK_WAITS =
  "spec.fallback is not in force, and may never be: KEDA counts no more failures while a scaler cannot connect";

export const scalerFailing: Rule<Subject, Numbers> = {
  requires: (facts) => (signOfFailure(facts) ? [kedaEventsRequirement(facts, "ScalerFailing")] : []),

  check(facts) {
    const { scaledObject, inFallback } = facts.owners;
    if (!scaledObject) return facts.owners.scaledObjectUnread ? cannotTell("the ScaledObject could not be read") : PASS;
    const sign = signOfFailure(facts);
    if (!sign) return PASS;

    const { ready, fallback } = scaledObject;
    const condition = inFallback ? fallback : troubleOf(scaledObject) === "trigger" ? ready : undefined;
    const warning = kedaWarning(facts, "ScalerFailing", "KEDAScalerFailed");
    // Only a poll that succeeds corrects status.health, and a KEDA before 2.19 corrects it only when the HPA asks.
    if (sign === "health" && !warning.line && facts.snapshot.evidence.ownerEvents?.state === "found") {
      return cannotTell("no Event confirms status.health");
    }
    const atZero = facts.target?.asked === 0;
    const blind = failedTriggerMetrics(facts);
    return fault({
      subject: {
        case: inFallback ? "fallback" : "failing",
        scaledObject: named(scaledObject),
        triggers: distinct(failingTriggers(facts, scaledObject, blind).map(triggerText)),
        atZero,
        fallbackWaits: !inFallback && scaledObject.failingMetrics.length > 0,
        errors: distinct(blind.flatMap(({ error }) => (error ? quote(error.text) : []))),
      },
      numbers: {
        says: condition && kedaSays(facts, "ScalerFailing", `${condition.reason}: ${condition.message}`),
        sourceError: warning.line,
      },
      severity: atZero ? undefined : "warning",
      blinds: indexesOf(blind),
      explainsErrors: true,
      began: condition?.changedAt ?? earliest(blind.map(({ failingSince }) => failingSince)) ?? warning.since,
      meanwhile: "Pending",
    });
  },

  describe({ case: state, scaledObject, triggers, atZero, fallbackWaits, errors }, { says, sourceError }) {
    const [noun, fails] = triggers.length > 1 ? ["triggers", "fail"] : ["trigger", "fails"];
    const which = triggers.length === 0 ? "a trigger" : `${noun} ${list(triggers)}`;
    const effect = atZero ? "KEDA cannot wake the target from zero" : "the HPA cannot follow it";
    const problem =
      state === "fallback"
        ? `${scaledObject} is in fallback: ${which} ${fails}, so the replicas follow spec.fallback and not the load`
        : `${which} of ${scaledObject} ${fails}, so ${effect}`;
    const where = `: kubectl describe shows the Events of ${scaledObject}, and the log of keda-operator has the scaler's error`;
    return {
      message: sourceError ? `${problem}; ${sourceError}` : problem,
      fix: `Repair the trigger's source, address or credentials${sourceError ? "" : where}.`,
      evidence: [
        ...[sourceError, says, fallbackWaits ? FALLBACK_WAITS : undefined].filter((line) => line !== undefined),
        ...controllerSays(errors),
      ],
    };
  },
};

/**
 * The Ready condition shows a failure only from the next poll on, and never with a fallback. At zero the HPA asks for no
 * metric either, which leaves `status.health`.
 */
function signOfFailure({ owners, metrics, deployed }: Facts): "reported" | "health" | undefined {
  const { scaledObject, inFallback, pausedBy } = owners;
  const trouble = troubleOf(scaledObject);
  if (!deployed || !scaledObject || pausedBy || trouble === "refused") return undefined;
  if (inFallback || trouble === "trigger" || metrics.some(({ error }) => error && isTriggerError(error.text))) {
    return "reported";
  }
  return scaledObject.failingMetrics.length > 0 ? "health" : undefined;
}

/** These triggers query no external source: the HPA reads cpu and memory itself, and cron is a schedule. */
const WITHOUT_SOURCE = ["cpu", "memory", "cron"];

function failingTriggers(
  facts: Facts,
  scaledObject: ScaledObject,
  blind: readonly MetricFacts[],
): readonly TriggerSummary[] {
  const suspects = scaledObject.triggers.filter(({ type }) => !WITHOUT_SOURCE.includes(type));
  if (suspects.length === 1) return suspects;
  const behind = (metricNames: readonly string[]): TriggerSummary[] =>
    metricNames.flatMap((name) => scaledObject.triggers[triggerIndexOf(name)] ?? []);
  const [setupError] = blind.flatMap(({ error }) => setupErrorIn(error?.text ?? "") ?? []);
  if (setupError === undefined)
    return behind([...blind.map(({ metric }) => metric.name), ...scaledObject.failingMetrics]);

  // Every metric fails now, so only the first failure, or the words of the error, tell which trigger is at fault.
  const recorded = behind([...scaledObject.failingMetrics, ...firstBlamed(facts)]);
  if (recorded.length > 0) return recorded;
  const words = setupError.toLowerCase().split(/\W+/);
  const mentioned = suspects.filter(({ type }) => type.split("-").some((word) => words.includes(word)));
  return mentioned.length === 1 ? mentioned : [];
}

/** The metrics that the HPA's Events blame since it began to fail. */
function firstBlamed({ snapshot, report }: Facts): string[] {
  const since = (report.scalingActive?.changedAt ?? Infinity) - snapshot.settings.controller.syncPeriodMs;
  const events = valueOf(snapshot.evidence.hpaEvents) ?? [];
  return events.flatMap(({ message, lastAt }) => (lastAt >= since ? (metricBlamedIn(message) ?? []) : []));
}
