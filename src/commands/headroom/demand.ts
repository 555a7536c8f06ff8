// An HPA's load: its present readings, their peak, or for a manifest the load that puts minReplicas on target.
import { headroomEffectOf } from "../../api/reasons.ts";
import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isPerPod, isResource, WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import type { PlainTarget } from "../../autoscaling/proposal.ts";
import { requestOf, requestOrZero } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { triggerOf } from "../../autoscaling/triggers.ts";
import { named } from "../../common/phrases.ts";
import { type Demand, perPodTarget, type SharedLoad } from "../../capacity/demand.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { type Load, ratioOf } from "../../diagnosis/facts/load.ts";
import type { MetricFacts } from "../../diagnosis/facts/metrics.ts";
import { measuredPodSpec } from "../../diagnosis/facts/next-pod.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import { metricName, THROTTLED_NOTE } from "../../diagnosis/wording.ts";
import { cpuUseOf, sidecarUsesOf } from "./cpu-use.ts";

/** For each of an HPA's metrics, the highest total over its pods in milli-units; or why there is none. */
export type Peaks = readonly (number | undefined)[] | { readonly lacking: string };

export interface LoadRequest {
  readonly factor: number;
  /** From --rate, which overrides the annotation. */
  readonly rates?: readonly string[];
}

/** What one metric adds to the demand. */
interface Part {
  readonly load?: SharedLoad;
  readonly unmoved?: number;
  readonly doubt?: string;
}

/** Stands in for a request that is not known. Only its ratio to the usage matters. */
const ANY_REQUEST = 1000;

export function demandOf(facts: Facts, verdict: Verdict, request: LoadRequest, peaks?: Peaks): Demand {
  const parts = facts.metrics.map(
    (metric) => cronFloor(facts, metric.metric) ?? partOf(facts, verdict, metric, request, peaks),
  );
  const unmoved = parts.flatMap((part) => part.unmoved ?? []);
  const noPeak = peaks && "lacking" in peaks ? `its peak is not known: ${peaks.lacking}` : undefined;
  const doubt =
    faultOf(verdict) ??
    (facts.target?.deleting ? `${named(facts.target)} is being deleted` : undefined) ??
    resizeDoubt(facts) ??
    noPeak ??
    (parts.length === 0 ? "it has no metric to base a forecast on" : parts.find((part) => part.doubt)?.doubt);
  const measuresCpu = facts.hpa.metrics.some((metric) => isResource(metric, "cpu") && metric.container === undefined);
  return {
    loads: parts.flatMap(({ load }) => load ?? []),
    // An uncertain metric may still add the pods that the CPU usage needs.
    unmeasuredCpu: measuresCpu || doubt ? undefined : cpuUseOf(facts, WHOLE_POD_CPU),
    sidecars: sidecarUsesOf(facts),
    unmoved: unmoved.length > 0 ? Math.max(...unmoved) : undefined,
    doubt,
    asked: facts.deployed ? facts.context.asked : facts.hpa.min,
    tolerance: facts.context.tolerance,
  };
}

function partOf(facts: Facts, verdict: Verdict, metric: MetricFacts, request: LoadRequest, peaks?: Peaks): Part {
  const load = presentLoad(facts, metric);
  const peak = peaks && !("lacking" in peaks) ? peaks[metric.index] : undefined;
  const obstacle = whyNotShared(metric.metric, ratesOf(facts, request));
  if (obstacle) {
    const isMet = request.factor === 1 && !peaks && load && !isAbove(facts.context.tolerance, load.ratio);
    return isMet ? { unmoved: load.needed } : { doubt: obstacle };
  }
  const unread = { doubt: `${metricName(metric.metric)} has no reading` };
  const { trend } = verdict.status.metrics[metric.index] ?? {};
  const isFlat = isPerPod(metric.metric) && trend === "Flat" && !metric.throttled;
  if (isResource(metric.metric, "memory") || isFlat) return load ? { unmoved: load.needed } : unread;
  if (!load && peak === undefined) return unread;
  if (peak !== undefined && metric.metric.target.type === "Utilization" && !requestMilli(facts, metric.metric)) {
    return { doubt: `the request for ${metricName(metric.metric)} is not known` };
  }
  return { load: sharedLoad(facts, metric, load, peak), doubt: metric.throttled ? THROTTLED_NOTE : undefined };
}

/** What a cron trigger asks for in its hours, whatever the traffic is. */
function cronFloor({ owners, hpa }: Facts, metric: Metric): Part | undefined {
  const trigger = triggerOf(owners.scaledObject, metric);
  return trigger?.type === "cron"
    ? { unmoved: Math.min(hpa.max, Number(trigger.metadata.desiredReplicas) || 0) }
    : undefined;
}

/** Whether the HPA has a metric that follows traffic, so that its history is worth reading. */
export function hasSharedLoad(facts: Facts, request: Pick<LoadRequest, "rates">): boolean {
  const rates = ratesOf(facts, request);
  return facts.hpa.metrics.some((metric) => !whyNotShared(metric, rates) && !isResource(metric, "memory"));
}

function ratesOf({ declared }: Facts, { rates }: Pick<LoadRequest, "rates">): readonly string[] {
  return rates ?? declared.rates ?? [];
}

function whyNotShared(metric: Metric, rates: readonly string[]): string | undefined {
  const name = metricName(metric);
  if (metric.type === "Unrecognized") return `${name} is of a type that this version does not know`;
  if (metric.target.type === "Value")
    return `${name} has a Value target, which does not say how many pods a load needs`;
  if (isPerPod(metric) || rates.includes(metric.name)) return undefined;
  return `${name} may be a backlog, which does not say how many pods a load needs; if it is a rate of arriving work, pass --rate ${metric.name}`;
}

/** The controller divides by the request in a pod's spec, whether or not its node has granted that. */
function resizeDoubt({ hpa, pods, context }: Facts): string | undefined {
  const requested = (spec: PodSpec, metric: Metric): bigint | undefined => {
    const request = requestOf(spec, metric, context.features);
    return request.state === "found" ? request.milli : undefined;
  };
  const skewed = hpa.metrics.find(
    (metric) =>
      metric.target.type === "Utilization" &&
      pods.ready.some(({ spec, resize }) => resize && requested(spec, metric) !== requested(resize.inForce, metric)),
  );
  return skewed && `${metricName(skewed)} is divided by a request whose resize is still pending on a pod's node`;
}

function faultOf({ status: { state, reason, findings } }: Verdict): string | undefined {
  const fault = findings.find(
    (finding) => finding.severity !== "info" && headroomEffectOf(finding.reason) === "stops-scaling",
  );
  if (fault) return `it has a fault, ${fault.reason}: see hpa-health check`;
  const isOff = state === "Inactive" && reason !== "Pinned";
  return isOff || reason === "InvalidManifest" ? `it is ${state} (${reason}): see hpa-health check` : undefined;
}

function presentLoad(
  { deployed, hpa, pods, report, context }: Facts,
  { metric, index, load, implausibleReading }: MetricFacts,
): Load | undefined {
  const loadAt = (ratio: number, count: number): Load | undefined =>
    count > 0
      ? {
          ratio,
          pods: count,
          demand: ratio * count,
          needed: isAbove(context.tolerance, ratio) ? Math.ceil(ratio * count) : count,
        }
      : undefined;
  if (!deployed) return loadAt(1, hpa.min);
  const reading = report.readings[index];
  if (pods.known || typeof reading !== "object" || implausibleReading) return load;
  // Without the pods, as in a dump of HPAs and Deployments, all replicas are assumed to share the load.
  const ratio = ratioOf(metric, reading);
  return ratio === undefined ? undefined : loadAt(ratio, hpa.status.currentReplicas);
}

function sharedLoad(facts: Facts, { metric, index }: MetricFacts, load: Load | undefined, peak = 0): SharedLoad {
  const { target } = metric;
  const request = target.type === "Utilization" ? requestMilli(facts, metric) : undefined;
  const plain: PlainTarget =
    target.type === "Utilization"
      ? { target: target.percent, request: request ?? ANY_REQUEST }
      : { target: Number(target.milli) };
  const present = Math.round((load?.demand ?? 0) * perPodTarget(plain));
  const cpu = isResource(metric, "cpu") ? { limit: cpuUseOf(facts, metric).limit } : undefined;
  // A limit cannot be compared with a request that is not known.
  if (request === undefined) return { ...plain, cpu: plain.request ? undefined : cpu, total: Math.max(present, peak) };

  // The status rounds a percentage down, which a factor would magnify. Its average usage is exact.
  const reading = facts.report.readings[index];
  const { averageValue = 0n, utilization } = typeof reading === "object" ? reading : {};
  const agrees = Math.floor((100 * Number(averageValue)) / request) === utilization;
  return { ...plain, cpu, total: Math.max(present, peak, agrees ? Number(averageValue) * (load?.pods ?? 0) : 0) };
}

function requestMilli(facts: Facts, metric: Metric): number | undefined {
  const spec = measuredPodSpec(facts);
  const request = spec ? requestOrZero(spec, metric, facts.context.features) : 0n;
  return request > 0n ? Number(request) : undefined;
}
