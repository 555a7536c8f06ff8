import { isKeda } from "../../autoscaling/owners.ts";
import { distinct, named } from "../../common/phrases.ts";
import { indexesOf } from "../facts/metrics.ts";
import { controllerSays, quote } from "../wording.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "fallback" | "failing";
  readonly scaledObject: string;
  readonly atZero: boolean;
  readonly errors: readonly string[];
}

/** Ready is False for other reasons too, which are about the HPA and have rules of their own. */
const TRIGGER_FAILURES = ["TriggerError", "PartialTriggerError", "ScaledObjectCheckFailed"];

export const scalerFailing: Rule<Subject, { says: string }> = {
  check({ hpa, owners, target, metrics, deployed }) {
    const { scaledObject, inFallback, pausedBy } = owners;
    if (!isKeda(hpa) || !deployed) return PASS;
    if (!scaledObject) return cannotTell("the ScaledObject could not be read");
    const { ready, fallback } = scaledObject;
    const failing = ready !== undefined && ready.status !== "True" && TRIGGER_FAILURES.includes(ready.reason);
    const condition = inFallback ? fallback : failing ? ready : undefined;
    if (!condition || pausedBy) return PASS;

    const atZero = target?.asked === 0;
    const blind = metrics.filter(
      ({ metric, state, apiDown }) => metric.type === "External" && state === "failed" && !apiDown,
    );
    return fault({
      subject: {
        case: inFallback ? "fallback" : "failing",
        scaledObject: named(scaledObject),
        atZero,
        errors: distinct(blind.flatMap(({ error }) => (error ? quote(error.text) : []))),
      },
      numbers: { says: quote(`${condition.reason}: ${condition.message}`) },
      severity: atZero ? undefined : "warning",
      blinds: indexesOf(blind),
      explainsErrors: true,
      began: condition.changedAt,
      meanwhile: "Pending",
    });
  },

  describe({ case: state, scaledObject, atZero, errors }, { says }) {
    const effect = atZero ? "KEDA cannot wake the target from zero" : "the HPA cannot follow it";
    return {
      message:
        state === "fallback"
          ? `${scaledObject} is in fallback: a trigger fails, so the replicas follow spec.fallback and not the load`
          : `a trigger of ${scaledObject} fails, so ${effect}`,
      fix: `Repair the trigger's source, address or credentials: kubectl describe shows the Events of ${scaledObject}, and the log of keda-operator has the scaler's error.`,
      evidence: [`KEDA says: ${says}`, ...controllerSays(errors)],
    };
  },
};
