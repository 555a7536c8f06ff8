// The CPU usage at which a workload's pods are throttled. One busy container at its own limit is enough.
import type { Metric } from "../../autoscaling/objects.ts";
import { usageByPod, WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import { limitOf, measuredContainers, sum } from "../../autoscaling/requests.ts";
import type { ContainerCpuUse, CpuUse } from "../../capacity/demand.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { measuredPodSpec } from "../../diagnosis/facts/next-pod.ts";
import { valueOf } from "../../diagnosis/snapshot.ts";

/**
 * The usage of the containers that a CPU metric measures. Without samples the total is zero, and the limit is the sum
 * of their limits.
 */
export function cpuUseOf(facts: Facts, metric: Metric): CpuUse {
  const spec = measuredPodSpec(facts);
  const containers = containerUses(facts, metric);
  const total = containers.reduce((all, one) => all + one.total, 0);
  const [busiest] = containers;
  const atBusiestLimit = busiest?.total ? (busiest.limit * total) / busiest.total : Infinity;
  return { total, limit: Math.min(Number((spec && limitOf(spec, metric)) || Infinity), atBusiestLimit) };
}

/** All but the busiest container. Whether their use grows with traffic is not known. */
export function sidecarUsesOf(facts: Facts): ContainerCpuUse[] {
  return containerUses(facts, WHOLE_POD_CPU).slice(1);
}

/** Each container's usage over all Ready pods, the busiest container first. */
function containerUses(facts: Facts, metric: Metric): ContainerCpuUse[] {
  const spec = measuredPodSpec(facts);
  const ready = new Set(facts.pods.ready.map(({ name }) => name));
  const samples = (valueOf(facts.snapshot.evidence.samples) ?? []).filter(({ pod }) => ready.has(pod));
  const uses = (spec ? measuredContainers(spec, metric) : []).map(({ name, limits }) => {
    const usages = [...usageByPod(samples, { ...metric, container: name }).values()];
    return { name, total: Number(sum(usages.map(({ milli }) => milli))), limit: Number(limits.cpu || Infinity) };
  });
  return uses.sort((a, b) => b.total - a.total);
}
