// Pods that run at their CPU limit cannot show how much more they would use.
import { type ControllerFeatures, featuresOf } from "../../autoscaling/controller.ts";
import type { Metric, Pod, PodSample, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { AT_LIMIT, limitOf, measuredContainers, requestOf, sum } from "../../autoscaling/requests.ts";
import type { Snapshot } from "../snapshot.ts";

export function isAtLimit(usage: number, limit: number | undefined): boolean {
  return limit !== undefined && limit > 0 && usage >= AT_LIMIT * limit;
}

/** The reading over the target if every pod ran at its CPU limit; undefined where one has none. */
export function ratioAtLimit(
  specs: readonly PodSpec[],
  metric: Metric,
  features: ControllerFeatures,
): number | undefined {
  if (!isResource(metric, "cpu") || specs.length === 0) return undefined;
  let limits = 0n;
  let requests = 0n;
  for (const spec of specs) {
    const limit = limitOf(spec, metric);
    if (!limit) return undefined;
    const request = requestOf(spec, metric, features);
    limits += limit;
    requests += request.state === "found" ? request.milli : 0n;
  }
  const { target } = metric;
  if (target.type !== "Utilization") return Number(limits) / specs.length / Number(target.milli);
  return requests > 0n ? Number((limits * 100n) / requests) / target.percent : undefined;
}

/** `ratio` is the reading over its target. */
export function isThrottled(snapshot: Snapshot, ready: readonly Pod[], metric: Metric, ratio = 0): boolean {
  if (!isResource(metric, "cpu") || ratio <= 1) return false;
  const ceiling = ratioAtLimit(
    ready.map(({ spec }) => spec),
    metric,
    featuresOf(snapshot.serverMinor),
  );
  const { samples } = snapshot.evidence;
  const hasSidecars = ready.some(({ spec }) => measuredContainers(spec, metric).length > 1);
  // An idle sidecar keeps a pod's total under its limit, and then only the samples show a throttled container.
  return (
    isAtLimit(ratio, ceiling) ||
    (hasSidecars && samples?.state === "found" && mostAreThrottled(ready, metric, samples.value))
  );
}

function mostAreThrottled(pods: readonly Pod[], metric: Metric, samples: readonly PodSample[]): boolean {
  const byPod = new Map(samples.map(({ pod, containers }) => [pod, containers]));
  const sampled = pods.filter(({ name }) => byPod.has(name));
  const throttled = sampled.filter(({ name, spec }) => {
    const containers = measuredContainers(spec, metric).map(({ name: container, limits }) => ({
      usage: byPod.get(name)?.find((sample) => sample.name === container)?.usage.cpu ?? 0n,
      limit: limits.cpu,
    }));
    const total = sum(containers.map(({ usage }) => usage));
    return containers.some(({ usage, limit }) => 2n * usage > total && isAtLimit(Number(usage), Number(limit ?? 0n)));
  });
  return 2 * throttled.length > sampled.length;
}
