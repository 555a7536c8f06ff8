// Brings an HPA and its history together.
import { ADVICE_SETTINGS, adviceSettingsOf, type DeclaredSettings } from "../../autoscaling/annotations.ts";
import type { ControllerSettings } from "../../autoscaling/controller.ts";
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { triggerOf } from "../../autoscaling/triggers.ts";
import { UsageError } from "../../common/errors.ts";
import { keyOf } from "../../common/object-key.ts";
import { readCsvHistory } from "../../history/csv.ts";
import { NoHistory, type TimeRange, type ReadHistory } from "../../history/period.ts";
import type { Store } from "../../history/prometheus-server.ts";
import { readPrometheusHistory, readWorkloadHistory } from "../../history/prometheus.ts";
import type { Matchers } from "../../history/promql.ts";
import { type Assumptions, assumptionsOf, loadWarnings } from "../../tuning/assumptions.ts";
import { fieldNamesOf } from "../../tuning/model/field-names.ts";
import type { TuningInput } from "../../tuning/model/input.ts";
import type { Obstacle } from "../../tuning/model/obstacle.ts";
import { scheduleOf } from "../../tuning/model/schedule.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import type { Worker } from "../../tuning/model/worker.ts";
import { replayObstacle } from "../../tuning/obstacles.ts";
import { withProfile } from "../../tuning/profile/learn.ts";
import { withArrivals } from "../../tuning/queues/arrivals.ts";
import { workerOf } from "../../tuning/queues/worker.ts";
import { amountsOf, UnfitFlag } from "./amounts.ts";

export interface InputRequest extends DeclaredSettings {
  readonly settings: ControllerSettings;
  readonly period: TimeRange;
  readonly history: { readonly file: string } | { readonly server: Store; readonly match: Matchers };
  /** PromQL for a queue's arrivals a second. */
  readonly arrivals?: string;
  readonly sampleWindowMs: number;
  /** The HPA has not been applied yet, so the past is that of its target alone. */
  readonly isNew?: boolean;
}

/** The request before any Prometheus has been looked for. Only a CSV is known by then. */
export type InputFlags = Omit<InputRequest, "history"> & Partial<Pick<InputRequest, "history">>;

export interface ReadInput {
  readonly input: TuningInput;
  /** To be read before any figure. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  readonly assumptions: Assumptions;
}

const ASSUMED_STARTUP_MS = 60_000;

/** The request, with the HPA's annotation for each flag that was not given. */
export function withAnnotations<Request extends InputFlags>(subject: Subject, flags: Request): Request {
  const request = { ...flags, ...adviceSettingsOf(subject, flags) };
  try {
    if (!flags.ceilings) amountsOf(ADVICE_SETTINGS.ceilings.annotation, request.ceilings ?? [], subject.metrics, []);
    return request;
  } catch (error) {
    if (!(error instanceof UnfitFlag)) throw error;
    return { ...request, unreadable: `its annotation ${error.message}` };
  }
}

/** What can be told before any history is read. */
export function prepare(subject: Subject, request: InputFlags): { worker?: Worker; obstacle?: Obstacle } {
  const { unreadable, history, arrivals, rates = [] } = request;
  const isCsv = history !== undefined && "file" in history;
  if (unreadable) return { obstacle: { cause: "a wrong annotation", reason: unreadable, isMistake: true } };
  const worker = workerOf(subject, subject.metrics, request);
  if (worker && "cause" in worker) return { obstacle: worker };
  if (worker?.queue.isEven && !isCsv && arrivals === undefined) {
    const reason = "under ensureEvenDistributionOfPartitions, KEDA records no backlog; pass --arrivals";
    return { obstacle: { cause: "no backlog", reason } };
  }
  const isRate = ({ name }: Metric): boolean => isCsv || rates.includes(name);
  return { worker, obstacle: replayObstacle(subject, worker, isRate) };
}

export async function readInput(
  subject: Subject,
  worker: Worker | undefined,
  request: InputRequest,
): Promise<ReadInput> {
  const { metrics, crons, pod, main, target, serverMinor } = subject;
  const { settings, sampleWindowMs } = request;
  const hpa = { ...subject.hpa, metrics };
  const ceilings = amountsOf(
    "--ceiling",
    request.ceilings ?? [],
    metrics,
    metrics.map(() => undefined),
  );
  const { history, notes } = await readHistory(subject, metrics, request, worker && metrics[worker.metric]);
  const lacking = metrics.find(
    (metric, index) => !isResource(metric, "memory") && history.loads[index]?.every(Number.isNaN),
  );
  if (lacking && !worker)
    throw new NoHistory(
      `the history of ${keyOf(hpa)} has no load for "${lacking.name}"; give it a column of that name`,
    );

  // The history is preferred, since a live pod shows only the last time that it became Ready.
  const measured = { ...subject, startupMs: history.startupMs ?? subject.startupMs };
  const length = history.loads[0]?.length ?? 0;
  const { input: bare, notes: ofArrivals } = withArrivals({
    hpa,
    pod,
    main,
    history,
    initial: target?.asked ?? hpa.min,
    settings,
    serverMinor,
    startupMs: startupOf(measured, request),
    sampleWindowMs,
    ceilings,
    worker,
    fieldNames: fieldNamesOf(metrics, subject.owners.scaledObject),
    startsInTurn: target?.orderedReady,
    charged: pod && { quotas: subject.quotas, spec: pod, next: subject.nextPod, existing: subject.existing },
    scheduled: crons.length > 0 ? scheduleOf(crons, history.start, settings.syncPeriodMs, length) : undefined,
  });
  const input = withProfile(bare);
  return {
    input,
    warnings: "file" in request.history ? loadWarnings(input) : [],
    notes: [...notes, ...ofArrivals],
    assumptions: assumptionsOf(measured, input, request.startupMs !== undefined),
  };
}

function startupOf(subject: Subject, request: InputRequest): number {
  return request.startupMs ?? subject.startupMs ?? ASSUMED_STARTUP_MS;
}

/** `backlog` is the one of `metrics` that is a queue's length. */
export function readHistory(
  subject: Subject,
  metrics: readonly Metric[],
  request: InputRequest,
  backlog?: Metric,
): Promise<ReadHistory> {
  const { settings, period, sampleWindowMs, history: from, arrivals } = request;
  const { syncPeriodMs } = settings;
  if ("file" in from) return readCsvHistory(from.file, metrics, period, syncPeriodMs, backlog);
  const { scaledObject } = subject.owners;
  const trigger = backlog && triggerOf(scaledObject, backlog);
  const queue = backlog && {
    metric: metrics.indexOf(backlog),
    arrivals,
    scaledObject: scaledObject && { name: scaledObject.name, triggerIndex: trigger?.index },
  };
  const startupMs = startupOf(subject, request);
  return (request.isNew ? readWorkloadHistory : readPrometheusHistory)(
    { ...subject.hpa, metrics },
    { ...from, period, syncPeriodMs, sampleWindowMs, startupMs, queue },
  );
}

/** The flags of a queue would otherwise be ignored silently. */
export function refuseIdleFlags({ hpa }: Subject, worker: Worker | undefined, request: InputRequest): void {
  const flags = {
    "--service-time": request.serviceMs,
    "--max-wait": request.maxWaitMs,
    "--arrivals": request.arrivals,
    "--partitions": request.partitions,
  };
  const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (worker || !flag) return;
  const lack =
    request.serviceMs === undefined
      ? "give --service-time too"
      : `${keyOf(hpa)} has no Object or External metric that could be its length`;
  throw new UsageError(`${flag} is for a queue; ${lack}`);
}
