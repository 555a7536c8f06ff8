import type { Tls } from "../e2e/harness/https-server.ts";

const format = (value: number) => (Number.isInteger(value) || value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const misses: string[] = [];

/** Prints the figures of one part as they come, each against its limit if it has one. */
export function reporter(part: string) {
  return (figure: string, value: number, unit: string, limit?: number) => {
    const missed = limit !== undefined && !(value <= limit);
    if (missed) misses.push(`${part}: ${figure}`);
    const verdict = limit === undefined ? "" : `${missed ? "MISSES" : "holds"} (limit ${limit})`;
    console.log(`${part.padEnd(8)} ${figure.padEnd(68)} ${format(value).padStart(7)} ${unit.padEnd(5)} ${verdict}`);
  };
}

export type Report = ReturnType<typeof reporter>;

export function percentile(values: readonly number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

/** What each part is given. */
export interface Run {
  report: Report;
  tls: Tls;
  /** Shrinks the clusters, for a quick look. */
  scale: number;
  soakSeconds: number;
  /** A folder of CSVs to tune on, instead of generated loads. */
  traces?: string;
}
