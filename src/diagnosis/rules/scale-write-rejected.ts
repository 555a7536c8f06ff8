import { isWriteConflict } from "../../autoscaling/messages.ts";
import { named } from "../../common/phrases.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const scaleWriteRejected: Rule<{ target: string; error: string; conflict: boolean }> = {
  check({ report: { ableToScale }, hpa, now }) {
    if (ableToScale?.reason !== "FailedUpdateScale") return PASS;
    const conflict = isWriteConflict(ableToScale.message);
    return fault({
      subject: { target: named(hpa.targetRef), error: quote(ableToScale.message), conflict },
      numbers: {},
      // Every sync resets the condition's own time, so that time does not tell when the refusals began.
      began: conflict ? now : undefined,
      meanwhile: "Pending",
    });
  },
  describe: ({ target, error, conflict }) => ({
    message: `the controller's write to ${target} is refused: ${error}`,
    fix: conflict
      ? "Find what keeps rewriting the target: the controller loses every race with it."
      : "Exempt the HPA controller (system:serviceaccount:kube-system:horizontal-pod-autoscaler) from the policy or webhook that refuses the scale subresource, or lift it.",
    evidence: [],
  }),
};
