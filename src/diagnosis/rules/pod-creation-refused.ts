import { classifyRefusal, type RefusalCause } from "../../autoscaling/messages.ts";
import { list } from "../../common/phrases.ts";
import { latest } from "../../common/times.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { hasEnoughReady } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { replicaSetNames } from "../facts/pods.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

type Subject = RefusalCause & { readonly words: string };

export const podCreationRefused: Rule<Subject, { asked: number; existing: number }> = {
  // A Deployment shows the refusal itself. For other kinds it is in their Events or their ReplicaSets.
  requires({ target, pods, snapshot, refusal }) {
    if (!target || !pods.known || pods.existing >= target.asked) return [];
    const maxAgeMs = refusal ? SLOW_REFRESH_MS : quickRefreshMs(snapshot.settings);
    if (target.kind === "StatefulSet") {
      const notBefore = latest(pods.own.map((pod) => pod.createdAt));
      // While a pod is starting, a StatefulSet holds the next ones back by design.
      return pods.ready.length < pods.existing ? [] : [{ kind: "targetEvents", essential: true, maxAgeMs, notBefore }];
    }
    if (target.group === "apps") return [];
    return replicaSetNames(pods.live).map((name) => ({ kind: "replicaSet", name, essential: true, maxAgeMs }));
  },
  check(facts) {
    const { refusal, pods, context, metrics } = facts;
    if (!refusal) return PASS;
    const words = quote(refusal.message);
    return fault({
      subject: { ...classifyRefusal(words), words },
      numbers: { asked: context.asked, existing: pods.existing },
      severity: hasEnoughReady(facts) ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      // A pod that is on its way out still holds its share of a quota, as in any rollout under a tight one.
      waitsOutGrace: pods.own.some(({ terminatingSince }) => terminatingSince !== undefined),
      began: refusal.since,
      meanwhile: "Pending",
    });
  },
  describe(subject, { asked, existing }) {
    const { message, fix } = explain(subject);
    return {
      message,
      fix: `${fix} A higher maxReplicas will not help.`,
      evidence: [`${asked} replicas were asked for and ${existing} exist`, `the API server says: ${subject.words}`],
    };
  },
};

function explain(subject: Subject): { message: string; fix: string } {
  switch (subject.case) {
    case "quota-full":
      return {
        message: `quota "${subject.quota}" is out of ${list(subject.resources)}`,
        fix: `Raise ${list(subject.resources)} in ResourceQuota "${subject.quota}", or free some of it.`,
      };
    case "quota-demands":
      return {
        message: `quota "${subject.quota}" refuses pods that do not specify ${subject.demanded}`,
        fix: "Set those resources in the pod template, or give the namespace a LimitRange with defaults.",
      };
    case "other":
      return {
        message: `new pods are refused: ${subject.words}`,
        fix: "Change the pod template so that admission accepts it, or change the policy that refuses it.",
      };
  }
}
