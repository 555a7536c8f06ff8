// One HPA with its past, as plain data, and the setup of the closed loop that follows from it.
import type { ControllerSettings } from "../../autoscaling/controller.ts";
import type { Hpa, Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { limitOf } from "../../autoscaling/requests.ts";
import type { Limits } from "../../autoscaling/sync.ts";
import { type Charged, freedOf, freeQuotaFor } from "../../capacity/quota.ts";
import type { Replay, ReplayedMetric, Response, Stretch } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { scoreOf } from "../../simulation/score.ts";
import { SlidingMin } from "../../simulation/sliding-min.ts";
import { type Candidate, candidateOf, RESOURCES, targetOf } from "./candidate.ts";
import { type CeilingInput, ceilingOf } from "./ceiling.ts";
import type { FieldNames } from "./field-names.ts";
import { measuresCpuOf, podSizeOf, requestMilli, resized } from "./pod-size.ts";
import { cpuPerMessage, type Worker } from "./worker.ts";

export interface TuningInput extends CeilingInput {
  /** Without the metrics of cron triggers, which are in `scheduled`. */
  readonly hpa: Hpa;
  /** The replicas at the start, where there is no recording. */
  readonly initial: number;
  readonly settings: ControllerSettings;
  readonly serverMinor?: number;
  readonly startupMs: number;
  readonly sampleWindowMs: number;
  /** For each metric, the one that was declared, in the unit of its target. */
  readonly ceilings: readonly (number | undefined)[];
  readonly charged?: Charged;
  readonly worker?: Worker;
  readonly scheduled?: Int32Array;
  readonly startsInTurn?: boolean;
  /** By default, those of an HPA. */
  readonly fieldNames?: FieldNames;
}

export function todayOf({ hpa, worker }: Pick<TuningInput, "hpa" | "worker">): Candidate {
  return { ...candidateOf(hpa), min: worker?.keda?.min ?? hpa.min, cooldownMs: worker?.keda?.cooldownMs };
}

export function todaysRequests({ pod, main }: Pick<TuningInput, "pod" | "main">): NonNullable<Candidate["requests"]> {
  const requests = pod?.containers.find(({ name }) => name === main)?.requests ?? {};
  return Object.fromEntries(RESOURCES.flatMap((name) => (requests[name] ? [[name, Number(requests[name])]] : [])));
}

export function timeOf({ history, settings }: TuningInput, sync: number): number {
  return history.start + sync * settings.syncPeriodMs;
}

/** The replay of today's settings. */
export function replayOf(input: TuningInput): Replay {
  const { hpa, main, history, profile, settings, serverMinor, startupMs, sampleWindowMs, scheduled, worker } = input;
  // A metric that the history lacks altogether is taken never to drive.
  const totals = history.loads.map((load) => (load.every(Number.isNaN) ? new Float64Array(load.length) : load));
  const metrics = hpa.metrics.map((metric, index) => {
    const total = totals[index] ?? new Float64Array();
    return replayedMetric(input, metric, index, measuresCpuOf(metric, main) ? withoutBurn(input, total) : total);
  });
  const burn = profile?.burn?.ms ? profile.burn : undefined;
  const stretches = stretchesOf(input, metrics);
  const queue = worker && { ...worker.queue, maxWaitMs: worker.maxWaitMs ?? Infinity };
  const bare = {
    settings,
    serverMinor,
    startupMs,
    sampleWindowMs,
    burn,
    limits: hpa,
    metrics,
    stretches,
    scheduled,
    queue,
  };
  const base = withEachPodsUse(input, withCandidate(input, bare, todayOf(input)));
  if (!queue || worker.maxWaitMs !== undefined) return base;
  const { waitP95Seconds = 0 } = scoreOf(base, replay(base));
  return { ...base, queue: { ...queue, maxWaitMs: 1000 * waitP95Seconds } };
}

/** `base` has every metric of the input, with any load. */
export function withCandidate(input: TuningInput, base: Replay, candidate: Candidate): Replay {
  const { behavior, targets, without, requests, cooldownMs = 0 } = candidate;
  const pod = podOf(input, candidate);
  // Today's maximum stands even above the quota, so that today's replay is of the controller that was recorded.
  const admitted = Math.max(requests ? 1 : input.hpa.max, admittedOf(input, candidate));
  const [min, max] = [Math.min(admitted, candidate.min), Math.min(admitted, candidate.max)];
  const metrics = base.metrics.flatMap((replayed, index): ReplayedMetric | [] => {
    const metric = input.hpa.metrics[index];
    if (!metric || without?.includes(index)) return [];
    const sized = pod !== input.pod ? replayedMetric(input, metric, index, replayed.load, pod) : replayed;
    return { ...sized, target: targets[index] ?? sized.target };
  });
  const podSize = podSizeOf(pod);
  const hasOtherCpu = requests?.cpu || (candidate.pod && podSize.cores !== podSizeOf(input.pod).cores);
  const keda = input.worker?.keda;
  const idleReplicas = keda?.idleReplicas ?? (min === 0 ? 0 : undefined);
  return {
    ...base,
    // KEDA itself moves a workload between zero and one.
    limits: { min: keda ? Math.max(1, min) : min, max, behavior },
    metrics,
    // Today's count says nothing of how many pods of another size there would have been.
    stretches: hasOtherCpu
      ? base.stretches.map((one) => ({
          ...one,
          replicas: Math.max(1, neededAt(input, { min, max }, metrics, one.from)),
        }))
      : base.stretches,
    podSize,
    startsInTurn: input.startsInTurn,
    activation: keda && idleReplicas !== undefined ? { ...keda, cooldownMs, idleReplicas } : undefined,
  };
}

export function podOf({ pod, main }: TuningInput, { requests, pod: other }: Candidate): PodSpec | undefined {
  return other ?? (pod && requests ? resized(pod, main, requests) : pod);
}

/** The pod that the quotas will be asked to admit under a candidate. */
export function nextPodOf(input: TuningInput, candidate: Candidate): PodSpec | undefined {
  return podOf({ ...input, pod: input.charged?.next ?? input.pod }, candidate);
}

/** The most of a candidate's pods that the quotas take. */
export function admittedOf(input: TuningInput, candidate: Candidate): number {
  const [{ charged }, pod] = [input, nextPodOf(input, candidate)];
  return (charged && pod && freeQuotaFor(freedOf(charged), pod)?.more) ?? Infinity;
}

function responseOf({ worker }: TuningInput, metric: Metric, index: number): Response {
  if (index === worker?.metric) return "backlog";
  return isResource(metric, "memory") ? "perPod" : "shared";
}

function replayedMetric(
  input: TuningInput,
  metric: Metric,
  index: number,
  load: Float64Array,
  pod = input.pod,
): ReplayedMetric {
  const { main, worker, history, ceilings } = input;
  const response = responseOf(input, metric, index);
  const request = metric.target.type === "Utilization" ? requestMilli(pod, metric) : undefined;
  const cpu = isResource(metric, "cpu")
    ? {
        limit: Number((pod && limitOf(pod, metric)) || Infinity),
        perMessage: worker && cpuPerMessage(worker, history, index, request ?? targetOf(metric)),
        seesBurn: measuresCpuOf(metric, main),
      }
    : undefined;
  // A worker is judged by its waits, and a busy one is as it should be.
  const ceiling = response === "shared" && !worker ? ceilingOf(input, metric, ceilings[index], pod).milli : Infinity;
  return { response, load, target: targetOf(metric), request, cpu, ceiling };
}

/** A recorded load holds the burn of the pods that were added, which the loop adds again for its own. */
function withoutBurn({ history, profile, settings }: TuningInput, load: Float64Array): Float64Array {
  const [ready, burn] = [history.recording?.ready, profile?.burn];
  if (!ready || !burn?.ms) return load;
  const warm = new SlidingMin(Math.ceil(burn.ms / settings.syncPeriodMs) + 1);
  return load.map((total, sync) => {
    const pods = ready[sync] ?? NaN;
    return Number.isNaN(pods) ? total : Math.max(0, total - burn.extraMilli * (pods - warm.push(pods)));
  });
}

/** A history has totals. Where nothing recorded the pods, they are those that today's settings give for these totals. */
function withEachPodsUse({ history }: TuningInput, base: Replay): Replay {
  const isPerPod = ({ response }: ReplayedMetric): boolean => response === "perPod";
  if (!base.metrics.some(isPerPod)) return base;
  const asTotals = base.metrics.map((one): ReplayedMetric => (isPerPod(one) ? { ...one, response: "shared" } : one));
  const pods = history.recording?.ready ?? replay({ ...base, metrics: asTotals }).replicas;
  const metrics = base.metrics.map((metric) =>
    isPerPod(metric) ? { ...metric, load: metric.load.map((total, sync) => total / (pods[sync] || 1)) } : metric,
  );
  return { ...base, metrics };
}

/** Each stretch begins with no fewer pods than its load needs. */
export function withEnoughPods(input: TuningInput, base: Replay): Replay {
  const stretches = base.stretches.map((one) => ({
    ...one,
    replicas: Math.max(one.replicas, neededAt(input, base.limits, base.metrics, one.from)),
  }));
  return { ...base, stretches };
}

/** The count at which the load of that sync would be on target, within the bounds. */
function neededAt(
  { worker }: TuningInput,
  { min, max }: Limits,
  metrics: readonly ReplayedMetric[],
  sync: number,
): number {
  const counts = metrics.map(({ response, load, target, request = 100 }) => {
    if (response === "perPod") return 0;
    const perPod = response === "backlog" ? 1e6 / (worker?.queue.serviceMs ?? 0) : (target * request) / 100;
    return Math.ceil((load[sync] ?? 0) / perPod);
  });
  return Math.min(max, Math.max(min, ...counts));
}

function stretchesOf(input: TuningInput, metrics: readonly ReplayedMetric[]): Stretch[] {
  const { history, initial, hpa, worker } = input;
  const { recording, backlog } = history;
  const loads = metrics.map(({ load }) => load);
  const series = recording ? [...loads, recording.replicas, recording.ready] : loads;
  const length = Math.min(...series.map((values) => values.length));
  const isKnown = (sync: number): boolean => sync < length && series.every((values) => !Number.isNaN(values[sync]));
  // Any other HPA is off at zero, and would show nothing of its settings.
  const fewest = Math.min(1, worker?.keda?.min ?? hpa.min);

  const stretches: Stretch[] = [];
  for (let from = 0; from < length; from++) {
    if (!isKnown(from)) continue;
    let to = from + 1;
    while (isKnown(to)) to++;
    const unrecorded = stretches.length === 0 ? initial : neededAt(input, hpa, metrics, from);
    const replicas = Math.max(fewest, Math.trunc(recording?.replicas[from] ?? unrecorded));
    stretches.push({ from, to, replicas, backlog: backlog?.[from] || 0 });
    from = to;
  }
  return stretches;
}
