import type { ControllerSettings } from "./controller.ts";
import type { Metric, Pod, PodSample, Resize } from "./objects.ts";

/** How the controller treats a selected pod, for one metric. */
export type PodGroup = "ignored" | "unready" | "missing" | "counted";

export interface PodUsage {
  readonly milli: bigint;
  readonly timestamp: number;
  readonly windowMs: number;
}

/** For measuring pods, whatever the HPA's metrics are. */
export const WHOLE_POD_CPU: Metric = { type: "Resource", name: "cpu", target: { type: "AverageValue", milli: 1n } };

/** Per-pod metrics average over the selected pods; Object and External metrics are one value. */
export function isPerPod({ type }: Metric): boolean {
  return type === "Resource" || type === "ContainerResource" || type === "Pods";
}

/** The metrics that metrics.k8s.io serves. */
export function isResource(metric: Metric, name = metric.name): boolean {
  return (metric.type === "Resource" || metric.type === "ContainerResource") && metric.name === name;
}

export function isReady(pod: Pod): boolean {
  return pod.phase === "Running" && pod.ready === "True";
}

/** Its node can never grant the new size, so the pod keeps the one that is in force. */
export function isInfeasible(resize: Resize | undefined): boolean {
  return resize?.state === "Infeasible";
}

export function isFinished({ phase }: Pod): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

/** By pod name. A sample in which a measured container lacks the resource is ignored. */
export function usageByPod(samples: readonly PodSample[], metric: Metric): Map<string, PodUsage> {
  const usage = new Map<string, PodUsage>();
  for (const { pod, timestamp, windowMs, containers } of samples) {
    const milli = totalUsage(containers, metric);
    if (milli !== undefined) usage.set(pod, { milli, timestamp, windowMs });
  }
  return usage;
}

function totalUsage(containers: PodSample["containers"], metric: Metric): bigint | undefined {
  let total: bigint | undefined;
  for (const { name, usage } of containers) {
    if (metric.container !== undefined && name !== metric.container) continue;
    const amount = usage[metric.name];
    if (amount === undefined) return undefined;
    total = (total ?? 0n) + amount;
  }
  return total;
}

export function groupOf(
  pod: Pod,
  usage: PodUsage | undefined,
  metric: Metric,
  { now, settings }: { readonly now: number; readonly settings: ControllerSettings },
): PodGroup {
  if (pod.terminatingSince !== undefined || pod.phase === "Failed") return "ignored";
  if (pod.phase === "Pending") return "unready";
  if (!usage) return "missing";
  if (!isResource(metric, "cpu")) return "counted";

  if (pod.ready === undefined || pod.startedAt === undefined) return "unready";
  const readyChangedAt = pod.readyChangedAt ?? 0;
  const unready =
    pod.startedAt + settings.cpuInitializationPeriodMs > now
      ? pod.ready === "False" || usage.timestamp < readyChangedAt + usage.windowMs
      : // The controller's stand-in for "has never been Ready". An old pod that lost readiness still counts.
        pod.ready === "False" && readyChangedAt < pod.startedAt + settings.initialReadinessDelayMs;
  return unready ? "unready" : "counted";
}
