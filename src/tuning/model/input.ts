// One HPA with its past, as plain data, and the setup of the closed loop that follows from it.
import type { ControllerSettings } from "../../autoscaling/controller.ts";
import type { Hpa, Metric, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { AT_LIMIT, limitOf } from "../../autoscaling/requests.ts";
import type { Limits } from "../../autoscaling/sync.ts";
import type { Replay, ReplayedMetric, Response, Stretch } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { scoreOf } from "../../simulation/score.ts";
import { type Candidate, candidateOf, targetOf } from "./candidate.ts";
import type { LoadHistory } from "./history.ts";
import { defaultCeiling, podSizeOf, requestMilli, resized, throttledFrom } from "./pod-size.ts";
import { cpuPerMessage, type Worker } from "./worker.ts";

export interface TuningInput {
  /** Without the metrics of cron triggers, which are in `scheduled`. */
  readonly hpa: Hpa;
  readonly pod?: PodSpec;
  /** The container that does the workload's job, where that can be told. */
  readonly main?: string;
  readonly history: LoadHistory;
  /** The replicas at the start, where there is no recording. */
  readonly initial: number;
  readonly settings: ControllerSettings;
  readonly serverMinor?: number;
  readonly startupMs: number;
  readonly sampleWindowMs: number;
  /** For each metric, in the unit of its target. A CPU limit may lower it. */
  readonly ceilings: readonly number[];
  readonly worker?: Worker;
  readonly scheduled?: Int32Array;
  readonly startsInTurn?: boolean;
}

export function todayOf({ hpa, worker }: Pick<TuningInput, "hpa" | "worker">): Candidate {
  return { ...candidateOf(hpa), min: worker?.keda?.min ?? hpa.min, cooldownMs: worker?.keda?.cooldownMs };
}

/** The replay of today's settings. */
export function replayOf(input: TuningInput): Replay {
  const { hpa, history, settings, serverMinor, startupMs, sampleWindowMs, scheduled, worker } = input;
  // A metric that the history lacks altogether is taken never to drive.
  const totals = history.loads.map((load) => (load.every(Number.isNaN) ? new Float64Array(load.length) : load));
  const metrics = hpa.metrics.map((metric, index) =>
    replayedMetric(input, metric, index, totals[index] ?? new Float64Array()),
  );
  const stretches = stretchesOf(input, metrics);
  const queue = worker && { ...worker.queue, maxWaitMs: worker.maxWaitMs ?? Infinity };
  const bare = { settings, serverMinor, startupMs, sampleWindowMs, limits: hpa, metrics, stretches, scheduled, queue };
  const base = withEachPodsUse(input, withCandidate(input, bare, todayOf(input)));
  if (!queue || worker.maxWaitMs !== undefined) return base;
  const { waitP95Seconds = 0 } = scoreOf(base, replay(base));
  return { ...base, queue: { ...queue, maxWaitMs: 1000 * waitP95Seconds } };
}

/** `base` has every metric of the input, with any load. */
export function withCandidate(input: TuningInput, base: Replay, candidate: Candidate): Replay {
  const { min, max, behavior, targets, without, requests, cooldownMs = 0 } = candidate;
  const pod = input.pod && requests ? resized(input.pod, input.main, requests) : input.pod;
  const metrics = base.metrics.flatMap((replayed, index): ReplayedMetric | [] => {
    const metric = input.hpa.metrics[index];
    if (!metric || without?.includes(index)) return [];
    const sized = requests ? replayedMetric({ ...input, pod }, metric, index, replayed.load) : replayed;
    return { ...sized, target: targets[index] ?? sized.target };
  });
  const keda = input.worker?.keda;
  const idleReplicas = keda?.idleReplicas ?? (min === 0 ? 0 : undefined);
  return {
    ...base,
    // KEDA itself moves a workload between zero and one.
    limits: { min: keda ? Math.max(1, min) : min, max, behavior },
    metrics,
    // Today's count says nothing of how many pods of another size there would have been.
    stretches: requests?.cpu
      ? base.stretches.map((one) => ({ ...one, replicas: Math.max(1, neededAt(input, candidate, metrics, one.from)) }))
      : base.stretches,
    podSize: podSizeOf(pod),
    startsInTurn: input.startsInTurn,
    activation: keda && idleReplicas !== undefined ? { ...keda, cooldownMs, idleReplicas } : undefined,
  };
}

function responseOf({ worker }: TuningInput, metric: Metric, index: number): Response {
  if (index === worker?.metric) return "backlog";
  return isResource(metric, "memory") ? "perPod" : "shared";
}

export function replayedMetric(input: TuningInput, metric: Metric, index: number, load: Float64Array): ReplayedMetric {
  const { pod, worker, history } = input;
  const response = responseOf(input, metric, index);
  const request = metric.target.type === "Utilization" ? requestMilli(pod, metric) : undefined;
  const cpu = isResource(metric, "cpu")
    ? {
        limit: Number((pod && limitOf(pod, metric)) || Infinity),
        perMessage: worker && cpuPerMessage(worker, history, index, request ?? targetOf(metric)),
      }
    : undefined;
  // A worker is judged by its waits, and a busy one is as it should be.
  const ceiling = response === "shared" && !worker ? ceilingOf(input, metric, index, request) : Infinity;
  return { response, load, target: targetOf(metric), request, cpu, ceiling };
}

function ceilingOf(
  { ceilings, pod, main, history }: TuningInput,
  metric: Metric,
  index: number,
  request = 100,
): number {
  const assumed = ((ceilings[index] ?? defaultCeiling(metric)) * request) / 100;
  if (!pod || !isResource(metric, "cpu")) return assumed;
  // A use that was measured under the limit stays a little below it, however much more was wanted.
  const throttled = throttledFrom(pod, metric, main, history.containers) * (history.recording ? AT_LIMIT : 1);
  return Math.min(assumed, throttled);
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
