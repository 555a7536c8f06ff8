import type { ControllerFeatures } from "./controller.ts";
import type { Container, Metric, PodSpec } from "./objects.ts";

export type PodRequest =
  | { readonly state: "found"; readonly milli: bigint }
  | { readonly state: "containers-lack-it"; readonly containers: readonly Container[] }
  /** The pod has pod-level requests, and this resource is requested nowhere in it. */
  | { readonly state: "pod-lacks-it" }
  | { readonly state: "no-such-container" };

/** The containers that run for the pod's whole life and that this metric measures. */
export function measuredContainers(spec: PodSpec, metric: Metric): readonly Container[] {
  return spec.containers.filter(
    ({ name, role }) => role !== "init" && (metric.container === undefined || name === metric.container),
  );
}

/** The share of its CPU limit from which a pod counts as throttled: its average stays a little under the limit. */
export const AT_LIMIT = 0.95;

/** The denominator that one pod gives a Utilization target. */
export function requestOf(spec: PodSpec, metric: Metric, features: ControllerFeatures): PodRequest {
  if (metric.container === undefined && features.podLevelRequests && hasPodLevelRequests(spec)) {
    const own = spec.podRequests?.[metric.name] ?? schedulerTotal(spec.containers, metric.name);
    const milli = features.countsOverhead ? add(own, spec.overhead?.[metric.name]) : own;
    return milli === undefined ? { state: "pod-lacks-it" } : { state: "found", milli };
  }
  const measured = measuredContainers(spec, metric);
  if (measured.length === 0) return { state: "no-such-container" };
  const containers = measured.filter(({ requests }) => requests[metric.name] === undefined);
  if (containers.length > 0) return { state: "containers-lack-it", containers };
  return { state: "found", milli: sum(measured.map(({ requests }) => requests[metric.name] ?? 0n)) };
}

/** The most that the measured part of the pod may use; undefined where it is unlimited. */
export function limitOf(spec: PodSpec, metric: Metric): bigint | undefined {
  const limits = measuredContainers(spec, metric).map((container) => container.limits[metric.name]);
  const ofContainers = limits.length > 0 && limits.every((limit) => limit !== undefined) ? sum(limits) : undefined;
  const ofPod = spec.podLimits?.[metric.name];
  return ofPod !== undefined && (ofContainers === undefined || ofPod < ofContainers) ? ofPod : ofContainers;
}

/** The requests that the API server gives a pod from its limits. It leaves the template as it is. */
export function asPodSpec(template: PodSpec): PodSpec {
  const containers = template.containers.map((c) => ({ ...c, requests: { ...c.limits, ...c.requests } }));
  const { podLimits = {} } = template;
  if (Object.keys(podLimits).length === 0) return { ...template, containers };
  // A pod with limits of its own requests what its containers do, and its limit only where they request nothing.
  const totals = ["cpu", "memory"].flatMap((name) => {
    const total = schedulerTotal(containers, name);
    return total === undefined ? [] : [[name, total] as const];
  });
  return {
    ...template,
    containers,
    podRequests: { ...podLimits, ...Object.fromEntries(totals), ...template.podRequests },
  };
}

function hasPodLevelRequests({ podRequests = {} }: PodSpec): boolean {
  return Object.keys(podRequests).some((name) => name === "cpu" || name === "memory" || name.startsWith("hugepages-"));
}

/**
 * A pod's total as the scheduler counts it: the larger of all long-running containers together, and each init container
 * plus the sidecars started before it.
 */
export function schedulerTotal(
  containers: readonly Container[],
  resource: string,
  side: "requests" | "limits" = "requests",
): bigint | undefined {
  let running: bigint | undefined;
  let initPeak: bigint | undefined;
  for (const { role, [side]: amounts } of containers) {
    if (role === "init") initPeak = larger(initPeak, add(running, amounts[resource]));
    else running = add(running, amounts[resource]);
  }
  return larger(running, initPeak);
}

function add(a: bigint | undefined, b: bigint | undefined): bigint | undefined {
  return a === undefined ? b : a + (b ?? 0n);
}

function larger(a: bigint | undefined, b: bigint | undefined): bigint | undefined {
  return a === undefined || (b !== undefined && b > a) ? b : a;
}

export function sum(values: readonly bigint[]): bigint {
  return values.reduce((total, value) => total + value, 0n);
}

/** In milli-units, and zero where the controller finds none. */
export function requestOrZero(spec: PodSpec, metric: Metric, features: ControllerFeatures): bigint {
  const request = requestOf(spec, metric, features);
  return request.state === "found" ? request.milli : 0n;
}
