// Reads one HPA's series onto the grid of its history.
import type { Selectors } from "./selectors.ts";
import { countKnown, type Grid, promDuration, type Queries, valuesOn } from "./promql.ts";

/** For an exporter other than kube-state-metrics, which may be scraped less often: three scrapes of a minute. */
const SLOW_SCRAPES_MS = 180_000;

export class SeriesReader {
  readonly queries: Queries;
  readonly select: Selectors;
  readonly grid: Grid;
  readonly scrapeMs: number;

  constructor(queries: Queries, select: Selectors, grid: Grid, scrapeMs: number) {
    this.queries = queries;
    this.select = select;
    this.grid = grid;
    this.scrapeMs = scrapeMs;
  }

  /** A window in which cAdvisor and KEDA have several samples. */
  get wideWindowMs(): number {
    return Math.max(4 * this.scrapeMs, SLOW_SCRAPES_MS, this.grid.stepMs);
  }

  /** A plain selector would repeat the last sample for five minutes of a gap. */
  latest(selector: string, windowMs = Math.max(2.5 * this.scrapeMs, this.grid.stepMs)): string {
    return `max(last_over_time(${selector}[${promDuration(windowMs)}]))`;
  }

  /** For a query that gives one series. NaN where it has no value. */
  async values(query: string): Promise<Float64Array> {
    return valuesOn(this.grid, await this.queries.essential(query, this.grid));
  }

  /** Of the first source that covers most of the `wanted` steps, or else of the one that covers the most. */
  async fullest<Found extends { readonly values: Float64Array }>(
    sources: readonly (() => Promise<Found>)[],
    wanted: number,
  ): Promise<Found | undefined> {
    let best: Found | undefined;
    for (const read of sources) {
      if (countKnown(best?.values) > 0.8 * wanted) break;
      const found = await read();
      if (countKnown(found.values) > countKnown(best?.values)) best = found;
    }
    return best;
  }
}
