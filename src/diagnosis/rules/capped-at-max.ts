import { isResource } from "../../autoscaling/pod-groups.ts";
import { requestOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { formatMilli } from "../../common/quantity.ts";
import type { Facts } from "../facts/facts.ts";
import { leadingMetric, type MetricFacts } from "../facts/metrics.ts";
import { creationRefusal } from "../facts/refusal.ts";
import { metricName, targetText } from "../wording.ts";
import type { Rule } from "./rule.ts";

/** A request is tiny when pods use five times as much, or twice as much of a CPU request up to 50m. */
const TINY = { anyPercent: 500, smallPercent: 200, smallMilli: 50n };

export const cappedAtMax: Rule = {
  reason: "CappedAtMax",
  check(facts) {
    const { needed, hpa, context, report } = facts;
    const leading = leadingMetric(facts.metrics);
    if (needed === undefined || needed <= hpa.max || context.asked < hpa.max || !leading?.load) return undefined;
    // The condition alone outlives the load, and our count of the pods in the reading may be off. Both must agree.
    if (report.scalingLimited?.reason !== "TooManyReplicas" || !isAbove(context.tolerance, leading.load.ratio))
      return undefined;
    return {
      message: `needs about ${needed} replicas, maxReplicas is ${hpa.max}`,
      fix: fixFor(facts, leading, needed),
      evidence: [`${metricName(leading.metric)} is above its target of ${targetText(leading.metric)}`],
      edits: "max",
    };
  },
};

function fixFor(facts: Facts, leading: MetricFacts, needed: number): string {
  if (creationRefusal(facts) || facts.pods.live.some(({ unscheduled }) => unscheduled)) {
    return "A higher maxReplicas will not help while the pods already asked for are refused or cannot be scheduled: mend that first.";
  }
  const tiny = tinyRequest(facts, leading);
  if (tiny) {
    return `Size the ${leading.metric.name} request first: ${tiny} is far below what the pods use, so they read as overloaded at any replica count and a higher maxReplicas will not help.`;
  }
  if (isResource(leading.metric, "memory")) {
    return "Raise the memory request or remove the memory metric. A higher maxReplicas will not help unless memory a pod falls as pods are added.";
  }
  return `Raise maxReplicas to ${needed} or more, after checking that quota, nodes and the workload's dependencies have room.`;
}

function tinyRequest({ pods, context }: Facts, { metric, load }: MetricFacts): string | undefined {
  const request = pods.typical && requestOf(pods.typical.spec, metric, context.features);
  if (metric.target.type !== "Utilization" || request?.state !== "found" || !load) return undefined;
  const small = metric.name === "cpu" && request.milli <= TINY.smallMilli;
  const tiny = load.ratio * metric.target.percent >= (small ? TINY.smallPercent : TINY.anyPercent);
  return tiny ? formatMilli(request.milli, metric.name) : undefined;
}
