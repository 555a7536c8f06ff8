// Writes PromQL, and reads its answers onto a grid of times.
import type { Answer, Series } from "./answer.ts";
import { QueryFailure, type Store } from "./prometheus-server.ts";

export type Matchers = Readonly<Record<string, string>>;

/** Values are quoted text: JSON's escapes are a subset of PromQL's. `extra` is our own matchers. */
export function series(metric: string, matchers: Matchers, ...extra: readonly string[]): string {
  const equal = Object.entries(matchers).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
  return `${metric}{${[...equal, ...extra].join(",")}}`;
}

export function promDuration(ms: number): string {
  return `${Math.ceil(ms / 1000)}s`;
}

export interface Grid {
  readonly start: number;
  readonly stepMs: number;
  readonly length: number;
}

export function timeAt({ start, stepMs }: Grid, step: number): number {
  return start + step * stepMs;
}

export function partOf(grid: Grid, from: number, to: number): Grid {
  return { start: timeAt(grid, from), stepMs: grid.stepMs, length: Math.min(to, grid.length) - from };
}

/** NaN where none of them has a value. */
export function valuesOn({ start, stepMs, length }: Grid, found: readonly Series[]): Float64Array {
  const values = new Float64Array(length).fill(NaN);
  for (const one of found) {
    for (const [seconds, text] of one.values) {
      const value = Number(text);
      if (Number.isFinite(value)) values[Math.round((seconds * 1000 - start) / stepMs)] = value;
    }
  }
  return values;
}

export function timesOf(found: readonly Series[]): number[] {
  return found.flatMap(({ values }) => values.map(([seconds]) => 1000 * seconds));
}

export function countKnown(values: Float64Array | undefined): number {
  return values?.reduce((known, value) => (Number.isNaN(value) ? known : known + 1), 0) ?? 0;
}

/** Prometheus refuses over 11,000 steps. */
export const PAGE_STEPS = 10_000;
/** How often a range that is over one of the store's limits is halved. */
const MOST_HALVINGS = 5;
const PART_LABEL = "hpa_health_part";

/** The queries for one history. */
export class Queries {
  readonly warnings = new Set<string>();
  /** The times, with both ends, whose answer came with a warning and so may lack series. */
  readonly partialRanges: { readonly from: number; readonly to: number }[] = [];
  readonly #server: Store;

  constructor(server: Store) {
    this.#server = server;
  }

  /** The samples as they were scraped, in the time before `at`. */
  async samples(selector: string, spanMs: number, at: number, halvings = MOST_HALVINGS): Promise<readonly Series[]> {
    try {
      const query = `${selector}[${promDuration(spanMs)}]`;
      return (await this.#server.ask("query", { query, time: String(at / 1000) })).result;
    } catch (error) {
      if (!isTooMuch(error) || halvings === 0) throw error;
      return this.samples(selector, spanMs / 2, at, halvings - 1);
    }
  }

  /** With one entry for each set of labels, however many requests it took. */
  async range(query: string, grid: Grid): Promise<Answer> {
    const answers: Answer[] = [];
    for await (const { answer } of this.#pages(query, grid)) answers.push(answer);
    return joined(answers);
  }

  /** Asks several queries in one, and gives the series of each. An answer that may be partial is discarded. */
  async several(queries: readonly string[], grid: Grid): Promise<Series[][]> {
    const { result, warnings } = await this.range(inOne(queries), grid);
    return partsOf(queries, warnings.length === 0 ? result : []);
  }

  /** For series that the replay rests on: the times of an answer that may be partial are added to `partialRanges`. */
  async essential(query: string, grid: Grid): Promise<readonly Series[]> {
    const answers: Answer[] = [];
    for await (const { answer } of this.#essentialPages(query, grid)) answers.push(answer);
    return joined(answers).result;
  }

  /** Asks several such queries in one. A page takes ten times the memory of its values, so none is kept. */
  async severalEssential(queries: readonly string[], grid: Grid): Promise<Float64Array[]> {
    const values = queries.map(() => new Float64Array(grid.length));
    for await (const { answer, part } of this.#essentialPages(inOne(queries), grid)) {
      const firstStep = Math.round((part.start - grid.start) / grid.stepMs);
      for (const [index, found] of partsOf(queries, answer.result).entries())
        values[index]?.set(valuesOn(part, found), firstStep);
    }
    return values;
  }

  async *#essentialPages(query: string, grid: Grid): AsyncGenerator<Page> {
    for await (const page of this.#pages(query, grid)) {
      const { answer, part } = page;
      if (answer.warnings.length > 0) this.partialRanges.push({ from: part.start, to: timeAt(part, part.length - 1) });
      yield page;
    }
  }

  async *#pages(query: string, grid: Grid): AsyncGenerator<Page> {
    for (let from = 0; from < grid.length; from += PAGE_STEPS)
      yield* await this.#page(query, partOf(grid, from, from + PAGE_STEPS), MOST_HALVINGS);
  }

  async #page(query: string, part: Grid, halvings: number): Promise<Page[]> {
    try {
      const answer = await this.#server.ask("query_range", {
        query,
        start: String(part.start / 1000),
        end: String(timeAt(part, part.length - 1) / 1000),
        step: String(part.stepMs / 1000),
      });
      for (const warning of answer.warnings) this.warnings.add(warning);
      return [{ part, answer }];
    } catch (error) {
      if (!isTooMuch(error) || halvings === 0 || part.length === 1) throw error;
      const middle = Math.ceil(part.length / 2);
      const earlier = await this.#page(query, partOf(part, 0, middle), halvings - 1);
      return [...earlier, ...(await this.#page(query, partOf(part, middle, part.length), halvings - 1))];
    }
  }
}

interface Page {
  readonly part: Grid;
  readonly answer: Answer;
}

/** One query that gives the series of all of these, each marked with `label`. */
export function inOne(queries: readonly string[], label = PART_LABEL): string {
  return queries.map((query, index) => `label_replace(${query}, "${label}", "${index}", "", "")`).join(" or ");
}

/** The series of each query, as if it had been asked alone. */
export function partsOf(queries: readonly string[], found: readonly Series[], label = PART_LABEL): Series[][] {
  return queries.map((_, index) =>
    found.flatMap(({ metric: { [label]: part, ...metric }, values }) =>
      part === String(index) ? { metric, values } : [],
    ),
  );
}

function isTooMuch(error: unknown): boolean {
  return error instanceof QueryFailure && error.fault.kind === "too-much";
}

function joined(answers: readonly Answer[]): Answer {
  const byLabels = new Map<string, Series>();
  for (const { metric, values } of answers.flatMap(({ result }) => result)) {
    const labels = JSON.stringify(Object.entries(metric).sort(([a], [b]) => a.localeCompare(b)));
    byLabels.set(labels, { metric, values: byLabels.get(labels)?.values.concat(values) ?? values });
  }
  return { result: [...byLabels.values()], warnings: answers.flatMap(({ warnings }) => warnings) };
}
