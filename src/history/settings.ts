// The bounds, targets and requests that were in force at each step.
import type { Metric } from "../autoscaling/objects.ts";
import { median } from "../common/median.ts";
import type { SettingsPeriod } from "../tuning/model/history.ts";
import { partOf, valuesOn } from "./promql.ts";
import type { SeriesReader } from "./series-reader.ts";

/** In Prometheus' units, with a value at every step. What was never recorded is undefined. */
export interface RecordedSettings {
  readonly min?: Float64Array;
  readonly max?: Float64Array;
  readonly targets: readonly (Float64Array | undefined)[];
  readonly requests: readonly (Float64Array | undefined)[];
}

/** Settings seldom change, so they are sampled at this many points, and read in full only around a change. */
const COARSE_SAMPLES = 1000;
/** While pods are replaced, their median request may alternate. */
const ROLLOUT_MS = 300_000;
/** From this percentage up, the fraction that the controller cuts off is a small part of it. */
const PRECISE_PERCENT = 20;
const REQUEST_TOLERANCE = 0.1;

export async function readSettings(reader: SeriesReader, metrics: readonly Metric[]): Promise<RecordedSettings> {
  const { select, grid, queries } = reader;
  const stride = Math.ceil(grid.length / COARSE_SAMPLES);
  // The last sample falls on the last step, or after it.
  const coarse = { ...grid, stepMs: stride * grid.stepMs, length: Math.ceil((grid.length - 1) / stride) + 1 };
  const bounds = ["spec_min_replicas", "spec_max_replicas"].map((suffix) => `max(${select.ofHpa(suffix)})`);
  const targets = metrics.map((metric) => `max(${select.target(metric)})`);
  const utilizations = metrics.filter(({ target }) => target.type === "Utilization");
  const all = [
    ...bounds,
    ...targets,
    ...utilizations.flatMap((metric) => Object.values(requestQueries(reader, metric))),
  ];
  const found = await queries.several(all, coarse);
  const samplesOf = (query: string): Float64Array => valuesOn(coarse, found[all.indexOf(query)] ?? []);

  async function follow(query: string): Promise<Float64Array | undefined> {
    const samples = samplesOf(query);
    const values = new Float64Array(grid.length).fill(NaN);
    for (const [sample, value] of samples.entries()) values[sample * stride] = value;
    const changing = spanOfChanges(samples);
    if (changing) {
      const part = partOf(grid, changing.from * stride, changing.to * stride + 1);
      const { result, warnings } = await queries.range(query, part);
      if (warnings.length === 0) values.set(valuesOn(part, result), changing.from * stride);
    }
    return filled(values);
  }

  async function followRequest(metric: Metric): Promise<Float64Array | undefined> {
    if (!utilizations.includes(metric)) return undefined;
    const { recorded, implied } = requestQueries(reader, metric);
    // Requests of the whole pod, and sidecars whose series are dropped, are not in the sum of the containers.
    const ratios = samplesOf(implied)
      .map(dividedBy(samplesOf(recorded)))
      .filter(Number.isFinite);
    if (Math.abs((median([...ratios]) ?? 1) - 1) > REQUEST_TOLERANCE) return undefined;
    const requests = await follow(recorded);
    return requests && settled(requests, Math.ceil(ROLLOUT_MS / grid.stepMs));
  }

  const [min, max] = await Promise.all(bounds.map(follow));
  return {
    min,
    max,
    targets: await Promise.all(targets.map(follow)),
    requests: await Promise.all(metrics.map(followRequest)),
  };
}

/** The median is not moved by an evicted pod of an older revision, which keeps its series. */
function requestQueries({ select }: SeriesReader, metric: Metric): { recorded: string; implied: string } {
  const containers = select.ofContainers("resource_requests", { resource: metric.name }, String, metric.container);
  const percent = `max(${select.reading(metric, "utilization")} >= ${PRECISE_PERCENT})`;
  return {
    recorded: `quantile(0.5, sum by (pod) (${containers}))`,
    implied: `100 * max(${select.reading(metric, "average")}) / ${percent}`,
  };
}

function dividedBy(divisors: Float64Array): (value: number, index: number) => number {
  return (value, index) => value / (divisors[index] ?? NaN);
}

/** The span from the sample before the first change to the sample after the last. Undefined if nothing changed. */
function spanOfChanges(samples: Float64Array): { from: number; to: number } | undefined {
  const known = [...samples.keys()].filter((sample) => !Number.isNaN(samples[sample]));
  const changes = known
    .slice(1)
    .map((to, before) => ({ from: known[before] ?? 0, to }))
    .filter(({ from, to }) => milli(samples[from]) !== milli(samples[to]));
  const [first, last] = [changes[0], changes.at(-1)];
  return first && last && { from: first.from, to: last.to };
}

/** A setting holds through a gap, and before its first record. */
function filled(values: Float64Array): Float64Array | undefined {
  let held = values.find(Number.isFinite);
  return held === undefined ? undefined : values.map((value) => (held = Number.isNaN(value) ? held : value) ?? NaN);
}

/** A new value counts only if it then lasts for that many steps. */
function settled(values: Float64Array, steps: number): Float64Array {
  let held = values[0] ?? NaN;
  return values.map((value, step) => {
    if (value !== held && values.subarray(step, step + steps).every((next) => next === value)) held = value;
    return held;
  });
}

function milli(value: number | undefined): number | undefined {
  return value === undefined ? undefined : Math.round(1000 * value);
}

/** The periods of unchanged settings over the steps from `first` to `last`, each of which is `syncsEach` syncs. */
export function settingsPeriodsOf(
  { min, max, targets, requests }: RecordedSettings,
  metrics: readonly Metric[],
  { first, last, syncsEach }: { readonly first: number; readonly last: number; readonly syncsEach: number },
): SettingsPeriod[] | undefined {
  const recorded = [min, max, ...targets, ...requests].filter((values) => values !== undefined);
  if (recorded.length === 0) return undefined;
  const periods: SettingsPeriod[] = [];
  for (let step = first; step <= last; step++) {
    if (step > first && recorded.every((values) => milli(values[step]) === milli(values[step - 1]))) continue;
    periods.push({
      from: (step - first) * syncsEach,
      min: min?.[step],
      max: max?.[step],
      targets: targets.map((values, index) =>
        metrics[index]?.target.type === "Utilization" ? values?.[step] : milli(values?.[step]),
      ),
      requests: requests.map((values) => milli(values?.[step])),
    });
  }
  return periods;
}
