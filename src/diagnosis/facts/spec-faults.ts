// What in a pod's spec makes a whole metric fail. One selected pod is enough.
import type { Metric, Pod, PodSpec } from "../../autoscaling/objects.ts";
import type { ScalingContext } from "../../autoscaling/proposal.ts";
import { measuredContainers, requestOf } from "../../autoscaling/requests.ts";

export function lacksRequest(spec: PodSpec, metric: Metric, { features }: ScalingContext): boolean {
  if (metric.target.type !== "Utilization") return false;
  const { state } = requestOf(spec, metric, features);
  return state === "containers-lack-it" || state === "pod-lacks-it";
}

export function lacksContainer(spec: PodSpec, metric: Metric): boolean {
  return metric.container !== undefined && measuredContainers(spec, metric).length === 0;
}

/** In 1.33 and 1.34 a pod without the container only counts as one without a sample. */
export function failsOnContainer(pod: Pod, metric: Metric, { features }: ScalingContext): boolean {
  if (!lacksContainer(pod.spec, metric)) return false;
  if (features.absentContainerFailsRequest) return metric.target.type === "Utilization";
  return features.absentContainerFailsSample && pod.phase === "Running";
}
