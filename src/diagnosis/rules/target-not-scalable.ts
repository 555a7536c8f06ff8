import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import { type Fault, fault, PASS, type Rule } from "./rule.ts";

type Subject = { readonly target: string } & (
  | { readonly case: "no-scale"; readonly builtIn: boolean }
  | { readonly case: "no-selector"; readonly malformed: boolean }
  | { readonly case: "reported"; readonly error: string }
);

type Cause = Omit<Fault<Subject>, "numbers">;

export const targetNotScalable: Rule<Subject> = {
  check(facts) {
    const cause = fromTarget(facts) ?? fromController(facts);
    return cause ? fault({ ...cause, numbers: {}, blinds: indexesOf(facts.metrics) }) : PASS;
  },
  describe(subject) {
    switch (subject.case) {
      case "no-scale":
        return {
          message: `${subject.target} cannot be scaled: its kind has no scale subresource`,
          fix: subject.builtIn
            ? "Delete the HPA, or point it at a Deployment or StatefulSet."
            : "Add subresources.scale, with a labelSelectorPath, to the kind's CRD, or point the HPA at a kind that has it.",
          evidence: [],
        };
      case "no-selector":
        return {
          message: `the scale subresource of ${subject.target} publishes ${subject.malformed ? "a malformed" : "no"} pod selector`,
          fix: "Set subresources.scale.labelSelectorPath in the kind's CRD, and have its operator write a label selector to that field.",
          evidence: ["the controller needs the selector even for External metrics"],
        };
      case "reported":
        return {
          message: `the controller cannot use the scale subresource of ${subject.target}: ${subject.error}`,
          fix: "Check that the kind has a scale subresource that publishes a selector, and that the HPA controller may read it.",
          evidence: [],
        };
    }
  },
};

function fromTarget({ snapshot, target, hpa: { targetRef }, switchedOff }: Facts): Cause | undefined {
  if (snapshot.target.state === "not-scalable") {
    const builtIn = !targetRef.group.includes(".");
    return { subject: { case: "no-scale", target: named(targetRef), builtIn }, edit: { field: "scaleTargetRef" } };
  }
  if (target?.selector !== "missing" && target?.selector !== "malformed") return undefined;
  return {
    subject: { case: "no-selector", target: named(target), malformed: target.selector === "malformed" },
    severity: switchedOff ? "info" : undefined,
  };
}

/** The target looks fine from here, or cannot be read. The controller may simply not have synced again yet. */
function fromController({ report, hpa, target }: Facts): Cause | undefined {
  const refused = report.outcome === "selector-refused" && report.scalingActive?.reason === "InvalidSelector";
  const condition = report.outcome === "target-unreadable" ? report.ableToScale : refused && report.scalingActive;
  if (!condition) return undefined;
  return {
    subject: { case: "reported", target: named(hpa.targetRef), error: quote(condition.message) },
    waitsOutGrace: true,
    began: condition.changedAt,
    graceFrom: target?.changedAt,
    meanwhile: target ? "WarmingUp" : "Pending",
  };
}
