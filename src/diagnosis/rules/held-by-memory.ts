import { isResource } from "../../autoscaling/pod-groups.ts";
import { list } from "../../common/phrases.ts";
import { recentOomKills } from "../facts/crash-loops.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { metricName } from "../wording.ts";
import { fault, LOAD_UNKNOWN, PASS, type Rule } from "./rule.ts";

/** A metric at no more than this share of its target is idle. */
const IDLE_RATIO = 0.5;

export const heldByMemory: Rule<{ others: readonly string[]; oomKilled: boolean }, { asked: number; without: number }> =
  {
    check({ metrics, hpa, needed, pods, snapshot, context: { asked } }) {
      const memory = metrics.filter(({ metric }) => isResource(metric, "memory"));
      const others = metrics.filter((metric) => !memory.includes(metric));
      if (memory.length === 0 || others.length === 0) return PASS;
      if (needed === undefined) return LOAD_UNKNOWN;
      const without = Math.max(hpa.min, most(others));
      const idle = others.every(({ load }) => load && load.ratio <= IDLE_RATIO);
      if (most(memory) < asked || without >= asked || !idle) return PASS;
      return fault({
        subject: {
          others: others.map(({ metric }) => metricName(metric)),
          oomKilled: recentOomKills(snapshot, pods.live).length > 0,
        },
        numbers: { asked, without },
        edit: { field: "metrics" },
      });
    },
    describe: ({ others, oomKilled }, { asked, without }) => ({
      message: `memory holds ${asked} replicas; ${list(others)} alone would need ${without}`,
      fix: oomKilled
        ? "Raise the memory request and limit. Keep the metric until then: pods were OOMKilled recently, and fewer of them may fare worse."
        : "Remove the memory metric, or raise the memory request: in most programs each pod uses the same memory however many pods there are. A higher maxReplicas will not help.",
      evidence: ["the highest proposal wins, and every other metric is at half its target or less"],
    }),
  };

function most(metrics: readonly MetricFacts[]): number {
  return Math.max(...metrics.map(({ load }) => load?.needed ?? 0));
}
