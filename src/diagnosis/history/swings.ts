// Patterns in the history of replica changes.
import type { ReplicaChange } from "../../api/hpa-health.ts";

/** A smaller move, as a share of the replicas, is noise: 100 to 102 and back is no swing. */
const LEAST_SWING = 0.1;

/** A run of the HPA's own changes in one direction. */
export interface Swing {
  readonly from: number;
  readonly to: number;
  readonly startedAt: number;
}

export interface Reversal {
  readonly before: Swing;
  readonly after: Swing;
}

export function isUp({ from, to }: { readonly from: number; readonly to: number }): boolean {
  return to > from;
}

/**
 * Each time since `from` that the HPA reversed its own direction. Reaching zero restarts the count, since a worker that
 * scales from zero and back for each batch is working as intended.
 */
export function reversalsSince(history: readonly ReplicaChange[], from: number): Reversal[] {
  const sinceRest = history.slice(history.findLastIndex(({ to }) => to === 0) + 1);
  return ownRuns(sinceRest).flatMap((run) => {
    const large = joinSameDirection(run).filter((s) => Math.abs(s.to - s.from) >= LEAST_SWING * Math.max(s.from, s.to));
    const swings = joinSameDirection(large);
    return swings.flatMap((after, index) => {
      const before = swings[index - 1];
      return before && after.startedAt >= from ? [{ before, after }] : [];
    });
  });
}

/**
 * The HPA's own changes, split wherever another writer or a changed bound set the count, and without the changes that
 * only undid that.
 */
function ownRuns(history: readonly ReplicaChange[]): Swing[][] {
  const runs: Swing[][] = [[]];
  let undoing: ReplicaChange | undefined;
  for (const change of history) {
    if (change.by !== "Autoscaler" || change.forcedBy) {
      runs.push([]);
      undoing = change.by === "Other" ? change : undefined;
    } else if (!undoing || isUp(undoing) === isUp(change)) {
      undoing = undefined;
      runs.at(-1)?.push({ from: change.from, to: change.to, startedAt: Date.parse(change.time) });
    }
  }
  return runs;
}

function joinSameDirection(swings: readonly Swing[]): Swing[] {
  const joined: Swing[] = [];
  for (const swing of swings) {
    const last = joined.at(-1);
    if (last && isUp(last) === isUp(swing)) joined[joined.length - 1] = { ...last, to: swing.to };
    else joined.push(swing);
  }
  return joined;
}

/**
 * Changes by another writer since `from` that the HPA then undid. A change to or from zero turns the workload off or
 * on, and is not a conflict.
 */
export function overwritesSince(history: readonly ReplicaChange[], from: number): ReplicaChange[] {
  return history.filter((change, index) => {
    const next = history[index + 1];
    const undone = next?.by === "Autoscaler" && isUp(next) !== isUp(change);
    return change.by === "Other" && undone && change.from > 0 && change.to > 0 && Date.parse(change.time) >= from;
  });
}
