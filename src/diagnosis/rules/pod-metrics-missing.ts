import type { Pod } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { count, distinct } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type Facts, hidesUnsampled } from "../facts/facts.ts";
import { indexesOf, type MetricFacts } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { lacksContainer } from "../facts/spec-faults.ts";
import type { Detection, Rule } from "./rule.ts";

export const podMetricsMissing: Rule = {
  reason: "PodMetricsMissing",
  check(facts) {
    const { metrics, pods } = facts;
    const blind = metrics.filter((metric) => hasNoSampleAtAll(facts, metric));
    if (blind.length > 0) {
      const failingSince = earliest(blind.map((metric) => metric.failingSince));
      const detection = describe(facts, pods.ready);
      return { ...detection, blinds: indexesOf(blind), began: latest([failingSince, detection.graceFrom]) };
    }
    const unsampled = [...new Set(metrics.flatMap((metric) => metric.unsampled))];
    if (unsampled.length > 0) return { ...describe(facts, unsampled), severity: "warning" };
    if (!hidesUnsampled(facts)) return undefined;
    return {
      message:
        "some Ready pods seem to have no sample: the metric is above target, yet the controller asks for no more",
      fix: "Check that the metrics API has a value for every Ready pod; the controller counts the others as idle.",
      evidence: ["inferred from the HPA's status, since the samples could not be read"],
      severity: "warning",
      graceFrom: latest(pods.ready.map(readySince)),
      meanwhile: "WarmingUp",
    };
  },
};

function hasNoSampleAtAll({ pods }: Facts, { metric, error, apiDown }: MetricFacts): boolean {
  const served = isResource(metric, "cpu") || isResource(metric, "memory");
  const unsampled = error?.kind === "no-samples" || (error?.kind === "no-usable-samples" && served);
  return unsampled && !apiDown && pods.ready.some(({ spec }) => !lacksContainer(spec, metric));
}

function describe({ pods }: Facts, unsampled: readonly Pod[]): Detection {
  const [node, otherNode] = distinct(unsampled.map((pod) => pod.node ?? ""));
  const shared = node && otherNode === undefined ? node : undefined;
  return {
    message: `no metrics for ${unsampled.length} of ${count(pods.ready.length, "Ready pod")}${shared ? `, on node "${shared}"` : ""}`,
    fix: `Check that metrics-server can reach and trust the kubelet${shared ? ` of node "${shared}"` : "s of these pods"}; its log names each node that it fails to scrape.`,
    evidence: [
      "the metrics API answers, and leaves these pods out",
      "a pod without a sample resists scaling in either direction",
    ],
    graceFrom: earliest(unsampled.map(readySince)),
    meanwhile: "WarmingUp",
  };
}
