import type { Score } from "../../simulation/score.ts";

/** Against other settings, over the same hours. The cores and GiB are the requested ones, on average. Negative where it costs. */
export interface Saving {
  readonly replicaHours: number;
  readonly cores?: number;
  readonly memoryGib?: number;
}

export function savingOf(today: Score, other: Score, hours: number): Saving {
  const mean = (measure: "coreHours" | "memoryGibHours"): number | undefined =>
    today[measure] && (today[measure] - (other[measure] ?? 0)) / hours;
  return {
    replicaHours: today.replicaHours - other.replicaHours,
    cores: mean("coreHours"),
    memoryGib: mean("memoryGibHours"),
  };
}
