import type { PodSpec } from "../../autoscaling/objects.ts";
import { measuredContainers, requestOf } from "../../autoscaling/requests.ts";
import { list } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import type { SizedRequest } from "../../changes/edit.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { samplesForSizing, sizedText, sizeRequests } from "../facts/sizing.ts";
import { fault, PASS, type Rule } from "./rule.ts";

export const zeroRequest: Rule<{ resources: readonly string[] }, { requests?: readonly SizedRequest[] }> = {
  requires: (facts) => (facts.metrics.some((metric) => sumsToZero(facts, metric)) ? samplesForSizing(facts) : []),

  check(facts) {
    const blind = facts.metrics.filter((metric) => sumsToZero(facts, metric));
    if (blind.length === 0) return PASS;
    const spec = facts.pods.typical?.spec;
    const wanted = blind.flatMap(({ metric }) =>
      (spec && !spec.podRequests ? measuredContainers(spec, metric) : []).map(({ name, role }) => ({
        resource: metric.name,
        container: { name, role },
      })),
    );
    const declared = facts.target?.template?.spec.containers;
    const allDeclared = wanted.every(({ container }) => declared?.some(({ name }) => name === container.name) ?? true);
    const requests = allDeclared ? sizeRequests(facts, wanted) : undefined;
    return fault({
      subject: { resources: blind.map(({ metric }) => metric.name) },
      numbers: { requests },
      edit: { field: "resources", containers: [], requests },
      blinds: indexesOf(blind),
      began: earliest(blind.map(({ failingSince }) => failingSince)),
    });
  },
  describe: ({ resources }, { requests }) => ({
    message: `the ${list(resources)} request is 0, so there is no utilization to compute`,
    fix: `Set a real ${list(resources)} request in the pod template, near what a pod uses under normal load.${sizedText(requests)} Or use an AverageValue target, which needs no request.`,
    evidence: ['the controller reports this as "no metrics returned matched known pods", though the metrics are fine'],
  }),
};

function sumsToZero({ pods, podSpecs, context }: Facts, { metric, error }: MetricFacts): boolean {
  if (metric.target.type !== "Utilization") return false;
  const isZero = (spec: PodSpec): boolean => {
    const request = requestOf(spec, metric, context.features);
    return request.state === "found" && request.milli === 0n;
  };
  const counted = pods.ready.length > 0 ? pods.ready.map(({ spec }) => spec) : podSpecs;
  return counted.length > 0 ? counted.every(isZero) : !pods.known && error?.kind === "zero-request";
}
