// What one pod requests, and the load that it can bear.
import { featuresOf } from "../../autoscaling/controller.ts";
import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import { WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import { measuredContainers, requestOf } from "../../autoscaling/requests.ts";
import type { Replay } from "../../simulation/model.ts";
import { type Candidate, targetOf } from "./candidate.ts";
import type { ContainerUse } from "./history.ts";

export const MILLI_PER_MIB = 1000 * 2 ** 20;

export function requestMilli(pod: PodSpec | undefined, metric: Metric): number | undefined {
  const request = pod && requestOf(pod, metric, featuresOf());
  return request?.state === "found" && request.milli > 0n ? Number(request.milli) : undefined;
}

export function podSizeOf(pod: PodSpec | undefined): NonNullable<Replay["podSize"]> {
  const [cpu, memory] = [WHOLE_POD_CPU, { ...WHOLE_POD_CPU, name: "memory" }].map((one) => requestMilli(pod, one));
  return { cores: cpu && cpu / 1000, gib: memory && memory / MILLI_PER_MIB / 1024 };
}

export function resized(pod: PodSpec, container: string | undefined, requests: Candidate["requests"] = {}): PodSpec {
  const milli = Object.fromEntries(Object.entries(requests).map(([name, amount]) => [name, BigInt(amount)]));
  const containers = pod.containers.map((one) =>
    one.name === container ? { ...one, requests: { ...one.requests, ...milli } } : one,
  );
  return { ...pod, containers };
}

/** In the unit of the metric's target. */
export function defaultCeiling(metric: Metric): number {
  return Math.max(1.25 * targetOf(metric), metric.target.type === "Utilization" ? 100 : 0);
}

/**
 * The millicores of the measured containers at which the first of them meets its own limit. Where nothing recorded
 * how they share the work, the main container is taken to do all of it.
 */
export function throttledFrom(pod: PodSpec, metric: Metric, main?: string, uses: readonly ContainerUse[] = []): number {
  const measured = measuredContainers(pod, metric);
  const recorded = measured.map(({ name }) => uses.find((use) => use.name === name)?.cpuShare ?? 0);
  const assumed = measured.map(({ name }) => Number(name === main));
  const weights = [recorded, assumed].find((shares) => shares.some(Boolean)) ?? measured.map(() => 1);
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  const ofContainers = measured.map(
    ({ limits }, index) => (Number(limits.cpu || Infinity) * whole) / (weights[index] ?? 0),
  );
  return Math.min(Number(pod.podLimits?.cpu || Infinity), ...ofContainers);
}
