import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { asPodSpec, limitOf, requestOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import type { Facts } from "../facts/facts.ts";
import { targetText } from "../wording.ts";
import type { Rule } from "./rule.ts";

/** A throttled pod's average stays a little under its limit. */
const AT_LIMIT = 0.95;

export const thresholdUnreachable: Rule = {
  reason: "ThresholdUnreachable",
  check(facts) {
    const { context, metrics } = facts;
    for (const { metric, load } of metrics) {
      const ceiling = isResource(metric, "cpu") ? ratioAtLimit(facts, metric) : undefined;
      if (ceiling === undefined || isAbove(context.tolerance, ceiling)) continue;
      // A reading above the threshold proves that the limit is not what the spec makes it seem.
      if (load && isAbove(context.tolerance, load.ratio)) continue;
      const atLimit = load !== undefined && load.ratio >= AT_LIMIT * ceiling;
      return {
        message: `${atLimit ? "the pods run at a cpu limit that is" : "the pods' cpu limit is"} below the scale-up threshold, so cpu can never scale them up`,
        fix: `Lower the target of ${targetText(metric)}, or raise or remove the cpu limit.`,
        evidence: [
          `scale-up needs more than ${Math.round((1 + context.tolerance.up) * 100)}% of the target; the limit allows ${Math.round(ceiling * 100)}%`,
        ],
        severity: atLimit ? undefined : "info",
        edits: "metrics",
      };
    }
    return undefined;
  },
};

function specsOf({ pods, target, snapshot }: Facts): PodSpec[] {
  if (snapshot.source !== "manifest") return pods.ready.map(({ spec }) => spec);
  return target?.template ? [asPodSpec(target.template.spec)] : [];
}

/** The reading over the target if every pod ran at its limit; undefined where one has none. */
function ratioAtLimit(facts: Facts, metric: Metric): number | undefined {
  const specs = specsOf(facts);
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
