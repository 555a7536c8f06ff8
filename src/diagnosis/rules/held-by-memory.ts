import { isResource } from "../../autoscaling/pod-groups.ts";
import { list } from "../../common/phrases.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { metricName } from "../wording.ts";
import type { Rule } from "./rule.ts";

/** A metric at no more than this share of its target is idle. */
const IDLE_RATIO = 0.5;

export const heldByMemory: Rule = {
  reason: "HeldByMemory",
  check({ metrics, hpa, needed, context: { asked } }) {
    const memory = metrics.filter(({ metric }) => isResource(metric, "memory"));
    const others = metrics.filter((metric) => !memory.includes(metric));
    if (needed === undefined || memory.length === 0 || others.length === 0) return undefined;
    const without = Math.max(hpa.min, most(others));
    if (most(memory) < asked || without >= asked || others.some(({ load }) => (load?.ratio ?? 1) > IDLE_RATIO))
      return undefined;
    return {
      message: `memory holds ${asked} replicas; ${list(others.map(({ metric }) => metricName(metric)))} alone would need ${without}`,
      fix: "Remove the memory metric, or raise the memory request: most programs use the same memory a pod however many pods there are. A higher maxReplicas will not help.",
      evidence: ["the highest proposal wins, and every other metric is at half its target or less"],
      edits: "metrics",
    };
  },
};

function most(metrics: readonly MetricFacts[]): number {
  return Math.max(...metrics.map(({ load }) => load?.needed ?? 0));
}
