import { restsAtZero, troubleOf } from "../../autoscaling/keda.ts";
import { isWriteConflict } from "../../autoscaling/messages.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { kedaEventsRequirement, kedaWarning } from "../facts/keda.ts";
import { directionPause } from "../facts/owners.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

type Subject = { readonly target: string } & (
  { readonly case: "controller"; readonly error: string; readonly conflict: boolean } | { readonly case: "keda" }
);

export const scaleWriteRejected: Rule<Subject, { says?: string }> = {
  requires: (facts) => (isDueAtZero(facts) ? [kedaEventsRequirement(facts, "ScaleWriteRejected")] : []),

  check(facts) {
    const { ableToScale } = facts.report;
    const target = named(facts.hpa.targetRef);
    if (ableToScale?.reason === "FailedUpdateScale") {
      const conflict = isWriteConflict(ableToScale.message);
      return fault({
        subject: { case: "controller", target, error: quote(ableToScale.message), conflict },
        numbers: {},
        // Every sync resets the condition's own time, so that time does not tell when the refusals began.
        began: conflict ? facts.now : undefined,
        meanwhile: "Pending",
      });
    }
    if (!isDueAtZero(facts)) return PASS;
    const { since, line } = kedaWarning(facts, "ScaleWriteRejected", "KEDAScaleTargetDeactivationFailed");
    if (!line) return PASS;
    return fault({ subject: { case: "keda", target }, numbers: { says: line }, severity: "warning", began: since });
  },

  describe(subject, { says = "" }) {
    const { target } = subject;
    if (subject.case === "keda") {
      return {
        message: `${target} is idle, and KEDA's write of zero replicas fails; ${says}`,
        fix: "The log of keda-operator says why: look for a webhook or policy that refuses the write, or for a missing permission on the scale subresource. If the target must keep a pod, set minReplicaCount to 1.",
        evidence: [says],
      };
    }
    return {
      message: `the controller's write to ${target} is refused: ${subject.error}`,
      fix: subject.conflict
        ? "Find what keeps rewriting the target: the controller loses every race with it."
        : "Exempt the HPA controller (system:serviceaccount:kube-system:horizontal-pod-autoscaler) from the policy or webhook that refuses the scale subresource, or lift it.",
      evidence: [],
    };
  },
};

/** Until its cooldown is over, the reason of the Active condition is ScalerCooldown. */
function isDueAtZero({ owners, target }: Facts): boolean {
  const { scaledObject, pausedBy } = owners;
  if (!restsAtZero(scaledObject) || !target?.asked || scaledObject?.active?.reason !== "ScalerNotActive") return false;
  // KEDA leaves the count alone in a pause, and while a trigger fails.
  const fails = troubleOf(scaledObject) === "trigger" || scaledObject.failingMetrics.length > 0;
  return !pausedBy && !directionPause(owners, "scaleDown") && !fails;
}
