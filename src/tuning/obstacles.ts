// Why an HPA's load cannot be spread over another number of pods. It shows before any history is read.
import type { Hpa, Metric, PodSpec } from "../autoscaling/objects.ts";
import { isPerPod, isResource } from "../autoscaling/pod-groups.ts";
import { requestMilli } from "./study.ts";

/** `isRate` says whether the user has declared that an Object or External metric is arriving work. */
export function replayObstacle(
  hpa: Hpa,
  pod: PodSpec | undefined,
  isRate: (metric: Metric) => boolean,
): string | undefined {
  for (const metric of hpa.metrics) {
    const { name, type, target } = metric;
    if (type === "Unrecognized") return `the metric "${name}" is of a type that this version does not know`;
    if (target.type === "Value") {
      return `"${name}" has a Value target, and such a reading does not divide over pods; if it is a total, make the target an AverageValue`;
    }
    if (!isPerPod(metric) && !isRate(metric)) {
      return `"${name}" may be a queue's length, which does not divide over pods; if it is work that arrives whatever the replicas, pass --rate ${name}`;
    }
    if (target.type === "Utilization" && requestMilli(pod, metric) === undefined) {
      return `the pods' ${name} request is missing or could not be read; hpa-health check says which`;
    }
  }
  return undefined;
}

export function tuneObstacle({ metrics, min, max }: Hpa): string | undefined {
  if (metrics.some((metric) => isResource(metric, "memory"))) {
    return "it scales on memory, which does not divide over pods, so the past cannot tell what another count would use";
  }
  if (min === 0) return "it scales to zero, which the model does not cover";
  return min === max ? "minReplicas equals maxReplicas, so it is pinned on purpose" : undefined;
}
