import { classifyUnschedulable, type SchedulingObstacle } from "../../autoscaling/messages.ts";
import { commonest, count } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { hasEnoughReady } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import { fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Numbers extends Readonly<Record<"stuck" | "existing" | "ready" | "asked", number>> {
  /** The scheduler's message, which counts nodes and so changes as they come and go. */
  readonly words: string;
}

const REMEDIES: Readonly<Record<SchedulingObstacle, string>> = {
  capacity: "Add nodes, or lower the pods' requests.",
  gates: "Find the controller that should lift the pods' scheduling gates.",
  volumes: "Get the pods' volumes bound where they can run.",
  placement: "Add nodes that fit, or relax the affinity, spread or toleration rule that the message names.",
};

export const podsUnschedulable: Rule<{ obstacle: SchedulingObstacle }, Numbers> = {
  check(facts) {
    const { pods, context, metrics } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const stuck = pods.live.filter(({ unscheduled }) => unscheduled);
    const [ready, asked] = [pods.ready.length, context.asked];
    // A rollout's surge pod that finds no node takes nothing from the replicas that serve.
    if (stuck.length === 0 || ready >= asked) return PASS;
    const why = commonest(stuck.map(({ unscheduled }) => unscheduled?.message || unscheduled?.reason || "")) ?? "";
    const { obstacle, words } = classifyUnschedulable(why);
    return fault({
      subject: { obstacle },
      numbers: { stuck: stuck.length, existing: pods.existing, ready, asked, words: quote(words) },
      severity: hasEnoughReady(facts) ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      graceFrom: earliest(stuck.map((pod) => pod.unscheduled?.changedAt ?? pod.createdAt)),
      meanwhile: "Pending",
    });
  },
  describe: ({ obstacle }, { stuck, existing, ready, asked, words }) => ({
    message: `${stuck} of ${count(existing, "pod")} cannot be scheduled: ${words}`,
    fix: `${REMEDIES[obstacle]} A higher maxReplicas will not help.`,
    evidence: [
      `${ready} of ${count(asked, "replica")} Ready`,
      "the controller counts Pending pods as idle, so the HPA looks content",
    ],
  }),
};
