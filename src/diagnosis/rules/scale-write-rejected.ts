import { named } from "../../common/phrases.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const scaleWriteRejected: Rule = {
  reason: "ScaleWriteRejected",
  check({ report: { ableToScale }, hpa, now }) {
    if (ableToScale?.reason !== "FailedUpdateScale") return undefined;
    const conflict = ableToScale.message.includes("the object has been modified");
    return {
      message: `the controller's write to ${named(hpa.targetRef)} is refused: ${quote(ableToScale.message)}`,
      fix: conflict
        ? "Find what keeps rewriting the target: the controller loses every race with it."
        : "Exempt the HPA controller (system:serviceaccount:kube-system:horizontal-pod-autoscaler) from the policy or webhook that refuses the scale subresource, or lift it.",
      evidence: [],
      // The condition's own time is reset by every sync, so it cannot date this.
      began: conflict ? now : undefined,
      meanwhile: "Pending",
    };
  },
};
