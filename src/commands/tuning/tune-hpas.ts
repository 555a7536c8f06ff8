// One run of `tune`.
import PQueue from "p-queue";
import { QueryBatch } from "../../history/query-batch.ts";
import { coarser } from "../../tuning/chart.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { tune } from "../../tuning/tune.ts";
import { adviceFor, type TuneRequest } from "./advice.ts";
import { threadsFor, TuningPool } from "./pool.ts";
import { byUrgency, type Review, type Reviewed, reviewed, reviewOf, type ReviewOptions } from "./review.ts";

export interface ReviewRequest extends TuneRequest, ReviewOptions {
  /** For each HPA, as soon as its advice is known. */
  readonly onReviewed: (item: Reviewed, subject: Subject) => Promise<void>;
}

/** The other HPAs get coarse charts, so that the memory and the report stay small in a large cluster. */
const MOST_FINE_CHARTS = 10;
/** Their histories are read together. */
const HPAS_IN_A_BATCH = 6;

export async function tuneHpas(subjects: readonly Subject[], request: ReviewRequest): Promise<Review> {
  const threads = threadsFor(subjects.length);
  const pool = threads > 1 ? new TuningPool(threads) : undefined;
  const fine: Reviewed[] = [];
  const coarse: Reviewed[] = [];

  async function tuneOne(subject: Subject, history: TuneRequest["history"]): Promise<void> {
    const advice = await adviceFor(subject, { ...request, history }, pool ? (...task) => pool.tune(...task) : tune);
    const item = reviewed(subject, advice, request);
    fine.push(item);
    for (const lessUrgent of fine.sort(byUrgency).splice(MOST_FINE_CHARTS))
      coarse.push({ ...lessUrgent, chart: lessUrgent.chart && coarser(lessUrgent.chart) });
    await request.onReviewed(item, subject);
  }

  function tuneBatch(batch: readonly Subject[]): Promise<unknown> {
    const { history } = request;
    const shared = "server" in history ? { ...history, server: new QueryBatch(history.server) } : history;
    return Promise.all(batch.map((subject) => tuneOne(subject, shared)));
  }

  // One batch is read while the threads work on another.
  const queue = new PQueue({ concurrency: 2 });
  try {
    await queue.addAll(batchesOf(subjects).map((batch) => () => tuneBatch(batch)));
  } finally {
    queue.clear();
    await pool?.close();
  }
  return reviewOf([...fine, ...coarse], request);
}

function batchesOf(subjects: readonly Subject[]): Subject[][] {
  return Array.from({ length: Math.ceil(subjects.length / HPAS_IN_A_BATCH) }, (_, batch) =>
    subjects.slice(batch * HPAS_IN_A_BATCH, (batch + 1) * HPAS_IN_A_BATCH),
  );
}

/** Whether Prometheus failed for any HPA, or a flag applied to none of them. */
export function hasFailed({ items }: Review): boolean {
  const unfit = items.some(({ obstacle }) => obstacle?.kind === "UnfitFlag") && items.every(({ review }) => !review);
  return unfit || items.some(({ obstacle }) => obstacle?.kind === "StoreFailure");
}
