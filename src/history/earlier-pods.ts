// The time before an HPA's own series begin, as after it was renamed. Its pods' series tell the load of that time.
import type { Metric } from "../autoscaling/objects.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { earliest } from "../common/times.ts";
import { CPU_SECONDS, type RecordedLoad, readUsage } from "./loads.ts";
import { probeGrid } from "./locate.ts";
import type { MetricHistory } from "./metrics.ts";
import { type Queries, timesOf } from "./promql.ts";
import { readReadyPods, type Recording } from "./recording.ts";
import type { Selectors } from "./selectors.ts";
import type { SeriesReader } from "./series-reader.ts";

/** Any HPA's series begin a little after its pods'. */
const LEAST_MS = 3_600_000;

export interface RecordedHistory {
  readonly recording: Recording;
  readonly metrics: readonly MetricHistory[];
}

/** When the pods' series begin, if that is well before the HPA's do. */
export async function startOfPods(
  queries: Queries,
  select: Selectors,
  since: number,
  hpaStart: number,
): Promise<number | undefined> {
  if (hpaStart - since < LEAST_MS) return undefined;
  const grid = probeGrid(since, hpaStart - LEAST_MS);
  const [found = []] = await queries.several([podCount(select)], grid);
  const first = earliest(timesOf(found));
  return first && Math.max(since, first - grid.stepMs);
}

/** The grid of `earlier` is the first steps of `past`. They are left out where cAdvisor does not have every metric. */
export async function withEarlierPods(
  earlier: SeriesReader,
  metrics: readonly Metric[],
  past: RecordedHistory,
): Promise<RecordedHistory> {
  const found = metrics.every((metric) => isResource(metric)) ? await readWithoutHpa(earlier, metrics) : undefined;
  const unknown = new Float64Array(earlier.grid.length).fill(NaN);
  const startingWith = (head: Float64Array | undefined, all: Float64Array): Float64Array =>
    all.map((value, step) => (head ?? unknown)[step] ?? value);
  const { replicas, ready, failing } = past.recording;
  return {
    recording: {
      ...past.recording,
      replicas: startingWith(found?.recording.replicas, replicas),
      ready: startingWith(found?.recording.ready, ready),
      failing: startingWith(undefined, failing),
    },
    metrics: past.metrics.map((one, index) => {
      const head = found?.loads[index];
      if (!head) return one;
      const values = startingWith(head.values, one.load.values);
      return { load: { ...one.load, values }, needed: values };
    }),
  };
}

/** The Ready pods, and their load by each resource metric. Undefined where cAdvisor lacks one. */
export async function readWithoutHpa(
  reader: SeriesReader,
  metrics: readonly Metric[],
): Promise<{ recording: Recording; loads: RecordedLoad[] } | undefined> {
  const running = await reader.values(podCount(reader.select));
  const pods = (await readReadyPods(reader, running)) ?? running;
  const recording = { replicas: pods, asked: pods, ready: pods, isReadyRecorded: true, failing: pods.map(() => 0) };
  const loads = await Promise.all(metrics.map((metric) => readUsage({ reader, recording, lag: 0 }, metric)));
  return loads.every((load) => load !== undefined) ? { recording, loads } : undefined;
}

function podCount(select: Selectors): string {
  return `count(count by (pod) (${select.usage(CPU_SECONDS, String)}))`;
}
