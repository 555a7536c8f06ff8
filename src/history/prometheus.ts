// An HPA's history, put together from the series of kube-state-metrics, cAdvisor and KEDA.
import type { Hpa } from "../autoscaling/objects.ts";
import { formatSpan } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { keyOf } from "../common/object-key.ts";
import { list, named } from "../common/phrases.ts";
import type { LoadHistory } from "../tuning/model/history.ts";
import { readContainers, readCpu } from "./containers.ts";
import { type RecordedHistory, readWithoutHpa, startOfPods, withEarlierPods } from "./earlier-pods.ts";
import { type RecordedLoad, type LoadContext, loadQueries } from "./loads.ts";
import { HPA_SERIES, locate, probeOfHpa, probeOfWorkload } from "./locate.ts";
import { type MetricHistory, readMetric, zeroWithoutPods } from "./metrics.ts";
import {
  NoHistory,
  type TimeRange,
  type ReadHistory,
  type NextSteps,
  spanText,
  StoreFailure,
  syncsBetween,
  resolveMoment,
} from "./period.ts";
import { readPodStarts } from "./pod-starts.ts";
import type { Store } from "./prometheus-server.ts";
import { countKnown, type Grid, type Matchers, partOf, Queries, timeAt } from "./promql.ts";
import type { QueueRequest } from "./queue.ts";
import { readRecording, type Recording, type UsableSteps, usableSteps } from "./recording.ts";
import { Selectors } from "./selectors.ts";
import { SeriesReader } from "./series-reader.ts";
import { settingsPeriodsOf, readSettings, type RecordedSettings } from "./settings.ts";
import { lagOf } from "./totals.ts";
import { withContainerLabel } from "./same-named-metrics.ts";

export type { QueueRequest };

const DEFAULT_SPAN_MS = 14 * 86_400_000;
/** A longer history is read at a multiple of the sync period. */
const MOST_STEPS = 45_000;

export interface PrometheusRequest {
  readonly server: Store;
  readonly match: Matchers;
  readonly period: TimeRange;
  readonly syncPeriodMs: number;
  readonly sampleWindowMs: number;
  readonly startupMs: number;
  readonly queue?: QueueRequest;
  /** Leaves out what the pods used, which takes several queries. */
  readonly loadOnly?: boolean;
}

type Lack = (what: string, remedies: NextSteps) => Error;
/** From the steps of the grid to the syncs of the history. */
type BySync = (values: Float64Array, factor?: number) => Float64Array;

export async function readPrometheusHistory(hpa: Hpa, request: PrometheusRequest): Promise<ReadHistory> {
  const { server, syncPeriodMs, queue } = request;
  const { since, until } = spanOf(request.period);
  const queries = new Queries(server);
  const lack: Lack = (what, remedies) => lackOf(server, queries, `${what} for ${keyOf(hpa)}`, remedies);
  const located = await locate(queries, probeOfHpa(hpa), request.match, since, until);
  if (!located) throw lack("no series", { fix: "check that it scrapes kube-state-metrics", loadFileHelps: true });

  const location = await withContainerLabel(queries, hpa, located);
  const select = new Selectors(hpa, location);
  const podsStart = await startOfPods(queries, select, since, location.start);
  const grid = gridOf(podsStart ?? location.start, location.end, syncPeriodMs);
  const reader = new SeriesReader(queries, select, grid, location);
  const { lag, settings, ...ofHpa } = await readHpa(reader, hpa, request, lack);
  const hpaStep = podsStart === undefined ? 0 : firstStepFrom(location.start, grid, ofHpa.recording);
  const earlier = new SeriesReader(queries, select, partOf(grid, 0, hpaStep), location);
  const { recording, metrics } = hpaStep > 0 ? await withEarlierPods(earlier, hpa.metrics, ofHpa) : ofHpa;
  const loads = metrics.map(({ load }) => load);
  const backlog = metrics.find((one) => one.backlog)?.backlog;

  const maySleep = queue !== undefined && (queue.scaledObject !== undefined || hpa.min === 0);
  const usable = usableSteps(
    reader,
    recording,
    metrics.map(({ needed }) => needed),
    maySleep,
  );
  if (countKnown(usable.replicas) < 2) {
    const fix =
      usable.blind > 0 ? "the HPA could not read its metrics, and hpa-health check says why" : "try another --since";
    throw lack("no usable data", { fix });
  }

  const { first, last } = usable;
  const syncsEach = grid.stepMs / syncPeriodMs;
  const bySync = bySyncOf(usable, syncsEach);
  const history = {
    start: timeAt(grid, first),
    rowMs: Math.max(location.scrapeMs, grid.stepMs, ...loads.map(({ cadvisorMs = 0 }) => cadvisorMs)),
    loads: loads.map(({ values }) => bySync(values, 1000)),
    recording: { replicas: bySync(usable.replicas), ready: bySync(recording.ready) },
    periods: settingsPeriodsOf(settings, hpa.metrics, { first, last, syncsEach }),
    hpaFrom: hpaStep > first ? (hpaStep - first) * syncsEach : undefined,
    backlog: backlog && bySync(backlog.messages),
    ...(!request.loadOnly && (await readPods({ reader, recording, lag }, hpa, bySync))),
  };
  const notes = [
    `The history is from Prometheus at ${server.name}: ${spanText(history.start, timeAt(grid, last))}.`,
    ...notesOnEarlierPods((hpaStep - first) * grid.stepMs),
    ...(backlog?.notes ?? []),
    ...notesOnStandIns(hpa, loads, recording, settings),
    ...notesOnLeftOut(reader, usable),
  ];
  return { history, notes };
}

/** For an HPA that is yet to be applied, and has only resource metrics: what its target's pods used without it. */
export async function readWorkloadHistory(hpa: Hpa, request: PrometheusRequest): Promise<ReadHistory> {
  const { server, syncPeriodMs } = request;
  const { since, until } = spanOf(request.period);
  const queries = new Queries(server);
  const lack: Lack = (what, remedies) =>
    lackOf(server, queries, `${what} for ${named(hpa.targetRef)} in "${hpa.namespace}"`, remedies);
  const probe = probeOfWorkload(hpa, "status_replicas_ready");
  const location = probe && (await locate(queries, probe, request.match, since, until));
  if (!location) throw lack("no series", { fix: "a workload that has not run yet has no history" });

  const grid = gridOf(location.start, location.end, syncPeriodMs);
  const reader = new SeriesReader(queries, new Selectors(hpa, location), grid, location);
  const found = await readWithoutHpa(reader, hpa.metrics);
  const usable =
    found &&
    usableSteps(
      reader,
      found.recording,
      found.loads.map(({ values }) => values),
      false,
    );
  if (!found || !usable || countKnown(usable.replicas) < 2)
    throw lack("no usage", { fix: "check that it scrapes cAdvisor", loadFileHelps: true });

  const { recording, loads } = found;
  const bySync = bySyncOf(usable, grid.stepMs / syncPeriodMs);
  const history = {
    start: timeAt(grid, usable.first),
    rowMs: Math.max(grid.stepMs, ...loads.map(({ cadvisorMs = 0 }) => cadvisorMs)),
    loads: loads.map(({ values }) => bySync(values, 1000)),
    recording: { replicas: bySync(usable.replicas), ready: bySync(recording.ready) },
    ...(await readPods({ reader, recording, lag: 0 }, hpa, bySync)),
  };
  const notes = [
    `The load is cAdvisor's usage of ${named(hpa.targetRef)}, from Prometheus at ${server.name}: ${spanText(history.start, timeAt(grid, usable.last))}.`,
    ...notesOnLeftOut(reader, usable),
  ];
  return { history, notes };
}

function bySyncOf({ first, last }: UsableSteps, syncsEach: number): BySync {
  return (values, factor = 1) =>
    new Float64Array((last - first + 1) * syncsEach).map(
      (_, sync) => factor * (values[first + Math.floor(sync / syncsEach)] ?? NaN),
    );
}

/** Reads the HPA's own series. */
async function readHpa(
  reader: SeriesReader,
  hpa: Hpa,
  request: PrometheusRequest,
  lack: Lack,
): Promise<RecordedHistory & { settings: RecordedSettings; lag: number }> {
  const shared = hpa.metrics.filter((_, index) => index !== request.queue?.metric);
  const recording = await readRecording(reader, request.startupMs, loadQueries(reader, shared));
  const settings = await readSettings(reader, hpa.metrics);
  const lag = lagOf({ ...request, scrapeMs: reader.scrapeMs, stepMs: reader.grid.stepMs });
  const metrics: MetricHistory[] = [];
  for (const [index, metric] of hpa.metrics.entries()) {
    const found = await readMetric({ reader, recording, lag }, metric, index, settings, request.queue);
    const fix = `have it keep ${HPA_SERIES}status_target_metric`;
    if (!found) throw lack(`no reading of "${metric.name}"`, { fix, loadFileHelps: true });
    metrics.push(found);
  }
  return { recording, metrics, settings, lag };
}

/** What the pods used, apart from the HPA's metrics. */
async function readPods(context: LoadContext, { metrics }: Hpa, bySync: BySync): Promise<Partial<LoadHistory>> {
  const { reader, recording } = context;
  const hasCpuMetric = metrics.some(({ type, name }) => type === "Resource" && name === "cpu");
  const cpu = hasCpuMetric ? undefined : await readCpu(reader);
  const containers = await readContainers(reader, recording.ready);
  return {
    cpu: cpu && bySync(zeroWithoutPods(cpu, context), 1000),
    containers: containers?.map((one) => ({ ...one, memoryBytes: one.memoryBytes && bySync(one.memoryBytes) })),
    ...(await readPodStarts(reader)),
  };
}

function firstStepFrom(time: number, grid: Grid, { replicas }: Recording): number {
  return replicas.findIndex((count, step) => !Number.isNaN(count) && timeAt(grid, step) >= time);
}

function spanOf(period: TimeRange): { since: number; until: number } {
  const now = Math.floor(Date.now() / 1000) * 1000;
  const until = Math.min(now, period.until ? resolveMoment(period.until, now) : now);
  const since = period.since ? resolveMoment(period.since, now) : until - DEFAULT_SPAN_MS;
  if (since >= until) throw new UsageError("--since is not before --until");
  return { since, until };
}

/** After a warning, what is not in the answers may yet be in the store. */
function lackOf({ name }: Store, { warnings }: Queries, what: string, remedies: NextSteps): Error {
  if (warnings.size === 0) return new NoHistory(`Prometheus at ${name} has ${what} in that time`, remedies);
  return new StoreFailure(
    `Prometheus at ${name} warned that its answers may be partial (${list([...warnings])}), which leaves ${what}; fix the cause of that warning`,
  );
}

function gridOf(start: number, end: number, syncPeriodMs: number): Grid {
  const stepMs = syncPeriodMs * Math.ceil(syncsBetween(start, end, syncPeriodMs) / MOST_STEPS);
  // Some back ends cache only what is aligned to the step.
  const aligned = Math.ceil(start / stepMs) * stepMs;
  return { start: aligned, stepMs, length: Math.max(1, Math.floor((end - aligned) / stepMs) + 1) };
}

function notesOnEarlierPods(spanMs: number): string[] {
  if (spanMs <= 0) return [];
  return [
    `Its first ${formatSpan(spanMs)} are from before the HPA had this name. The load of that time is cAdvisor's usage, and the fit leaves it out.`,
  ];
}

function notesOnStandIns(
  { metrics }: Hpa,
  loads: readonly RecordedLoad[],
  recording: Recording,
  settings: RecordedSettings,
): string[] {
  const ofCadvisor = metrics.filter((_, index) => loads[index]?.cadvisorMs).map(({ name }) => name);
  const lacksRequest = metrics.some(({ target }, index) => target.type === "Utilization" && !settings.requests[index]);
  const unrecorded = [
    "behavior",
    !(settings.min && settings.max) && "the bounds",
    settings.targets.includes(undefined) && "the target",
    lacksRequest && "the request",
  ].filter((what) => what !== false);
  return [
    ofCadvisor.length > 0 &&
      `It lacks the HPA's own reading, so the load is cAdvisor's usage of ${list(ofCadvisor)}, which is smoother and includes start-up.`,
    !recording.isReadyRecorded && "It has no count of Ready pods, so that is worked out from the start-up time.",
    `It has no record of ${list(unrecorded)}, so today's settings are assumed for the past, except where the replicas show another behavior.`,
  ].filter((note) => note !== false);
}

function notesOnLeftOut({ grid, queries: { warnings } }: SeriesReader, { blind, missing }: UsableSteps): string[] {
  return [
    blind > 0 &&
      `Left out ${formatSpan(blind * grid.stepMs)} in which the HPA could not read its metrics or was switched off.`,
    missing > 0 && `Left out ${formatSpan(missing * grid.stepMs)} of missing data.`,
    warnings.size > 0 && `Prometheus warned, and those answers count as missing: ${list([...warnings])}.`,
  ].filter((note) => note !== false);
}
