// What one pod requests, and the load that it can handle.
import { featuresOf } from "../../autoscaling/controller.ts";
import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isResource, WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import { measuredContainers, requestOrZero } from "../../autoscaling/requests.ts";
import type { Replay } from "../../simulation/model.ts";
import type { Candidate } from "./candidate.ts";
import type { ContainerUse } from "./history.ts";

export const MILLI_PER_MIB = 1000 * 2 ** 20;

export function requestMilli(pod: PodSpec | undefined, metric: Metric): number | undefined {
  const request = pod ? requestOrZero(pod, metric, featuresOf()) : 0n;
  return request > 0n ? Number(request) : undefined;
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

export function measuresCpuOf(metric: Metric, container: string | undefined): boolean {
  return isResource(metric, "cpu") && (metric.container ?? container) === container;
}

/** Each measured container's part of a CPU metric. Where nothing recorded that, the main one is assumed to do all the work. */
export function cpuSharesOf(
  pod: PodSpec,
  metric: Metric,
  main?: string,
  uses: readonly ContainerUse[] = [],
): Map<string, number> {
  const measured = measuredContainers(pod, metric);
  const recorded = measured.map(({ name }) => uses.find((use) => use.name === name)?.cpuShare ?? 0);
  const assumed = measured.map(({ name }) => Number(name === main));
  const weights = [recorded, assumed].find((shares) => shares.some(Boolean)) ?? measured.map(() => 1);
  const whole = weights.reduce((sum, weight) => sum + weight, 0);
  return new Map(measured.map(({ name }, index) => [name, (weights[index] ?? 0) / whole]));
}

/** The millicores of a CPU metric at which the first container meets its own limit. */
export function throttledFrom(pod: PodSpec, shares: ReadonlyMap<string, number>): number {
  const ofContainers = pod.containers.map(
    ({ name, limits }) => Number(limits.cpu || Infinity) / (shares.get(name) ?? 0),
  );
  return Math.min(Number(pod.podLimits?.cpu || Infinity), ...ofContainers);
}

export function memoryLimitBytes(pod: PodSpec | undefined, container: string | undefined): number | undefined {
  const milli = pod?.containers.find(({ name }) => name === container)?.limits.memory ?? pod?.podLimits?.memory;
  return milli ? Number(milli) / 1000 : undefined;
}
