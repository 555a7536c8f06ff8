import type { Score } from "../../simulation/score.ts";

/** Against other settings, over the same hours. The cores and GiB are the requested ones, on average. Negative where it costs. */
export interface Saving {
  readonly replicaHours: number;
  readonly cores?: number;
  readonly memoryGib?: number;
  /** For a month, where a price was given. */
  readonly money?: number;
}

/** The monthly price of one core and of one GiB. */
export interface Price {
  readonly cpu: number;
  readonly memory: number;
}

/** The usual ratio of cloud prices. It only ranks one saving against another. */
const GIB_FOR_A_CORE = 7.5;

/** Cores and memory as one amount. */
export function inCores(cores = 0, memoryGib = 0): number {
  return cores + memoryGib / GIB_FOR_A_CORE;
}

/** Pods whose requests are not known have no price. */
export function priced(saving: Saving, price: Price | undefined): Saving {
  const { cores, memoryGib } = saving;
  if (!price || (cores ?? memoryGib) === undefined) return saving;
  return { ...saving, money: (cores ?? 0) * price.cpu + (memoryGib ?? 0) * price.memory };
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
