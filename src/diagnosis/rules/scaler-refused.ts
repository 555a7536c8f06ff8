import { troubleOf } from "../../autoscaling/keda.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { failedTriggerMetrics, kedaEventsRequirement, kedaSays, kedaWarning } from "../facts/keda.ts";
import { indexesOf } from "../facts/metrics.ts";
import { nearTarget } from "../facts/near-target.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

type Subject = { readonly scaledObject: string } & (
  | { readonly case: "unanswered" }
  | {
      readonly case: keyof typeof EFFECTS;
      /** A workload that its reference may have meant. */
      readonly near?: Hpa["targetRef"];
    }
);

const EFFECTS = {
  pause: "so the target is neither scaled nor set to the count of its pause",
  "no-hpa": "so it has no HPA and nothing scales the target",
  "at-zero": "so nothing wakes the target from zero",
  blind: "and its HPA gets no value for a trigger",
  "old-hpa": "so its HPA goes on with the settings that KEDA last accepted",
};

export const scalerRefused: Rule<Subject, { says?: string }> = {
  // The Event only dates the refusal, and the operator has its own clock for that.
  requires: (facts) => (!facts.watched && isRefused(facts) ? [kedaEventsRequirement(facts, "ScalerRefused")] : []),

  check(facts) {
    const { hpa, owners, deployed } = facts;
    const { scaledObject } = owners;
    if (!scaledObject) return owners.scaledObjectUnread ? cannotTell("the ScaledObject could not be read") : PASS;
    if (!deployed) return PASS;
    if (!isRefused(facts)) {
      if (!hpa.standIn || owners.kedaSilent || owners.pausedBy) return PASS;
      const subject = { case: "unanswered", scaledObject: named(scaledObject) } as const;
      // KEDA writes conditions as soon as it sees a ScaledObject, so one without any has been waiting since it was
      // created.
      const began = scaledObject.ready ? undefined : scaledObject.createdAt;
      return fault({ subject, numbers: {}, began, meanwhile: "WarmingUp" });
    }

    const blind = failedTriggerMetrics(facts);
    const effect = effectOf(facts, blind.length > 0);
    const near = hpa.standIn && !facts.target ? nearTarget(facts) : undefined;
    const { message = "", changedAt } = scaledObject.ready ?? {};
    return fault({
      subject: { case: effect, scaledObject: named(scaledObject), near },
      numbers: { says: kedaSays(facts, "ScalerRefused", message) },
      edit: near && { field: "scaleTargetRef", to: near },
      severity: effect === "no-hpa" || effect === "at-zero" ? undefined : "warning",
      blinds: indexesOf(blind),
      explainsErrors: true,
      // One that never got an HPA was refused from the start. Nothing but its Event dates the refusal of an edit.
      began:
        changedAt ??
        kedaWarning(facts, "ScalerRefused", "ScaledObjectCheckFailed").since ??
        (effect === "no-hpa" ? scaledObject.createdAt : undefined),
      meanwhile: "Pending",
    });
  },

  describe(subject, { says = "" }) {
    const { scaledObject } = subject;
    if (subject.case === "unanswered") {
      return {
        message: `KEDA has made no HPA for ${scaledObject} and gives no reason, so nothing scales the target`,
        fix: "Check that keda-operator runs and watches this namespace, and read its log.",
        evidence: [],
      };
    }
    const { near } = subject;
    return {
      message: `KEDA refuses ${scaledObject}, ${EFFECTS[subject.case]}; ${says}`,
      fix: near
        ? `Did you mean ${named(near)}? Set spec.scaleTargetRef to it.`
        : `Correct what KEDA names, in ${scaledObject} or in what that refers to. KEDA tries again by itself.`,
      evidence: [says],
    };
  },
};

/** If there is no HPA and no pause, any problem that KEDA reports is the cause. */
function isRefused({ hpa, owners }: Facts): boolean {
  const trouble = troubleOf(owners.scaledObject);
  return trouble === "refused" || (hpa.standIn === true && !owners.pausedBy && trouble === "other");
}

function effectOf({ hpa, target, owners }: Facts, isBlind: boolean): keyof typeof EFFECTS {
  if (owners.pausedBy) return "pause";
  if (hpa.standIn) return "no-hpa";
  if (target?.asked === 0) return "at-zero";
  return isBlind ? "blind" : "old-hpa";
}
