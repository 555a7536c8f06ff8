import { troubleOf } from "../../autoscaling/keda.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../facts/facts.ts";
import { kedaEventsRequirement, kedaSays, kedaWarning } from "../facts/keda.ts";
import { directionPause } from "../facts/owners.ts";
import { cannotTell, fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  /** Why the target should be above zero. */
  readonly case: "active" | "minimum";
  readonly scaledObject: string;
  readonly target: string;
}

export const stuckAtZero: Rule<Subject, { says: readonly string[] }> = {
  requires: (facts) => (reasonToWake(facts) ? [kedaEventsRequirement(facts, "StuckAtZero")] : []),

  check(facts) {
    const { owners, hpa } = facts;
    const { scaledObject } = owners;
    if (!scaledObject) return owners.scaledObjectUnread ? cannotTell("the ScaledObject could not be read") : PASS;
    const reason = reasonToWake(facts);
    if (!reason) return PASS;
    if (owners.kedaSilent) return cannotTell("keda-operator does not answer, so the ScaledObject's status may be old");

    const { since, line } = kedaWarning(facts, "StuckAtZero", "KEDAScaleTargetActivationFailed");
    const condition = troubleOf(scaledObject) && kedaSays(facts, "StuckAtZero", scaledObject.ready?.message ?? "");
    return fault({
      subject: { case: reason, scaledObject: named(scaledObject), target: named(hpa.targetRef) },
      numbers: { says: [condition, line].filter((said) => said !== undefined) },
      began: since,
      meanwhile: "Pending",
      // Until KEDA reports that its write fails, any scale-up from zero may look like this for a moment.
      warmUp: !condition && !line,
    });
  },

  describe({ case: reason, scaledObject, target }, { says }) {
    const why = reason === "active" ? "has work waiting" : "has a minReplicaCount above zero";
    return {
      message: [`${scaledObject} ${why}, yet ${target} stays at zero replicas`, ...says.slice(0, 1)].join("; "),
      fix: `Scale ${target} to 1 by hand meanwhile. The log of keda-operator says why its write fails: look for a webhook or policy that refuses it, or for a missing permission on the scale subresource. If the write succeeds, find who sets the count back to zero.`,
      evidence: says,
    };
  },
};

function reasonToWake({ owners, target, deployed }: Facts): Subject["case"] | undefined {
  const { scaledObject, pausedBy } = owners;
  if (!deployed || !scaledObject || target?.asked !== 0) return undefined;
  const trouble = troubleOf(scaledObject);
  if (pausedBy || directionPause(owners, "scaleUp") || trouble === "refused") return undefined;
  if (scaledObject.active?.status === "True") return "active";
  // While a trigger fails and none is active, KEDA leaves the count alone.
  const keepsMinimum = scaledObject.minReplicas > 0 && scaledObject.idleReplicas === undefined;
  return keepsMinimum && trouble !== "trigger" ? "minimum" : undefined;
}
