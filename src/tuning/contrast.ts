// One run against today's, as far as a reader needs to know.
import { peakOf } from "./model/spans.ts";
import type { Replay, Run } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import type { Span } from "./model/spans.ts";
import { gains, type SettingsGoal } from "./search/goals.ts";

export interface Contrast {
  readonly span: Span;
  readonly today: Score;
  readonly other: Score;
  /** Whether they differ by enough to matter, for better or worse. */
  readonly differs: { readonly overload: boolean; readonly reversals: boolean };
}

export function contrastOf(span: Span, today: Score, other: Score): Contrast {
  const differsIn = (goal: SettingsGoal): boolean => gains(goal, today, other) || gains(goal, other, today);
  return { span, today, other, differs: { overload: differsIn("safer"), reversals: differsIn("calmer") } };
}

export interface ReplicaRange {
  readonly least: number;
  readonly most: number;
  /** Within a minute. */
  readonly steepestFall?: { readonly from: number; readonly to: number };
}

export function rangeOf(base: Replay, run: Run): ReplicaRange {
  const replicasAt = (sync: number): number => run.replicas[sync] ?? 0;
  const most = peakOf(base, replicasAt);
  return { least: most - peakOf(base, (sync) => most - replicasAt(sync)), most, steepestFall: steepestFall(base, run) };
}

function steepestFall({ stretches, settings }: Replay, { replicas }: Run): { from: number; to: number } | undefined {
  const reach = Math.ceil(60_000 / settings.syncPeriodMs);
  let steepest = { from: 0, to: 0 };
  for (const stretch of stretches) {
    for (let sync = stretch.from; sync < stretch.to; sync++) {
      const from = replicas[sync] ?? 0;
      const to = replicas[Math.min(stretch.to - 1, sync + reach)] ?? 0;
      if (from - to > steepest.from - steepest.to) steepest = { from, to };
    }
  }
  return steepest.from > steepest.to ? steepest : undefined;
}
