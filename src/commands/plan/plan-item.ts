// `plan` for one autoscaler that has changed: reads its past, and has the change judged on it.
import { UsageError } from "../../common/errors.ts";
import { listInOrder } from "../../common/phrases.ts";
import { NoHistory } from "../../history/period.ts";
import { ConfigError } from "../../kube/errors.ts";
import type { Assumptions } from "../../tuning/assumptions.ts";
import type { Obstacle } from "../../tuning/model/obstacle.ts";
import type { Worker } from "../../tuning/model/worker.ts";
import type { AutoscalerChange, ChangeParts } from "../../tuning/plan/change.ts";
import { mayBePastOf } from "../../tuning/plan/environment.ts";
import { judge, type ReplayComparison } from "../../tuning/plan/judge.ts";
import { metricsToRead } from "../../tuning/plan/runs.ts";
import type { Side } from "../../tuning/plan/side.ts";
import { cannotJudge, type PlanReason } from "../../tuning/plan/verdict.ts";
import { workerOf } from "../../tuning/queues/worker.ts";
import {
  type InputFlags,
  type InputRequest,
  prepare,
  readInput,
  type ReadInput,
  withAnnotations,
} from "../tuning/inputs.ts";

export interface HistorySource {
  readonly flags: InputFlags;
  /** Finds the Prometheus. It is called only where there is no CSV, and something is to be replayed. */
  readonly connect: () => Promise<InputRequest["history"]>;
}

export interface JudgedChange {
  readonly reasons: readonly PlanReason[];
  /** Absent where nothing was replayed. */
  readonly outcome?: ReplayComparison;
  readonly assumptions?: Assumptions;
  /** Whole sentences on the history. The warnings are to be read before any figure. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  /** Why a history that should be there could not be read. */
  readonly error?: string;
}

/** `sameNamed` are the autoscalers with the same name in other environments, as they are before the change. */
export async function judgeChange(
  { reasons, parts }: AutoscalerChange,
  sameNamed: readonly Side[],
  source: HistorySource,
): Promise<JudgedChange> {
  const unreplayed = (...more: PlanReason[]): JudgedChange => ({
    reasons: [...reasons, ...more],
    warnings: [],
    notes: [],
  });
  if (!parts) return unreplayed();
  try {
    const replayed = await replayChange(parts, sameNamed, source);
    if ("cause" in replayed) return unreplayed(cannotJudge(`It cannot be replayed, since ${replayed.reason}.`));
    return { ...replayed, reasons: [...reasons, ...replayed.reasons] };
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof ConfigError)) throw error;
    const judged = unreplayed(cannotJudge(`It has no history to replay: ${error.message.replace(/\.$/, "")}.`));
    // A workload that comes with its autoscaler has no past, and that must not fail every new service.
    return parts.isNew && error instanceof NoHistory ? judged : { ...judged, error: error.message };
  }
}

async function replayChange(
  parts: ChangeParts,
  sameNamed: readonly Side[],
  { flags, connect }: HistorySource,
): Promise<JudgedChange | Obstacle> {
  const { before, after, settings, pod, isNew } = parts;
  const subject = { ...before, metrics: metricsToRead(parts) };
  // The files say what is known of the workload today, and that holds for both sides.
  const request = { ...withAnnotations({ ...after, metrics: subject.metrics }, flags), isNew };
  const { worker, obstacle } = prepare(before, request);
  const changed = prepare({ ...before, metrics: settings.metrics, crons: after.crons, pod: pod.pod }, request);
  const newWorker = worker && workerAfter(parts, worker, request);
  if (newWorker && "cause" in newWorker) return obstacle ?? newWorker;
  const firstObstacle = obstacle ?? changed.obstacle;
  if (firstObstacle?.isMistake) throw new UsageError(firstObstacle.reason);
  if (firstObstacle) return firstObstacle;
  if (isNew && flags.history && !after.setsReplicas) {
    const reason = "neither the CSV nor its workload's manifest says how many pods there were before";
    return { cause: "no replicas", reason };
  }

  const { input, ...read } = await readInput(subject, worker, {
    ...request,
    history: flags.history ?? (await connect()),
  });
  const whose = flags.history ? {} : whosePast(parts, sameNamed, input);
  if (whose.obstacle) return whose.obstacle;
  const { outcome, reasons } = judge(parts, input, newWorker);
  return {
    ...read,
    outcome,
    notes: [
      ...read.notes,
      ...(isNew
        ? ["Before the new autoscaler, the pods are assumed to have had the size that the files specify."]
        : []),
    ],
    reasons: [...reasons, ...(whose.reason ? [whose.reason] : [])],
    warnings: [...read.warnings, ...(whose.warning ? [whose.warning] : [])],
  };
}

function workerAfter({ after, settings }: ChangeParts, before: Worker, request: InputFlags): Worker | Obstacle {
  const backlog = settings.counterparts[before.metric];
  const worker = backlog && workerOf(after, [backlog], { ...request, rates: [] });
  if (!worker) return { cause: "no queue", reason: "it would no longer scale on its queue" };
  return "cause" in worker ? worker : { ...worker, metric: before.metric };
}

function whosePast(
  { before, isNew }: ChangeParts,
  sameNamed: readonly Side[],
  { history }: ReadInput["input"],
): { obstacle?: Obstacle; reason?: PlanReason; warning?: string } {
  const advice = "give -f and --base one environment, with its own Prometheus";
  const rivals = sameNamed.filter((other) => mayBePastOf(other, history));
  const names = listInOrder(rivals.map(({ source, place }) => source ?? place?.file ?? "another environment"));
  if (isNew || mayBePastOf(before, history))
    return rivals.length > 0
      ? { reason: cannotJudge(`The history may be that of the HPA in ${names}; ${advice}.`) }
      : {};
  if (sameNamed.length > 0) {
    const reason = `the recorded bounds and targets are those of ${names || "another environment"}; ${advice}`;
    return { obstacle: { cause: "another environment", reason } };
  }
  return {
    warning:
      "The last bounds and targets that were recorded are not those before the change. Check that the history is this environment's.",
  };
}
