import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { limitOf, requestOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import type { Facts } from "../facts/facts.ts";
import { targetText } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

/** A throttled pod's average stays a little under its limit. */
const AT_LIMIT = 0.95;

/** The numbers are multiples of the target. */
export const thresholdUnreachable: Rule<{ target: string; atLimit: boolean }, { threshold: number; ceiling: number }> =
  {
    check(facts) {
      const { context, metrics } = facts;
      for (const { metric, load } of metrics) {
        const ceiling = isResource(metric, "cpu") ? ratioAtLimit(facts, metric) : undefined;
        if (ceiling === undefined || isAbove(context.tolerance, ceiling)) continue;
        // A reading above the threshold proves that the limit is not what the spec makes it seem.
        if (load && isAbove(context.tolerance, load.ratio)) continue;
        const atLimit = load !== undefined && load.ratio >= AT_LIMIT * ceiling;
        return fault({
          subject: { target: targetText(metric), atLimit },
          numbers: { threshold: 1 + context.tolerance.up, ceiling },
          edit: { field: "metrics" },
          severity: atLimit ? undefined : "info",
        });
      }
      return PASS;
    },
    describe: ({ target, atLimit }, { threshold, ceiling }) => ({
      message: `${atLimit ? "the pods run at a cpu limit that is" : "the pods' cpu limit is"} below the scale-up threshold, so cpu can never scale them up`,
      fix: `Lower the target of ${target}, or raise or remove the cpu limit.`,
      evidence: [
        `scale-up needs more than ${Math.round(threshold * 100)}% of the target; the limit allows ${Math.round(ceiling * 100)}%`,
      ],
    }),
  };

/** The reading over the target if every pod ran at its limit; undefined where one has none. */
function ratioAtLimit(facts: Facts, metric: Metric): number | undefined {
  const specs = facts.podSpecs;
  let limits = 0n;
  let requests = 0n;
  for (const spec of specs) {
    const limit = limitOf(spec, metric);
    if (!limit) return undefined;
    const request = requestOf(spec, metric, facts.context.features);
    limits += limit;
    requests += request.state === "found" ? request.milli : 0n;
  }
  const { target } = metric;
  if (target.type !== "Utilization")
    return specs.length > 0 ? Number(limits) / specs.length / Number(target.milli) : undefined;
  return requests > 0n ? Number((limits * 100n) / requests) / target.percent : undefined;
}
