// Reads one HPA's series onto the grid of its history.
import type { Location } from "./locate.ts";
import type { Selectors } from "./selectors.ts";
import { countKnown, type Grid, promDuration, type Queries, valuesOn } from "./promql.ts";

/** For an exporter other than kube-state-metrics, which may be scraped less often: three scrapes of a minute. */
const SLOW_SCRAPES_MS = 180_000;

export class SeriesReader {
  readonly queries: Queries;
  readonly select: Selectors;
  readonly grid: Grid;
  readonly scrapeMs: number;
  readonly #hasCopies: boolean;
  readonly #readAhead = new Map<string, Float64Array | undefined>();

  constructor(queries: Queries, select: Selectors, grid: Grid, { scrapeMs, hasCopies }: Location) {
    this.queries = queries;
    this.select = select;
    this.grid = grid;
    this.scrapeMs = scrapeMs;
    this.#hasCopies = hasCopies;
  }

  /** A window in which cAdvisor and KEDA have several samples. */
  get wideWindowMs(): number {
    return Math.max(4 * this.scrapeMs, SLOW_SCRAPES_MS, this.grid.stepMs);
  }

  /**
   * A plain selector would repeat the last sample for five minutes of a gap. Of copies, the one that was scraped last is
   * taken: the highest of each series would pair one copy's pods with the mean that another had before they came.
   */
  latest(selector: string, windowMs = Math.max(2.5 * this.scrapeMs, this.grid.stepMs)): string {
    const last = `last_over_time(${selector}[${promDuration(windowMs)}])`;
    if (!this.#hasCopies) return `max(${last})`;
    const newest = `timestamp(${selector}) == scalar(max(timestamp(${selector})))`;
    return `(max(${last} and ${newest}) or max(${last}))`;
  }

  /** In one request, so that their values belong together even where each request may go to another replica. */
  async readAhead(queries: readonly string[]): Promise<void> {
    const found = await this.queries.severalEssential(queries, this.grid);
    for (const [index, query] of queries.entries()) this.#readAhead.set(query, found[index]);
  }

  /** For a query that gives one series. NaN where it has no value. */
  async values(query: string): Promise<Float64Array> {
    return this.#readAhead.get(query)?.slice() ?? valuesOn(this.grid, await this.queries.essential(query, this.grid));
  }

  /**
   * Reads the sources in order, and returns the first that covers most of the `wanted` steps, or else the one that
   * covers the most.
   */
  async bestCovered<Found extends { readonly values: Float64Array }>(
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
