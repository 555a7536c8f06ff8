// One run of `tune`.
import { availableParallelism } from "node:os";
import PQueue from "p-queue";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { coarser } from "../../tuning/chart.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import { type Outcome, type Saving, tune } from "../../tuning/tune.ts";
import { type Advice, adviceFor, STORE_FAILED, type TuneRequest, UNFIT_FLAG } from "./advice.ts";
import { TuningPool } from "./pool.ts";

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
}

/** The cores are means over each history, and the options are alternatives, of which the best counts. */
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
        items = [...items, { ...advice, group: label && labelOf(subject, label), bestSaving: bestSavingOf(advice) }]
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
  const unfit = items.some(({ cause }) => cause === UNFIT_FLAG) && items.every(({ current }) => !current);
  return unfit || items.some(({ cause }) => cause === STORE_FAILED);
}

function labelOf({ hpa, owners, target }: Subject, key: string): string | undefined {
  const labels = { ...target?.asWritten?.labels, ...owners.scaledObject?.asWritten?.labels, ...hpa.asWritten?.labels };
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function bestSavingOf({ options }: Advice): Saving | undefined {
  return options.map(({ saving }) => saving).sort(byMost)[0];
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
    byMost(a.bestSaving, b.bestSaving) ||
    keyOf(a).localeCompare(keyOf(b), "en")
  );
}

function totalsOf(items: readonly Reviewed[]): Totals {
  const sum = (amountOf: (item: Reviewed) => number | boolean | undefined): number =>
    items.reduce((total, item) => total + Number(amountOf(item) ?? 0), 0);
  // What ending a risk costs is no part of what can be saved.
  const saved = (what: "cores" | "memoryGib"): number => sum(({ atRisk, bestSaving }) => !atRisk && bestSaving?.[what]);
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
