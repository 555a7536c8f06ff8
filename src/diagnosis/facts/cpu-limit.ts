// Whether the pods cope with their load, as far as their CPU limit shows it, whatever the HPA scales on.
import type { Metric, Pod, PodSample, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { AT_LIMIT, requestOf, sum } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { valueOf } from "../snapshot.ts";
import { carriesTraffic, possibleMainContainers } from "./containers.ts";
import type { Facts } from "./facts.ts";
import type { MetricFacts } from "./metrics.ts";
import { allowanceOf } from "./pod-loads.ts";
import { specInForce } from "./pods.ts";

export interface CpuLimit {
  /** Absent for the limit of the whole pod. */
  readonly container?: string;
  readonly milli: bigint;
  readonly ofProxy?: boolean;
}

export interface LimitUse extends CpuLimit {
  /** The share of the limit that more than half of the Ready pods use. */
  readonly share: number;
}

/** The CPU limits that can slow the workload down. Among sidecars, only a proxy's limit is known to. */
export function cpuLimitsOf(spec: PodSpec, workloadName: string): CpuLimit[] {
  const working = possibleMainContainers(spec, workloadName);
  const proxies = spec.containers.filter((container) => carriesTraffic(container) && !working.includes(container));
  const limits = [
    ...working.map(({ name, limits: { cpu } }) => ({ container: name, milli: cpu })),
    ...proxies.map(({ name, limits: { cpu } }) => ({ container: name, milli: cpu, ofProxy: true })),
    { milli: spec.podLimits?.cpu },
  ];
  return limits.flatMap(({ milli, ...rest }) => (milli ? { ...rest, milli } : []));
}

/** The HPA's cpu metrics that include the usage under this limit. */
export function metricsOver({ metrics }: Facts, { container }: CpuLimit): MetricFacts[] {
  return metrics.filter(({ metric }) => isResource(metric, "cpu") && [undefined, container].includes(metric.container));
}

/**
 * The limits at which the pods may be throttled without the HPA noticing. A limit is ruled out if a cpu metric would
 * ask for more pods at that limit, or reads too low for the pods to be at it.
 */
export function unwatchedLimits(facts: Facts): CpuLimit[] {
  const { pods, hpa, context } = facts;
  const spec = pods.typical && specInForce(pods.typical);
  if (!spec || hpa.min === hpa.max) return [];
  const ratioAt = ({ milli }: CpuLimit, metric: Metric): number =>
    (AT_LIMIT * Number(milli)) / allowanceOf(metric.target, requestOf(spec, metric, context.features));
  return cpuLimitsOf(spec, hpa.targetRef.name).filter((limit) =>
    metricsOver(facts, limit).every(({ metric, load }) => {
      const atLimit = ratioAt(limit, metric);
      // A percentage is rounded down, so with a huge request it reads zero whatever the pods use.
      const cutOff = metric.target.type === "Utilization" ? 1 / metric.target.percent : 0;
      return !isAbove(context.tolerance, atLimit) && load !== undefined && 2 * (load.ratio + cutOff) > atLimit;
    }),
  );
}

/** The usage of the limit that the pods are closest to. Undefined without a limit, or without samples. */
export function highestLimitUse({ pods, hpa, snapshot }: Facts): LimitUse | undefined {
  const samples = valueOf(snapshot.evidence.samples);
  const limits = samples && pods.typical ? cpuLimitsOf(specInForce(pods.typical), hpa.targetRef.name) : [];
  if (limits.length === 0) return undefined;
  const byPod = new Map(samples?.map((sample) => [sample.pod, sample]));
  // What a pod uses just after its start says nothing of the load.
  const settled = new Set(pods.settled);
  const uses = limits.map((limit) => {
    const shares = pods.ready.map((pod) => (settled.has(pod) ? shareOf(pod, byPod.get(pod.name), limit) : 0));
    return { ...limit, share: shares.sort((a, b) => b - a)[Math.floor(shares.length / 2)] ?? 0 };
  });
  return uses.sort((a, b) => b.share - a.share)[0];
}

/** The share of the pod's own limit, which in a rollout may differ from that of the other pods. */
function shareOf(pod: Pod, sample: PodSample | undefined, { container }: CpuLimit): number {
  const spec = specInForce(pod);
  const limits = container === undefined ? spec.podLimits : spec.containers.find((c) => c.name === container)?.limits;
  const measured = sample?.containers.filter(({ name }) => container === undefined || name === container) ?? [];
  return limits?.cpu ? Number(sum(measured.map(({ usage }) => usage.cpu ?? 0n))) / Number(limits.cpu) : 0;
}
