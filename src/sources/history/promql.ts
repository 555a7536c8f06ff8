// Writes PromQL, and reads its answers onto a grid of times.
import * as v from "valibot";
import { UsageError } from "../../common/errors.ts";
import { plainText } from "../../common/plain-text.ts";
import type { PrometheusServer } from "./prometheus-server.ts";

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

const SAMPLE = v.tuple([v.number(), v.string()]);
const ANSWER = v.object({
  status: v.string(),
  error: v.optional(v.string()),
  warnings: v.nullish(v.array(v.string()), []),
  isPartial: v.optional(v.boolean()),
  data: v.optional(
    v.object({
      result: v.nullish(
        v.array(
          v.object({
            metric: v.record(v.string(), v.string()),
            values: v.optional(v.custom<[number, string][]>(Array.isArray), []),
            value: v.optional(SAMPLE),
          }),
        ),
        [],
      ),
    }),
  ),
});

export type Series = NonNullable<v.InferOutput<typeof ANSWER>["data"]>["result"][number];

/** Prometheus refuses over 11,000 steps. */
const PAGE_STEPS = 10_000;
/** Thanos and VictoriaMetrics otherwise answer with a part, or with coarser data. Others pass over them. */
const WHOLE_ANSWERS = {
  partial_response: "false",
  dedup: "true",
  max_source_resolution: "0",
  deny_partial_response: "1",
};

/** The queries for one history. */
export class Queries {
  readonly warnings = new Set<string>();
  /** The steps of any grid whose answer came with a warning, and so may lack series. */
  readonly doubted: { readonly from: number; readonly to: number }[] = [];
  readonly #server: PrometheusServer;

  constructor(server: PrometheusServer) {
    this.#server = server;
  }

  async instant(query: string, at: number): Promise<readonly Series[]> {
    return (await this.#ask("query", { query, time: String(at / 1000) })).result;
  }

  /** For a grid that fits one page. */
  async range(query: string, grid: Grid): Promise<readonly Series[]> {
    return (await this.#page(query, grid)).result;
  }

  /** For a query that gives one series. NaN where it has no value. */
  async values(query: string, { start, stepMs, length }: Grid): Promise<Float64Array> {
    const values = new Float64Array(length).fill(NaN);
    for (let from = 0; from < length; from += PAGE_STEPS) {
      const to = Math.min(length, from + PAGE_STEPS);
      const { result, isWhole } = await this.#page(query, { start: start + from * stepMs, stepMs, length: to - from });
      if (!isWhole) this.doubted.push({ from, to });
      for (const [seconds, value] of result[0]?.values ?? []) {
        if (Number.isFinite(Number(value))) values[Math.round((seconds * 1000 - start) / stepMs)] = Number(value);
      }
    }
    return values;
  }

  #page(query: string, { start, stepMs, length }: Grid): Promise<{ result: Series[]; isWhole: boolean }> {
    const [from, end, step] = [start, start + (length - 1) * stepMs, stepMs].map((ms) => String(ms / 1000)) as [
      string,
      string,
      string,
    ];
    return this.#ask("query_range", { query, start: from, end, step });
  }

  async #ask(
    endpoint: "query" | "query_range",
    parameters: Readonly<Record<string, string>>,
  ): Promise<{ result: Series[]; isWhole: boolean }> {
    const { name } = this.#server;
    const { success, output } = v.safeParse(
      ANSWER,
      await this.#server.get(endpoint, { ...parameters, ...WHOLE_ANSWERS }),
    );
    if (!success)
      throw new UsageError(`${name} does not answer as a Prometheus does; give --prometheus the base URL of its API`);
    if (output.status !== "success" || !output.data) {
      throw new UsageError(
        `Prometheus at ${name} failed a query: ${plainText(output.error ?? output.status)}; try again, or with a later --since`,
      );
    }
    const warnings = output.isPartial ? [...output.warnings, "the answer is partial"] : output.warnings;
    for (const warning of warnings) this.warnings.add(plainText(warning, 120));
    return { result: output.data.result, isWhole: warnings.length === 0 };
  }
}
