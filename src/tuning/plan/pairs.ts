// Which autoscaler before a change is which after it.
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { changeOf } from "./change.ts";
import type { Side } from "./side.ts";

/** Without `before` it is new, and without `after` it is removed. */
export type Pair =
  { readonly before?: Side; readonly after: Side } | { readonly before: Side; readonly after?: undefined };

export function sideShown(pair: Pair): Side {
  return pair.after ?? pair.before;
}

function workloadKey({ hpa: { namespace, targetRef } }: Side): string {
  return `${targetRef.kind.toLowerCase()} ${keyOf({ namespace, name: targetRef.name })}`;
}

/** Environments share names, so the source counts first. One that has moved or was renamed is found after that. */
export function pairsOf(befores: readonly Side[], afters: readonly Side[]): Pair[] {
  const [oldOnes, newOnes] = [new Set(befores), new Set(afters)];
  const pairs: Pair[] = [];

  function pair(before: Side, after: Side): void {
    pairs.push({ before, after });
    oldOnes.delete(before);
    newOnes.delete(after);
  }

  function pairBy(keyOfSide: (side: Side) => string): void {
    const candidates = groupBy(oldOnes, keyOfSide);
    for (const [key, [after, rival]] of groupBy(newOnes, keyOfSide)) {
      const [before, other] = candidates.get(key) ?? [];
      if (before && after && !rival && !other) pair(before, after);
    }
  }

  function pairUnchanged(): void {
    const sameNamed = groupBy(oldOnes, ({ hpa }) => keyOf(hpa));
    for (const after of newOnes) {
      const before = sameNamed.get(keyOf(after.hpa))?.find((one) => oldOnes.has(one) && !changeOf(one, after));
      if (before) pair(before, after);
    }
  }

  pairBy(({ hpa, source }) => `${keyOf(hpa)} ${source}`);
  pairBy((side) => `${workloadKey(side)} ${side.source}`);
  pairUnchanged();
  pairBy(({ hpa }) => keyOf(hpa));
  pairBy(workloadKey);
  return [...pairs, ...Array.from(newOnes, (after) => ({ after })), ...Array.from(oldOnes, (before) => ({ before }))];
}

/** A cluster is one environment, so each HPA of that name in the files is compared with the cluster's one. */
export function pairsWithCluster(live: readonly Side[], afters: readonly Side[]): Pair[] {
  const byName = new Map(live.map((side) => [keyOf(side.hpa), side]));
  const named = new Set(afters.map(({ hpa }) => keyOf(hpa)));
  const byWorkload = groupBy(
    live.filter(({ hpa }) => !named.has(keyOf(hpa))),
    workloadKey,
  );
  return afters.map((after) => ({
    before: byName.get(keyOf(after.hpa)) ?? byWorkload.get(workloadKey(after))?.[0],
    after,
  }));
}
