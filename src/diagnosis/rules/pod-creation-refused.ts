import { list } from "../../common/phrases.ts";
import { hasEnoughReady } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { creationRefusal, refusalNeeds } from "../facts/refusal.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const podCreationRefused: Rule = {
  reason: "PodCreationRefused",
  needs: refusalNeeds,
  check(facts) {
    const refusal = creationRefusal(facts);
    if (!refusal) return undefined;
    const { pods, context, metrics } = facts;
    const { message, fix } = explain(quote(refusal.message));
    return {
      message,
      fix: `${fix} A higher maxReplicas will not help.`,
      evidence: [
        `${context.asked} replicas were asked for and ${pods.known ? pods.live.length : context.statusReplicas} exist`,
        `the API server says: ${quote(refusal.message)}`,
      ],
      severity: hasEnoughReady(facts) ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      // A pod that is on its way out still holds its share of a quota, as in any rollout under a tight one.
      waitsOutGrace: pods.own.some(({ terminatingSince }) => terminatingSince !== undefined),
      began: refusal.since,
      meanwhile: "Pending",
    };
  },
};

function explain(words: string): { message: string; fix: string } {
  const [, fullQuota, requested = ""] = /exceeded quota: ([^,]+), requested: (\S+),/.exec(words) ?? [];
  if (fullQuota) {
    const resources = list(requested.split(",").map((entry) => entry.replace(/=.*/, "")));
    return {
      message: `quota "${fullQuota}" is out of ${resources}`,
      fix: `Raise ${resources} in ResourceQuota "${fullQuota}", or free some of it.`,
    };
  }
  const [, strictQuota, demanded] = /failed quota: ([^:]+): must specify (.*)/.exec(words) ?? [];
  if (strictQuota) {
    return {
      message: `quota "${strictQuota}" refuses pods that do not specify ${demanded}`,
      fix: "Set those resources in the pod template, or give the namespace a LimitRange with defaults.",
    };
  }
  return {
    message: `new pods are refused: ${words}`,
    fix: "Change the pod template so that admission accepts it, or change the policy that refuses it.",
  };
}
