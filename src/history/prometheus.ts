// An HPA's history, put together from the series of kube-state-metrics, cAdvisor and KEDA.
import type { Hpa } from "../autoscaling/objects.ts";
import { formatSpan } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { keyOf } from "../common/object-key.ts";
import { list } from "../common/phrases.ts";
import { readContainers, readCpu } from "./containers.ts";
import type { Load } from "./loads.ts";
import { HPA_SERIES, type Location, locate } from "./locate.ts";
import { type MetricHistory, readMetric, zeroWithoutPods } from "./metrics.ts";
import { NoHistory, type Period, type ReadHistory, spanText, StoreFailure, syncsBetween, timeOf } from "./period.ts";
import type { PrometheusServer } from "./prometheus-server.ts";
import { countKnown, type Grid, type Matchers, Queries, timeAt } from "./promql.ts";
import type { QueueRequest } from "./queue.ts";
import { readRecording, type Recording, type UsableSteps, usableSteps } from "./recording.ts";
import { Selectors } from "./selectors.ts";
import { SeriesReader } from "./series-reader.ts";
import { periodsOf, readSettings, type Settings } from "./settings.ts";
import { lagOf } from "./totals.ts";

export type { QueueRequest };

const DEFAULT_SPAN_MS = 14 * 86_400_000;
/** A longer history is read at a multiple of the sync period. */
const MOST_STEPS = 45_000;

export interface PrometheusRequest {
  readonly server: PrometheusServer;
  readonly match: Matchers;
  readonly period: Period;
  readonly syncPeriodMs: number;
  readonly sampleWindowMs: number;
  readonly startupMs: number;
  readonly queue?: QueueRequest;
}

export async function readPrometheusHistory(hpa: Hpa, request: PrometheusRequest): Promise<ReadHistory> {
  const { server, syncPeriodMs, queue } = request;
  const { since, until } = spanOf(request.period);
  refuseTwins(hpa);
  const queries = new Queries(server);
  const lack = (what: string, fix: string): Error => lackOf(server, queries, `${what} for ${keyOf(hpa)}`, fix);
  const location = await locate(queries, hpa, request.match, since, until);
  if (!location) throw lack("no series", "check that it scrapes kube-state-metrics, or give the load with --load");

  const { scrapeMs } = location;
  const grid = gridOf(location, syncPeriodMs);
  const reader = new SeriesReader(queries, new Selectors(hpa, location), grid, scrapeMs);
  const recording = await readRecording(reader, request.startupMs);
  const settings = await readSettings(reader, hpa.metrics);
  const lag = lagOf({ ...request, scrapeMs, stepMs: grid.stepMs });
  const context = { reader, recording, lag };
  const metrics: MetricHistory[] = [];
  for (const [index, metric] of hpa.metrics.entries()) {
    const found = await readMetric(context, metric, index, settings, queue);
    const fix = `have it keep ${HPA_SERIES}status_target_metric, or give the load with --load`;
    if (!found) throw lack(`no reading of "${metric.name}"`, fix);
    metrics.push(found);
  }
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
    const fix = usable.blind > 0 ? "the HPA was blind, and hpa-health check says why" : "try another --since";
    throw lack("no usable data", fix);
  }

  const { first, last } = usable;
  const syncsEach = grid.stepMs / syncPeriodMs;
  const bySync = (values: Float64Array, factor = 1): Float64Array =>
    new Float64Array((last - first + 1) * syncsEach).map(
      (_, sync) => factor * (values[first + Math.floor(sync / syncsEach)] ?? NaN),
    );
  const hasCpuMetric = hpa.metrics.some(({ type, name }) => type === "Resource" && name === "cpu");
  const cpu = hasCpuMetric ? undefined : await readCpu(reader);
  const history = {
    start: timeAt(grid, first),
    rowMs: Math.max(scrapeMs, grid.stepMs, ...loads.map(({ cadvisorMs = 0 }) => cadvisorMs)),
    loads: loads.map(({ values }) => bySync(values, 1000)),
    recording: { replicas: bySync(usable.replicas), ready: bySync(recording.ready) },
    periods: periodsOf(settings, hpa.metrics, { first, last, syncsEach }),
    cpu: cpu && bySync(zeroWithoutPods(cpu, context), 1000),
    containers: await readContainers(reader, recording.ready),
    backlog: backlog && bySync(backlog.messages),
  };
  const notes = [
    `The history is from Prometheus at ${server.name}: ${spanText(history.start, timeAt(grid, last))}.`,
    ...(backlog?.notes ?? []),
    ...notesOnStandIns(hpa, loads, recording, settings),
    ...notesOnLeftOut(reader, usable),
  ];
  return { history, notes };
}

function spanOf(period: Period): { since: number; until: number } {
  const now = Math.floor(Date.now() / 1000) * 1000;
  const until = Math.min(now, period.until ? timeOf(period.until, now) : now);
  const since = period.since ? timeOf(period.since, now) : until - DEFAULT_SPAN_MS;
  if (since >= until) throw new UsageError("--since is not before --until");
  return { since, until };
}

function refuseTwins({ metrics }: Hpa): void {
  const twin = metrics.find(({ name }, index) => metrics.findIndex((other) => other.name === name) !== index);
  if (!twin) return;
  throw new NoHistory(
    `two of its metrics are called "${twin.name}", and kube-state-metrics records only one; give the load with --load`,
  );
}

/** After a warning, what is not in the answers may yet be in the store. */
function lackOf({ name }: PrometheusServer, { warnings }: Queries, what: string, fix: string): Error {
  if (warnings.size === 0) return new NoHistory(`Prometheus at ${name} has ${what} in that time; ${fix}`);
  return new StoreFailure(
    `Prometheus at ${name} warned that its answers may be partial (${list([...warnings])}), which leaves ${what}; mend what it warns of`,
  );
}

function gridOf({ start, end }: Location, syncPeriodMs: number): Grid {
  const stepMs = syncPeriodMs * Math.ceil(syncsBetween(start, end, syncPeriodMs) / MOST_STEPS);
  // Some back ends cache only what is aligned to the step.
  const aligned = Math.ceil(start / stepMs) * stepMs;
  return { start: aligned, stepMs, length: Math.max(1, Math.floor((end - aligned) / stepMs) + 1) };
}

function notesOnStandIns({ metrics }: Hpa, loads: readonly Load[], recording: Recording, settings: Settings): string[] {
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
    `It has no record of ${list(unrecorded)}, so today's is taken for the past.`,
  ].filter((note) => note !== false);
}

function notesOnLeftOut({ grid, queries: { warnings } }: SeriesReader, { blind, missing }: UsableSteps): string[] {
  return [
    blind > 0 && `Left out ${formatSpan(blind * grid.stepMs)} in which the HPA was blind or off.`,
    missing > 0 && `Left out ${formatSpan(missing * grid.stepMs)} of missing data.`,
    warnings.size > 0 && `Prometheus warned, and those answers count as missing: ${list([...warnings])}.`,
  ].filter((note) => note !== false);
}
