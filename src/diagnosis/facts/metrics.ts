import { classifyMetricError, isErrorOf, type MetricErrorKind } from "../../autoscaling/messages.ts";
import {
  type ApiAvailability,
  availabilityOf,
  groupServing,
  type MetricsApiGroup,
} from "../../autoscaling/metrics-api.ts";
import type { Hpa, Metric, MetricReading, Pod } from "../../autoscaling/objects.ts";
import { groupOf, isPerPod, isResource, usageByPod } from "../../autoscaling/pod-groups.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { measuredContainers } from "../../autoscaling/requests.ts";
import { earliest } from "../../common/times.ts";
import { type Snapshot, valueOf } from "../snapshot.ts";
import { wasEdited } from "./edits.ts";
import { type Load, type LoadInputs, loadOf, ratioOf } from "./load.ts";
import type { OwnerFacts } from "./owners.ts";
import { isImplausibleReading, likelyTarget } from "./plausibility.ts";
import { type PodFacts, readySince } from "./pods.ts";
import { isThrottled } from "./throttling.ts";

export interface MetricFacts {
  readonly index: number;
  readonly metric: Metric;
  readonly group?: MetricsApiGroup;
  /** Absent where APIServices are unreadable. */
  readonly api?: ApiAvailability;
  /** From the APIService, or failing that from the controller's message. */
  readonly apiDown?: "absent" | "unavailable";
  /** As of the last sync. `asleep`: it has no pods to measure at zero replicas, and another metric wakes the target. */
  readonly state: "working" | "failed" | "asleep" | "unreported";
  /** The controller's error for a failed metric, if it could be found. */
  readonly error?: { readonly kind: MetricErrorKind; readonly text: string };
  readonly failingSince?: number;
  readonly load?: Load;
  /** A reading that cannot be right. No load is computed from it. */
  readonly implausibleReading?: MetricReading;
  /** The pods run at their CPU limit, so `load` is only a lower bound. */
  readonly throttled?: boolean;
  /** Own Ready pods that are known to have no sample. */
  readonly unsampled: readonly Pod[];
  /** A Ready pod's sample was too early to count. The controller will soon have a later one, and so must we. */
  readonly sampledTooEarly?: boolean;
}

export function metricFacts(
  snapshot: Snapshot,
  report: ControllerReport,
  pods: PodFacts,
  loadInputs: LoadInputs | undefined,
  owners: OwnerFacts,
): MetricFacts[] {
  const { hpa, apiServices } = snapshot;
  return hpa.metrics.map((metric, index) => {
    const group = groupServing(metric);
    const api = group && apiServices.state === "found" ? availabilityOf(group, apiServices.value) : undefined;
    const reading = report.readings[index];
    if (reading === undefined || reading === "failed") {
      const asleep = reading && isAsleep(hpa, metric);
      const failure = reading && !asleep ? failureOf(snapshot, report, pods, metric, index) : undefined;
      const apiDown = outageOf(api, failure?.error?.kind) ?? (failure && outageBehindKeda(metric, owners));
      const state = asleep ? "asleep" : (reading ?? "unreported");
      return { index, metric, group, api, apiDown, state, ...failure, unsampled: [] };
    }
    const sampled = sampledUsage(snapshot, metric);
    const throttled = isThrottled(snapshot, pods.ready, metric, ratioOf(metric, reading));
    const implausible = isMistake(snapshot, pods, metric, reading);
    const inputs = implausible || isMeaningless(metric, owners) ? undefined : loadInputs;
    const previousDemand = previousDemandOf(snapshot, index);
    return {
      index,
      metric,
      group,
      api,
      // GKE serves some metrics without an APIService.
      apiDown: api?.state === "unavailable" ? api.state : undefined,
      state: "working",
      implausibleReading: implausible ? reading : undefined,
      load: inputs && loadOf(metric, reading, { ...inputs, sampled, throttled, previousDemand }),
      throttled,
      ...gapsInSamples(snapshot, pods, metric, sampled),
    };
  });
}

function isAsleep({ status, metrics }: Hpa, metric: Metric): boolean {
  const syncedAtZero = status.currentReplicas === 0 && status.readings.length > 0;
  return syncedAtZero && isPerPod(metric) && !metrics.every(isPerPod);
}

function sampledUsage({ evidence: { samples } }: Snapshot, metric: Metric): LoadInputs["sampled"] {
  if (!isResource(metric) || samples?.state !== "found") return undefined;
  return { usage: usageByPod(samples.value, metric), readAt: samples.readAt };
}

function previousDemandOf(snapshot: Snapshot, index: number): number | undefined {
  return wasEdited(snapshot, "metrics") ? undefined : snapshot.previous?.memory?.demands?.[index];
}

/** In a fallback KEDA serves synthetic readings, and a ratio to a mistyped target means nothing. */
function isMeaningless(metric: Metric, { inFallback }: OwnerFacts): boolean {
  return (inFallback && metric.type === "External") || hasMistypedTarget(metric);
}

function hasMistypedTarget(metric: Metric): boolean {
  return isResource(metric, "memory") && likelyTarget(metric, []) !== undefined;
}

function gapsInSamples(
  { now, settings }: Snapshot,
  { ready }: PodFacts,
  metric: Metric,
  sampled: LoadInputs["sampled"],
): Pick<MetricFacts, "unsampled" | "sampledTooEarly"> {
  if (!sampled) return { unsampled: [] };
  const timing = { now, settings: settings.controller };
  return {
    unsampled: ready.filter((pod) => lacksSample(pod, metric, sampled)),
    sampledTooEarly: ready.some((pod) => groupOf(pod, sampled.usage.get(pod.name), metric, timing) === "unready"),
  };
}

function isMistake({ hpa, target }: Snapshot, pods: PodFacts, metric: Metric, reading: MetricReading): boolean {
  // While no pod exists, the controller divides a total by zero and reports the overflow as its reading.
  const hadPods = pods.known
    ? pods.own.some(({ createdAt }) => createdAt < (hpa.changedAt ?? Infinity))
    : target.state === "found" && target.value.statusReplicas > 0;
  const dividedByZero =
    !isPerPod(metric) && metric.target.type === "AverageValue" && !(hadPods && hpa.status.currentReplicas > 0);
  return (
    !dividedByZero && !hasMistypedTarget(metric) && isImplausibleReading(metric, reading, hpa.status.currentReplicas)
  );
}

function lacksSample(pod: Pod, metric: Metric, { usage, readAt }: NonNullable<LoadInputs["sampled"]>): boolean {
  return readySince(pod) < readAt && !usage.has(pod.name) && measuredContainers(pod.spec, metric).length > 0;
}

function outageOf(api: ApiAvailability | undefined, error?: MetricErrorKind): MetricFacts["apiDown"] {
  if (error === "no-recommendation") return undefined;
  if (api) return api.state === "available" ? undefined : api.state;
  return error === "api-missing" ? "absent" : error === "api-unavailable" ? "unavailable" : undefined;
}

/** KEDA's adapter stays Available while keda-operator is down. */
function outageBehindKeda({ type }: Metric, { kedaSilent }: OwnerFacts): MetricFacts["apiDown"] {
  return kedaSilent && type === "External" ? "unavailable" : undefined;
}

/** The condition describes the first failing metric only, and none while another metric keeps the HPA going. */
function failureOf(
  { evidence, hpa }: Snapshot,
  { scalingActive, readings }: ControllerReport,
  { own }: PodFacts,
  metric: Metric,
  index: number,
): Pick<MetricFacts, "error" | "failingSince"> {
  const condition = scalingActive?.status === "False" ? scalingActive : undefined;
  const event = (valueOf(evidence.hpaEvents) ?? [])
    .filter((candidate) => isErrorOf(metric, candidate))
    .sort((a, b) => b.lastAt - a.lastAt)[0];
  const described = condition && readings.indexOf("failed") === index && isErrorOf(metric, condition);
  const text = described ? condition.message : event?.message;
  const since = earliest([condition?.changedAt, event?.firstAt]);
  // The Event dates from when the target was scaled to zero, but the failure was harmless until it had pods again.
  const wokeAt = hpa.min === 0 && isPerPod(metric) ? earliest(own.map(({ createdAt }) => createdAt)) : undefined;
  return {
    error: text === undefined ? undefined : { kind: classifyMetricError(text), text },
    failingSince: since && Math.max(since, wokeAt ?? since),
  };
}

export function apiBackAt({ api }: MetricFacts): number | undefined {
  return api?.state === "available" ? api.apiService.available?.changedAt : undefined;
}

/** A backend that has just come up has yet to gather its samples and series. */
export function isApiJustBack(
  { now, snapshot }: { now: number; snapshot: Pick<Snapshot, "settings"> },
  metric: MetricFacts,
): boolean {
  return now < (apiBackAt(metric) ?? -Infinity) + snapshot.settings.gracePeriodMs;
}

export function indexesOf(metrics: readonly MetricFacts[]): number[] {
  return metrics.map(({ index }) => index);
}

/** The indexes of the metrics that fail because no pod serves. One serving pod is enough for them to work. */
export function blindedByNoPods(metrics: readonly MetricFacts[], serving: readonly Pod[]): number[] {
  return serving.length === 0 ? indexesOf(metrics.filter(failsWithoutSamples)) : [];
}

function failsWithoutSamples({ error, metric }: MetricFacts): boolean {
  if (error?.kind === "no-series") return metric.type === "Pods";
  return error?.kind === "no-samples" || error?.kind === "no-usable-samples" || error?.kind === "no-pods";
}

/** The metric that asks for the most replicas. */
export function leadingMetric(metrics: readonly MetricFacts[]): MetricFacts | undefined {
  return metrics.filter(({ load }) => load).sort((a, b) => (b.load?.demand ?? 0) - (a.load?.demand ?? 0))[0];
}
