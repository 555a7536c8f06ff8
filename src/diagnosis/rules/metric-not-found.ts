import { isResource } from "../../autoscaling/pod-groups.ts";
import { distinct, list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { controllerSays, metricName, quote } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly case: "no-such-resource" | "no-series";
  readonly groups: readonly string[];
  readonly metrics: readonly string[];
  readonly errors: readonly string[];
}

export const metricNotFound: Rule<Subject> = {
  check(facts) {
    const unserved = facts.metrics.filter((metric) => isUnservedResource(facts, metric));
    const blind = [...unserved, ...facts.metrics.filter((metric) => hasNoSeries(facts, metric))];
    if (blind.length === 0) return PASS;
    const perPod = blind.every(({ metric }) => metric.type === "Pods");
    return fault({
      subject: {
        case: unserved.length === blind.length ? "no-such-resource" : "no-series",
        groups: blind.flatMap(({ group }) => group ?? []),
        metrics: blind.map(({ metric }) => metricName(metric)),
        errors: distinct(blind.flatMap(({ error }) => (error ? quote(error.text) : []))),
      },
      numbers: {},
      edit: { field: "metrics" },
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
      // New pods have no series until they have been scraped.
      graceFrom: perPod ? earliest(facts.pods.ready.map(readySince)) : undefined,
      meanwhile: perPod ? "WarmingUp" : "Pending",
    });
  },
  describe: (subject) => ({
    message: `${list(subject.groups)} has no metric ${list(subject.metrics)}`,
    fix:
      subject.case === "no-such-resource"
        ? 'Resource metrics are named "cpu" or "memory". Anything else needs an adapter and a Pods or External metric.'
        : "Correct the metric's name and selector, or the adapter's rule or query that should produce it; or remove it from the HPA. An absent series is an error to the controller, not a zero.",
    evidence: controllerSays(subject.errors),
  }),
};

function isUnservedResource({ deployed }: Facts, { metric, error }: MetricFacts): boolean {
  const unusual = isResource(metric) && metric.name !== "cpu" && metric.name !== "memory";
  return unusual && (!deployed || error?.kind === "no-usable-samples");
}

function hasNoSeries({ pods }: Facts, { metric, error, apiDown, api }: MetricFacts): boolean {
  if (apiDown || isResource(metric)) return false;
  if (metric.type === "Pods" && pods.known && pods.ready.length === 0) return false;
  // An adapter that is up may answer a bare 404 for a metric that it does not know.
  const bare404 = api?.state === "available" && error?.kind === "api-missing" && metric.type === "External";
  return error?.kind === "no-series" || bare404;
}
