import { isResource } from "../../autoscaling/pod-groups.ts";
import { distinct, list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { metricName, quote } from "../wording.ts";
import type { Rule } from "./rule.ts";

export const metricNotFound: Rule = {
  reason: "MetricNotFound",
  check(facts) {
    const unserved = facts.metrics.filter((metric) => isUnservedResource(facts, metric));
    const blind = [...unserved, ...facts.metrics.filter((metric) => hasNoSeries(facts, metric))];
    if (blind.length === 0) return undefined;
    const perPod = blind.every(({ metric }) => metric.type === "Pods");
    return {
      message: `${list(blind.flatMap(({ group }) => group ?? []))} has no metric ${list(blind.map(({ metric }) => metricName(metric)))}`,
      fix:
        unserved.length === blind.length
          ? 'Resource metrics are named "cpu" or "memory". Anything else needs an adapter and a Pods or External metric.'
          : "Correct the metric's name and selector, or the adapter's rule or query that should produce it; or remove it from the HPA. An absent series is an error to the controller, not a zero.",
      evidence: distinct(blind.flatMap(({ error }) => (error ? [`the controller says: ${quote(error.text)}`] : []))),
      blinds: indexesOf(blind),
      edits: "metrics",
      began: earliest(blind.map(({ failingSince }) => failingSince)),
      graceFrom: perPod ? earliest(facts.pods.ready.map(readySince)) : undefined,
      // New pods have no series until they have been scraped.
      meanwhile: perPod ? "WarmingUp" : "Pending",
    };
  },
};

function isUnservedResource({ snapshot }: Facts, { metric, error }: MetricFacts): boolean {
  const unusual = isResource(metric) && metric.name !== "cpu" && metric.name !== "memory";
  return unusual && (snapshot.source === "manifest" || error?.kind === "no-usable-samples");
}

function hasNoSeries({ pods }: Facts, { metric, error, apiDown, api }: MetricFacts): boolean {
  if (apiDown || isResource(metric)) return false;
  if (metric.type === "Pods" && pods.known && pods.ready.length === 0) return false;
  // An adapter that is up may answer a bare 404 for a metric that it does not know.
  const bare404 = api?.state === "available" && error?.kind === "api-missing" && metric.type === "External";
  return error?.kind === "no-series" || bare404;
}
