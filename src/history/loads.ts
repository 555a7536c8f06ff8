// A metric's total over all pods, from the HPA's own reading or, failing that, from cAdvisor.
import type { Metric } from "../autoscaling/objects.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { promDuration } from "./promql.ts";
import { countOfPods, podCountQueries, type Recording } from "./recording.ts";
import type { SeriesReader } from "./series-reader.ts";
import { totalsOf } from "./totals.ts";

export const CPU_SECONDS = "container_cpu_usage_seconds_total";
export const WORKING_SET = "container_memory_working_set_bytes";
const ALL_PODS = ["status_replicas"];

export interface RecordedLoad {
  /** In the metric's own unit. */
  readonly values: Float64Array;
  /** Present if the values come from cAdvisor: the time that each value spans. */
  readonly cadvisorMs?: number;
}

export interface LoadContext {
  readonly reader: SeriesReader;
  readonly recording: Recording;
  /** How many steps a reading may be older than the count of pods beside it. */
  readonly lag: number;
}

type Source = () => Promise<RecordedLoad>;

/** `requests` is what a Utilization target divided by at each step, in the metric's own unit. */
export function readLoad(
  context: LoadContext,
  metric: Metric,
  requests?: Float64Array,
): Promise<RecordedLoad | undefined> {
  const { reader } = context;
  const reading = (type: "average" | "utilization"): Promise<Float64Array> =>
    reader.values(reader.latest(reader.select.reading(metric, type)));
  const sources: Source[] = [async () => ({ values: await totalOf(context, metric, await reading("average")) })];
  if (requests) {
    sources.push(async () => {
      // The controller cuts off the percentage's fraction, which was a half on average.
      const percentages = (await reading("utilization")).map((percent) => percent + 0.5);
      const means = percentages.map((percent, step) => (percent / 100) * (requests[step] ?? NaN));
      return { values: await totalOf(context, metric, means) };
    });
  }
  return bestCoveredOf(context, [...sources, ...sourcesInCadvisor(context, metric)]);
}

/** From cAdvisor alone. */
export function readUsage(context: LoadContext, metric: Metric): Promise<RecordedLoad | undefined> {
  return bestCoveredOf(context, sourcesInCadvisor(context, metric));
}

/** The queries for the loads, if the store has the HPA's own readings. */
export function loadQueries(reader: SeriesReader, metrics: readonly Metric[]): string[] {
  const means = metrics.map((metric) => reader.latest(reader.select.reading(metric, "average")));
  return metrics.every((metric) => isResource(metric)) ? means : [...means, ...podCountQueries(reader, ALL_PODS)];
}

function bestCoveredOf(
  { reader, recording }: LoadContext,
  sources: readonly Source[],
): Promise<RecordedLoad | undefined> {
  return reader.bestCovered(sources, recording.replicas.filter((count) => count > 0).length);
}

function sourcesInCadvisor(context: LoadContext, metric: Metric): Source[] {
  if (isResource(metric, "cpu")) return cpuOfCadvisor(context.reader, metric);
  return isResource(metric, "memory") ? memoryOfCadvisor(context, metric) : [];
}

async function totalOf(
  { reader, recording, lag }: LoadContext,
  metric: Metric,
  means: Float64Array,
): Promise<Float64Array> {
  const { replicas, ready, asked } = recording;
  // Memory does not divide, so its use in each pod must come back exactly when the total is divided again.
  if (isResource(metric, "memory")) return means.map((mean, step) => mean * (ready[step] || NaN));
  const pods = isResource(metric, "cpu") ? ready : await countOfPods(reader, ALL_PODS, replicas);
  return totalsOf(means, pods ?? replicas, asked, lag);
}

/** A narrow window keeps more of a burst, but is empty where cAdvisor is scraped less often than the HPA. */
function cpuOfCadvisor(reader: SeriesReader, { container }: Metric): Source[] {
  const { select, scrapeMs, grid, wideWindowMs } = reader;
  return [Math.max(3 * scrapeMs, grid.stepMs), wideWindowMs].flatMap((cadvisorMs) => {
    const rate = (selector: string): string => `rate(${selector}[${promDuration(cadvisorMs)}])`;
    return [select.usageByOwner(CPU_SECONDS, rate, container), select.usage(CPU_SECONDS, rate, container)].map(
      (usage) => async () => ({ values: await reader.values(`sum(${usage})`), cadvisorMs }),
    );
  });
}

/** A pod that has gone stays in the window, so a sum would be too high after a scale-down, and the mean is taken. */
function memoryOfCadvisor(context: LoadContext, metric: Metric): Source[] {
  const { reader } = context;
  const { select, wideWindowMs, scrapeMs } = reader;
  const last = (selector: string): string => `last_over_time(${selector}[${promDuration(wideWindowMs)}])`;
  const { container } = metric;
  return [select.usageByOwner(WORKING_SET, last, container), select.usage(WORKING_SET, last, container)].map(
    (usage) => async () => ({
      values: await totalOf(context, metric, await reader.values(`avg(sum by (pod) (${usage}))`)),
      cadvisorMs: scrapeMs,
    }),
  );
}
