// One run of `tune`.
import { availableParallelism } from "node:os";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { coarser } from "../../tuning/chart.ts";
import type { Saving } from "../../tuning/model/saving.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { type Outcome, tune } from "../../tuning/tune.ts";
import { type Advice, adviceFor, type AdvisedOption, STORE_FAILED, type TuneRequest, UNFIT_FLAG } from "./advice.ts";
import { TuningPool } from "./pool.ts";
import PQueue from "p-queue";

export interface Review {
  /** At risk, worst first; then by the cores to be saved. */
  readonly items: readonly Reviewed[];
  readonly totals: Totals;
  /** For each value of the label, in the order of their first items. Those without the label have no value. */
  readonly groups?: readonly (Totals & { readonly label: string; readonly value?: string })[];
}

export interface Reviewed extends Advice {
  /** That of the option that saves the most, `rightsized` included. */
  readonly bestSaving?: Saving;
  /** The one to take. */
  readonly recommendedOption?: AdvisedOption;
  readonly shareAboveCeiling?: number;
}

/** The cores are means over each history, and what is saved is that of the recommended options, less what those cost. */
export interface Totals {
  readonly hpas: number;
  readonly atRisk: number;
  readonly cannotTell: number;
  readonly requestedCores: number;
  readonly usedCores: number;
  readonly savedCores: number;
  readonly savedMemoryGib: number;
}

export interface ReviewRequest extends TuneRequest {
  readonly groupBy?: string;
  readonly onProgress: (done: number) => void;
}

/** The others get coarse ones, so that the memory and the report stay small in a large cluster. */
const MOST_FINE_CHARTS = 10;
const OUTCOMES: readonly Outcome[] = ["Improvable", "KeepAsIs", "CannotTell"];

export async function tuneHpas(subjects: readonly Subject[], request: ReviewRequest): Promise<Review> {
  const threads = Math.min(subjects.length, availableParallelism());
  const pool = threads > 1 ? new TuningPool(threads) : undefined;
  // One more than the threads, so that a history is being read while they work.
  const queue = new PQueue({ concurrency: threads + 1 });
  const { groupBy: label } = request;
  let items: Reviewed[] = [];
  try {
    await queue.addAll(
      subjects.map((subject) => async () => {
        const advice = await adviceFor(subject, request, pool ? (...task) => pool.tune(...task) : tune);
        items = [...items, { ...reviewed(advice), group: label && labelOf(subject, label) }]
          .sort(byUrgency)
          .map((each, rank) =>
            rank < MOST_FINE_CHARTS || !each.chart ? each : { ...each, chart: coarser(each.chart) },
          );
        request.onProgress(items.length);
      }),
    );
  } finally {
    queue.clear();
    await pool?.close();
  }
  const groups = Array.from(
    groupBy(items, ({ group }) => group),
    ([value, members]) => ({ label: label ?? "", value, ...totalsOf(members) }),
  );
  return {
    items,
    totals: totalsOf(items),
    groups: label ? groups : undefined,
  };
}

/** Whether the store failed for any HPA, or a flag fitted none. */
export function hasFailed({ items }: Review): boolean {
  const unfit = items.some(({ obstacle }) => obstacle?.cause === UNFIT_FLAG) && items.every(({ review }) => !review);
  return unfit || items.some(({ obstacle }) => obstacle?.cause === STORE_FAILED);
}

function labelOf({ hpa, owners, target }: Subject, key: string): string | undefined {
  const labels = { ...target?.asWritten?.labels, ...owners.scaledObject?.asWritten?.labels, ...hpa.asWritten?.labels };
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function reviewed(advice: Advice): Reviewed {
  const { options, recommended, review } = advice;
  return {
    ...advice,
    bestSaving: options.map(({ saving }) => saving).sort(byMost)[0],
    recommendedOption: options.find(({ goal }) => goal === recommended),
    shareAboveCeiling: review && review.lived.hoursAboveCeiling / review.span.hours,
  };
}

function byMost(a: Saving | undefined, b: Saving | undefined): number {
  const leads = (["cores", "memoryGib", "replicaHours"] as const).map((what) => (b?.[what] ?? 0) - (a?.[what] ?? 0));
  return leads.find(Boolean) ?? 0;
}

function byUrgency(a: Reviewed, b: Reviewed): number {
  const riskOf = ({ atRisk, shareAboveCeiling = 0 }: Reviewed): number => (atRisk ? shareAboveCeiling : -1);
  return (
    riskOf(b) - riskOf(a) ||
    OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
    byMost(a.recommendedOption?.saving, b.recommendedOption?.saving) ||
    keyOf(a).localeCompare(keyOf(b), "en")
  );
}

function totalsOf(items: readonly Reviewed[]): Totals {
  const sum = (amountOf: (item: Reviewed) => number | boolean | undefined): number =>
    items.reduce((total, item) => total + Number(amountOf(item) ?? 0), 0);
  const saved = (what: "cores" | "memoryGib"): number =>
    sum(({ recommendedOption }) => recommendedOption?.saving[what]);
  return {
    hpas: items.length,
    atRisk: sum(({ atRisk }) => atRisk),
    cannotTell: sum(({ outcome }) => outcome === "CannotTell"),
    requestedCores: sum(({ usage }) => usage?.requestedCores),
    usedCores: sum(({ usage }) => usage?.usedCores),
    savedCores: saved("cores"),
    savedMemoryGib: saved("memoryGib"),
  };
}
