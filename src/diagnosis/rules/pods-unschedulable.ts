import { commonest, count } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { hasEnoughReady } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const podsUnschedulable: Rule = {
  reason: "PodsUnschedulable",
  check(facts) {
    const { pods, context, metrics } = facts;
    const stuck = pods.live.filter(({ unscheduled }) => unscheduled);
    // A rollout's surge pod that finds no node takes nothing from the replicas that serve.
    if (stuck.length === 0 || pods.ready.length >= context.asked) return undefined;
    const why = commonest(stuck.map(({ unscheduled }) => unscheduled?.message || unscheduled?.reason || "")) ?? "";
    return {
      message: `${stuck.length} of ${count(pods.live.length, "pod")} cannot be scheduled: ${quote(why.replace(/\.? (no new claims|preemption:).*/s, ""))}`,
      fix: `${remedy(why)} A higher maxReplicas will not help.`,
      evidence: [
        `${pods.ready.length} of ${count(context.asked, "replica")} Ready`,
        "the controller counts Pending pods as idle, so the HPA looks content",
      ],
      severity: hasEnoughReady(facts) ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, pods.ready),
      graceFrom: earliest(stuck.map((pod) => pod.unscheduled?.changedAt ?? pod.createdAt)),
      meanwhile: "Pending",
    };
  },
};

function remedy(why: string): string {
  if (/Insufficient|Too many pods/.test(why)) return "Add nodes, or lower the pods' requests.";
  if (/scheduling gates|SchedulingGated/.test(why))
    return "Find the controller that should lift the pods' scheduling gates.";
  if (/PersistentVolumeClaim|volume/.test(why)) return "Get the pods' volumes bound where they can run.";
  return "Add nodes that fit, or relax the affinity, spread or toleration rule that the message names.";
}
