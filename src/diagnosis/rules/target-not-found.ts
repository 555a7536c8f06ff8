import { missingInScaleError } from "../../autoscaling/messages.ts";
import type { Hpa } from "../../autoscaling/objects.ts";
import { named } from "../../common/phrases.ts";
import { apiVersionOf } from "../../changes/change.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { nearTarget } from "../facts/near-target.ts";
import { controllerSays, quote } from "../wording.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

type Reference = Hpa["targetRef"];

interface Subject {
  readonly missing: "kind" | "object";
  readonly reference: Reference;
  /** A workload that the reference may have meant. */
  readonly near?: Reference;
  readonly errors: readonly string[];
}

export const targetNotFound: Rule<Subject> = {
  check(facts) {
    const { hpa, report, snapshot, metrics, now } = facts;
    const missing = whatIsMissing(facts);
    if (!missing) return snapshot.target.state === "unreadable" ? cannotTell("the target could not be read") : PASS;
    const failure = report.outcome === "target-unreadable" ? report.ableToScale : undefined;
    const reference = hpa.targetRef;
    const near = nearTarget(facts);
    return fault({
      subject: { missing, reference, near, errors: failure ? [quote(failure.message)] : [] },
      numbers: {},
      edit: { field: "scaleTargetRef", to: near },
      blinds: indexesOf(metrics),
      began: report.outcome === "never-synced" ? hpa.createdAt : (failure?.changedAt ?? now),
      meanwhile: "Pending",
    });
  },
  describe({ missing, reference, near, errors }) {
    const problem =
      missing === "kind"
        ? `there is no kind "${reference.kind}" in API group "${reference.group}"`
        : `there is no ${named(reference)}`;
    const meant = near && (named(near) === named(reference) ? `API group "${near.group}"` : named(near));
    return {
      message: meant ? `${problem}; did you mean ${meant}?` : problem,
      fix: near
        ? `Set spec.scaleTargetRef to apiVersion ${apiVersionOf(near.kind) ?? `${near.group}/v1`}, kind ${near.kind}, name ${near.name}.`
        : `Correct spec.scaleTargetRef, ${missing === "kind" ? "install the kind's CRD" : "create the target"}, or delete the HPA if its workload is gone.`,
      evidence: controllerSays(errors),
    };
  },
};

function whatIsMissing({ snapshot: { target }, report, hpa }: Facts): Subject["missing"] | undefined {
  if (target.state === "unknown-kind") return "kind";
  if (target.state === "absent") return "object";
  if (target.state !== "unreadable" || report.outcome !== "target-unreadable") return undefined;
  const missing = missingInScaleError(report.ableToScale?.message ?? "");
  // Only for the built-in kinds does "not found" prove that the object is absent.
  return missing === "object" && hpa.targetRef.group !== "apps" ? undefined : missing;
}
