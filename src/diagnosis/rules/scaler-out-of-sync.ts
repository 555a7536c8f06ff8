import { type Drift, driftOf } from "../../autoscaling/drift.ts";
import { troubleOf } from "../../autoscaling/keda.ts";
import { distinct, named } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import { latest } from "../../common/times.ts";
import { indexesOf } from "../facts/metrics.ts";
import { metricName, targetText, triggerText } from "../wording.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly scaledObject: string;
  readonly differences: readonly string[];
  readonly lacksMetric: boolean;
}

export const scalerOutOfSync: Rule<Subject> = {
  check({ hpa, owners, target, deployed, metrics }) {
    const { scaledObject } = owners;
    if (!scaledObject) return owners.scaledObjectUnread ? cannotTell("the ScaledObject could not be read") : PASS;
    // For a manifest we generated the HPA ourselves, and after a refusal KEDA is expected to leave the HPA as it was.
    const drift = deployed && troubleOf(scaledObject) !== "refused" ? driftOf(hpa, scaledObject) : [];
    if (drift.length === 0) return PASS;
    if (owners.kedaSilent) return cannotTell("keda-operator does not answer, so it cannot apply any edit");
    const extra = metrics.filter(({ metric }) => drift.some((one) => one.in === "extra" && one.metric === metric));
    return fault({
      subject: {
        scaledObject: named(scaledObject),
        differences: distinct(drift.map(differenceText)),
        lacksMetric: drift.some((one) => one.in === "missing"),
      },
      numbers: {},
      severity: target?.asked === 0 ? undefined : "warning",
      blinds: indexesOf(extra.filter(({ state }) => state === "failed")),
      unwanted: indexesOf(extra),
      began: latest([scaledObject.specChangedAt, scaledObject.createdAt, hpa.createdAt]),
      meanwhile: "Pending",
    });
  },

  describe({ scaledObject, differences, lacksMetric }) {
    const unreachable = lacksMetric ? " A scaler that KEDA could not reach when it made the HPA gives no metric." : "";
    return {
      message: `the HPA is not what ${scaledObject} declares: ${differences.join("; ")}`,
      fix: `Check that keda-operator runs, and read in its log why it does not update the HPA.${unreachable} Once that is fixed, delete the HPA, and KEDA creates it again. If another tool writes the HPA, stop it.`,
      evidence: [],
    };
  },
};

function differenceText(drift: Drift): string {
  switch (drift.in) {
    case "minReplicaCount":
    case "maxReplicaCount":
      return `${drift.in} is ${drift.declared}, and the HPA has ${drift.inForce}`;
    case "scaleTargetRef":
      return `it scales ${named(drift.inForce)} in place of ${named(drift.declared)}`;
    case "missing":
      return `it has no metric for trigger ${triggerText(drift.trigger)}`;
    case "extra":
      return `it scales on ${metricName(drift.metric)}, which no trigger asks for`;
    case "target":
      return `trigger ${triggerText(drift.trigger)} has a target of ${formatMilli(drift.trigger.targetMilli ?? 0n, drift.metric.name)}, and the HPA has ${targetText(drift.metric)}`;
  }
}
