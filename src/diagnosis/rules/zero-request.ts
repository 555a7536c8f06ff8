import type { PodSpec } from "../../autoscaling/objects.ts";
import { asPodSpec, requestOf } from "../../autoscaling/requests.ts";
import { list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import type { Rule } from "./rule.ts";

export const zeroRequest: Rule = {
  reason: "ZeroRequest",
  check(facts) {
    const blind = facts.metrics.filter((metric) => sumsToZero(facts, metric));
    if (blind.length === 0) return undefined;
    const resources = list(blind.map(({ metric }) => metric.name));
    return {
      message: `the ${resources} request is 0, so there is no utilization to compute`,
      fix: `Set a real ${resources} request in the pod template, near what a pod uses under normal load. Or use an AverageValue target, which needs no request.`,
      evidence: [
        'the controller reports this as "no metrics returned matched known pods", though the metrics are fine',
      ],
      blinds: indexesOf(blind),
      edits: "metrics",
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    };
  },
};

function sumsToZero({ pods, target, snapshot, context }: Facts, { metric, error }: MetricFacts): boolean {
  if (metric.target.type !== "Utilization") return false;
  const isZero = (spec: PodSpec): boolean => {
    const request = requestOf(spec, metric, context.features);
    return request.state === "found" && request.milli === 0n;
  };
  if (snapshot.source === "manifest") return target?.template !== undefined && isZero(asPodSpec(target.template.spec));
  if (!pods.known) return error?.kind === "zero-request";
  const counted = pods.ready.length > 0 ? pods.ready : pods.live;
  return counted.length > 0 && counted.every(({ spec }) => isZero(spec));
}
