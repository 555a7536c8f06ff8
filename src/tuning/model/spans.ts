// The parts of a history in which the load is known.
import type { Replay } from "../../simulation/model.ts";

export function knownSyncs({ stretches }: Replay): number {
  return stretches.reduce((total, { from, to }) => total + to - from, 0);
}

export function hoursOf({ settings }: Pick<Replay, "settings">, syncs: number): number {
  return (syncs * settings.syncPeriodMs) / 3_600_000;
}

export function knownHours(base: Replay): number {
  return hoursOf(base, knownSyncs(base));
}

export function countSyncs({ stretches }: Replay, holds: (sync: number) => boolean): number {
  let syncs = 0;
  for (const { from, to } of stretches) for (let sync = from; sync < to; sync++) syncs += Number(holds(sync));
  return syncs;
}

export function peakOf({ stretches }: Replay, valueAt: (sync: number) => number): number {
  let peak = 0;
  for (const { from, to } of stretches) for (let sync = from; sync < to; sync++) peak = Math.max(peak, valueAt(sync));
  return peak;
}

/** The sync before which this share of the known ones lies. */
export function syncAtShare(base: Replay, share: number): number {
  let left = Math.round(knownSyncs(base) * share);
  for (const { from, to } of base.stretches) {
    if (left <= to - from) return from + left;
    left -= to - from;
  }
  return 0;
}

export function until(base: Replay, end: number): Replay {
  const stretches = base.stretches
    .filter(({ from }) => from < end)
    .map((one) => ({ ...one, to: Math.min(one.to, end) }));
  return { ...base, stretches };
}

/** A stretch that is cut begins with the count that it had at its own start. */
export function since(base: Replay, start: number): Replay {
  const stretches = base.stretches
    .filter(({ to }) => to > start)
    .map((one) => ({ ...one, from: Math.max(one.from, start) }));
  return { ...base, stretches };
}

/** What a score is to be read against. */
export interface Span {
  readonly hours: number;
  /** For a queue. */
  readonly maxWaitSeconds?: number;
}

export function spanOf(base: Replay): Span {
  return { hours: knownHours(base), maxWaitSeconds: base.queue && base.queue.maxWaitMs / 1000 };
}
