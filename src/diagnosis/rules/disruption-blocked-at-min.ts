import type { DisruptionBudget } from "../../autoscaling/companions.ts";
import { named } from "../../common/phrases.ts";
import { quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const disruptionBlockedAtMin: Rule<{ budget: string; demand: string; min: number; always: boolean }> = {
  check({ snapshot: { companions = [] }, hpa }) {
    const min = Math.max(1, hpa.min);
    for (const budget of companions) {
      if (budget.kind !== "PodDisruptionBudget" || evictable(budget, min) > 0) continue;
      const { minAvailable, maxUnavailable } = budget;
      const demand = minAvailable === undefined ? `maxUnavailable: ${maxUnavailable}` : `minAvailable: ${minAvailable}`;
      const always = evictable(budget, hpa.max) <= 0;
      return fault({ subject: { budget: named(budget), demand: quote(demand), min, always }, numbers: {} });
    }
    return PASS;
  },

  describe: ({ budget, demand, min, always }) => ({
    message: `at minReplicas of ${min}, ${budget} (${demand}) lets no pod be evicted, so a node drain waits`,
    fix: `Give the budget maxUnavailable: 1 instead${always ? "" : ", or raise minReplicas"}.`,
    evidence: [],
  }),
};

/** Infinity where the budget does not say, or depends on other workloads' pods. */
function evictable({ minAvailable, maxUnavailable, shared }: DisruptionBudget, replicas: number): number {
  const written = minAvailable ?? maxUnavailable ?? "";
  if (!/^\d+%?$/.test(written)) return Infinity;
  // The disruption controller rounds either percentage up.
  const pods = written.endsWith("%") ? Math.ceil((parseInt(written) * replicas) / 100) : Number(written);
  if (minAvailable === undefined) return pods;
  return shared && written !== "100%" ? Infinity : replicas - pods;
}
