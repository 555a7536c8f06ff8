import { formatSpan } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { momentText } from "../common/time-text.ts";
import type { LoadHistory } from "../tuning/model/history.ts";

/** A time, or a duration before the end of what there is. */
export type Moment = { readonly at: number } | { readonly agoMs: number };

export interface TimeRange {
  readonly since?: Moment;
  readonly until?: Moment;
}

/** A history, with whole sentences on where it is from and what it lacks. */
export interface ReadHistory {
  readonly history: LoadHistory;
  readonly notes: readonly string[];
}

/** This HPA's history is missing, or cannot be told from another's. Other HPAs may still have theirs. */
export class NoHistory extends UsageError {
  /** The message for a command that cannot take the load from a file. */
  readonly withoutLoadFile: string;

  constructor(problem: string, { fix, loadFileHelps = false }: NextSteps = {}) {
    const loadFile = loadFileHelps ? "give the load with --load" : undefined;
    super(withFixes(problem, [fix, loadFile]));
    this.withoutLoadFile = withFixes(problem, [fix]);
  }
}

export interface NextSteps {
  /** What to do about Prometheus or the query. */
  readonly fix?: string;
  readonly loadFileHelps?: boolean;
}

function withFixes(problem: string, fixes: readonly (string | undefined)[]): string {
  const offered = fixes.filter((fix) => fix !== undefined);
  return offered.length > 0 ? `${problem}; ${offered.join(", or ")}` : problem;
}

/** The store failed, and went on failing when asked again. Nothing is known of this HPA, and the run is incomplete. */
export class StoreFailure extends UsageError {}

/** Half a year at the default sync period. It bounds the memory and the time of a replay. */
const MOST_SYNCS = 1_100_000;

export function resolveMoment(moment: Moment, end: number): number {
  return "at" in moment ? moment.at : end - moment.agoMs;
}

/** How many syncs there are from `start` to `end`, both included. */
export function syncsBetween(start: number, end: number, syncPeriodMs: number): number {
  const syncs = Math.floor((end - start) / syncPeriodMs) + 1;
  if (syncs <= MOST_SYNCS) return syncs;
  const [span, limit] = [end - start, MOST_SYNCS * syncPeriodMs].map(formatSpan);
  throw new UsageError(
    `the history spans ${span}, which is over the limit of ${limit} at this sync period. Narrow it with --since.`,
  );
}

export function spanText(start: number, end: number): string {
  return `${formatSpan(end - start)}, from ${momentText(start)} to ${momentText(end)} UTC`;
}
