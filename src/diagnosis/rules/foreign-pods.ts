import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isFinished, isPerPod, isReady } from "../../autoscaling/pod-groups.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { count, list, named } from "../../common/phrases.ts";
import { earliest } from "../../common/times.ts";
import { replicaSetNeed } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import { replicaSetNames, workloadOf } from "../facts/pods.ts";
import { failsOnContainer, lacksRequest } from "../facts/spec-faults.ts";
import type { Rule } from "./rule.ts";

export const foreignPods: Rule = {
  reason: "ForeignPods",
  // A ReplicaSet's name only suggests its owner. Nobody is accused before it has been read.
  needs: ({ pods, snapshot }) => replicaSetNames(pods.foreign).map((name) => replicaSetNeed(snapshot, name)),
  check(facts) {
    const { pods, metrics, context, target, snapshot, hpa, needed } = facts;
    const blinds = (pod: Pod, metric: Metric): boolean =>
      lacksRequest(pod.spec, metric, context) || failsOnContainer(pod, metric, context);
    const harmful = pods.foreign.filter((pod) =>
      metrics.some(({ metric }) => blinds(pod, metric) || isCounted(pod, metric)),
    );
    if (harmful.length === 0 || !target || typeof target.selector === "string") return undefined;

    const blind = metrics.filter(({ metric }) => harmful.some((pod) => blinds(pod, metric)));
    const holdsBack = facts.damped && context.asked < hpa.max && (needed ?? 0) > context.asked;
    const owners = harmful.map((pod) => workloadOf(snapshot, pod));
    const whose = list(owners.map((owner) => (owner ? named(owner) : "no owner")));
    const caught = `${count(harmful.length, harmful.every(isFinished) ? "finished pod" : "pod")} of ${whose}`;
    const effect =
      blind.length > 0
        ? blindingEffect(facts, harmful)
        : holdsBack
          ? "which dilutes the metric and holds back a scale-up"
          : "which skews the metric";
    const cleanUp = harmful.some(isFinished)
      ? " Delete the finished pods, and set ttlSecondsAfterFinished on Jobs."
      : "";
    const trap =
      blind.length > 0 ? " Adding a request to them would only hide the fault: they would then dilute the metric." : "";
    return {
      message: `the selector also matches ${caught}, ${effect}`,
      fix: `Separate the labels: change those of the other pods so that ${formatSelector(target.selector)} no longer matches them.${cleanUp}${trap}`,
      evidence: [`${harmful.length} of ${count(pods.selected.length, "selected pod")} not owned by ${named(target)}`],
      severity: blind.length > 0 || holdsBack ? undefined : "warning",
      blinds: indexesOf(blind),
      began: earliest(harmful.map((pod) => Math.max(pod.createdAt, hpa.createdAt))),
      meanwhile: blind.length > 0 || holdsBack ? "Pending" : undefined,
    };
  },
};

function isCounted(pod: Pod, metric: Metric): boolean {
  if (isPerPod(metric)) return pod.terminatingSince === undefined && pod.phase !== "Failed";
  return metric.target.type === "Value" && isReady(pod);
}

function blindingEffect({ metrics, context }: Facts, pods: readonly Pod[]): string {
  const unrequested = metrics.filter(({ metric }) => pods.some((pod) => lacksRequest(pod.spec, metric, context)));
  const lack =
    unrequested.length > 0
      ? `a ${list(unrequested.map(({ metric }) => metric.name))} request`
      : "the metric's container";
  return `whose lack of ${lack} blinds the HPA`;
}
