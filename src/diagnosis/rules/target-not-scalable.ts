import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import type { Detection, Rule } from "./rule.ts";
import { whatIsMissing } from "./target-not-found.ts";

export const targetNotScalable: Rule = {
  reason: "TargetNotScalable",
  check(facts) {
    const detection = fromTarget(facts) ?? fromController(facts);
    return detection && { ...detection, blinds: indexesOf(facts.metrics) };
  },
};

function fromTarget({ snapshot, target, hpa: { targetRef }, switchedOff }: Facts): Detection | undefined {
  if (snapshot.target.state === "not-scalable") {
    const builtIn = !targetRef.group.includes(".");
    return {
      message: `${named(targetRef)} cannot be scaled: its kind has no scale subresource`,
      fix: builtIn
        ? "Delete the HPA, or point it at a Deployment or StatefulSet."
        : "Add subresources.scale, with a labelSelectorPath, to the kind's CRD, or point the HPA at a kind that has it.",
      evidence: [],
      edits: "target",
    };
  }
  if (!target || typeof target.selector !== "string") return undefined;
  return {
    message: `the scale subresource of ${named(target)} publishes ${target.selector === "missing" ? "no" : "a malformed"} pod selector`,
    fix: "Set subresources.scale.labelSelectorPath in the kind's CRD, and have its operator write a label selector to that field.",
    evidence: ["the controller needs the selector even for External metrics"],
    severity: switchedOff ? "info" : undefined,
  };
}

/** The target looks fine from here, or cannot be read. The controller may simply not have looked again yet. */
function fromController(facts: Facts): Detection | undefined {
  const { report, hpa, target } = facts;
  const refused = report.outcome === "selector-refused" && report.scalingActive?.reason === "InvalidSelector";
  const condition = report.outcome === "target-unreadable" ? report.ableToScale : refused && report.scalingActive;
  if (!condition || whatIsMissing(facts)) return undefined;
  return {
    message: `the controller cannot use the scale subresource of ${named(hpa.targetRef)}: ${quote(condition.message)}`,
    fix: "Check that the kind has a scale subresource that publishes a selector, and that the HPA controller may read it.",
    evidence: [],
    waitsOutGrace: true,
    began: condition.changedAt,
    graceFrom: target?.changedAt,
    meanwhile: target ? "WarmingUp" : "Pending",
  };
}
