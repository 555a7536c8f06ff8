// The two replays of a change, on one history.
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource, WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import { type Candidate, isSameMetric } from "../model/candidate.ts";
import { replayOf, type TuningInput, withCandidate, withEnoughPods } from "../model/input.ts";
import { requestMilli } from "../model/pod-size.ts";
import { scheduleOf } from "../model/schedule.ts";
import { peakOf } from "../model/spans.ts";
import type { Worker } from "../model/worker.ts";
import type { ChangeParts } from "./change.ts";
import { isCut } from "./pod-change.ts";
import type { Side } from "./side.ts";

export interface SideRun {
  /** As they are written, whatever the quotas take. */
  readonly settings: Candidate;
  /** With every metric of either side, so that each is compared with the same ceilings. */
  readonly setup: Replay;
  readonly run: Run;
  readonly score: Score;
}

export interface Runs {
  /** With every metric of either side, and the replay of that. */
  readonly input: TuningInput;
  readonly base: Replay;
  /** With the metrics that the recorded autoscaler had. */
  readonly asItWas: TuningInput;
  readonly before: SideRun;
  readonly after: SideRun;
}

/** One for each load that either side reads. A metric that only gets another type of target has the same load. */
export function metricsToRead({ settings: { metrics, added } }: ChangeParts): Metric[] {
  return metrics.filter((metric, index) => !added.includes(metric) || indexOfLoad(metrics, metric) === index);
}

function indexOfLoad(metrics: readonly Metric[], metric: Metric): number {
  return metrics.findIndex((one) => isSameMetric(one, { ...metric, target: one.target }));
}

/** `read` has the `metricsToRead`, and `worker` is the one after the change. */
export function runsOf(parts: ChangeParts, read: TuningInput, worker: Worker | undefined): Runs {
  const { settings, pod, quota, isNew } = parts;
  const asItWas = withMetrics(read, parts.before.metrics);
  const input = withCpuWatched(parts, withMetrics(read, settings.metrics));
  const base = { ...replayOf(input), queue: input.worker && replayOf(asItWas).queue };
  const watched = input.hpa.metrics.length > settings.metrics.length ? [settings.metrics.length] : [];
  const candidateOf = ({ owners }: Side, written: Candidate, { keda }: Partial<Worker> = {}): Candidate => ({
    ...written,
    // Only a worker's replay takes KEDA's zero.
    min: owners.scaledObject && !keda ? Math.max(1, written.min) : written.min,
    cooldownMs: keda?.cooldownMs,
    without: [...(written.without ?? []), ...watched],
  });

  const { crons } = parts.after;
  const { start, loads } = input.history;
  const afterBase = {
    ...base,
    queue: base.queue && { ...base.queue, ...worker?.queue },
    scheduled:
      crons.length > 0 ? scheduleOf(crons, start, base.settings.syncPeriodMs, loads[0]?.length ?? 0) : undefined,
  };
  const resized = pod.pod === input.pod ? undefined : pod.pod;
  const after = { ...candidateOf(parts.after, settings.after, worker), pod: resized };
  return {
    input,
    base,
    asItWas,
    before: isNew
      ? unscaled(parts, input, base)
      : replayed(input, base, candidateOf(parts.before, settings.before, input.worker), quota.admitted.before),
    after: replayed({ ...input, worker }, afterBase, after, quota.admitted.after),
  };
}

/** The quotas are left out, since each side has its own. */
function withMetrics(read: TuningInput, metrics: readonly Metric[]): TuningInput {
  const { hpa, history, ceilings } = read;
  const sourceOf = (metric: Metric): number =>
    hpa.metrics.includes(metric) ? hpa.metrics.indexOf(metric) : indexOfLoad(hpa.metrics, metric);
  return {
    ...read,
    hpa: { ...hpa, metrics },
    history: { ...history, loads: metrics.map((metric) => history.loads[sourceOf(metric)] ?? new Float64Array()) },
    ceilings: metrics.map((metric) => ceilings[hpa.metrics.indexOf(metric)]),
    charged: undefined,
  };
}

/** Pods with less CPU may run short of it although no metric looks at it. It is then scored, and drives nothing. */
function withCpuWatched({ pod }: ChangeParts, input: TuningInput): TuningInput {
  const { hpa, history, worker } = input;
  const isWanted =
    pod.resources.some((one) => one.resource === "cpu" && isCut(one)) ||
    hpa.metrics.every((metric) => isResource(metric, "memory"));
  const hasRequests = [input.pod, pod.pod].every((one) => requestMilli(one, WHOLE_POD_CPU));
  if (!isWanted || !hasRequests || !history.cpu || worker) return input;
  return {
    ...input,
    hpa: { ...hpa, metrics: [...hpa.metrics, WHOLE_POD_CPU] },
    history: { ...history, loads: [...history.loads, history.cpu] },
  };
}

function replayed(input: TuningInput, base: Replay, settings: Candidate, admitted: number): SideRun {
  const most = Math.max(1, admitted);
  const within = { ...settings, min: Math.min(settings.min, most), max: Math.min(settings.max, most) };
  // A manifest may have too few replicas to begin with, and neither side is to blame for that.
  const driven = withEnoughPods(input, withCandidate(input, base, within));
  const run = replay(driven);
  const setup = { ...driven, metrics: withCandidate(input, base, { ...within, without: undefined }).metrics };
  return { settings, setup, run, score: scoreOf(setup, run) };
}

/** Before a new autoscaler: the pods that were recorded, or else those that its workload's manifest sets. */
function unscaled({ settings }: ChangeParts, input: TuningInput, base: Replay): SideRun {
  const { recording } = input.history;
  const count = recording ? peakOf(base, (sync) => recording.ready[sync] ?? 0) : Math.max(1, input.initial);
  const pinned = { ...settings.before, min: count, max: count };
  if (!recording) return replayed(input, { ...base, scheduled: undefined }, pinned, Infinity);
  const run = { replicas: Int32Array.from(recording.replicas), ready: Int32Array.from(recording.ready) };
  const setup = withCandidate(input, base, pinned);
  return { settings: pinned, setup, run, score: { ...scoreOf(setup, run), hoursAtMax: 0 } };
}
