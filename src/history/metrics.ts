// What the history needs of each of an HPA's metrics: a load or, for a queue, its backlog and arrivals.
import type { Metric } from "../autoscaling/objects.ts";
import { type RecordedLoad, type LoadContext, readLoad } from "./loads.ts";
import { type RecordedBacklog, type QueueRequest, readArrivals, readBacklog } from "./queue.ts";
import type { RecordedSettings } from "./settings.ts";

export interface MetricHistory {
  readonly load: RecordedLoad;
  readonly backlog?: RecordedBacklog;
  /** The series without which a step cannot be replayed. */
  readonly needed: Float64Array;
}

/** Undefined where the store has nothing of it. */
export async function readMetric(
  context: LoadContext,
  metric: Metric,
  index: number,
  { requests }: RecordedSettings,
  queue: QueueRequest | undefined,
): Promise<MetricHistory | undefined> {
  if (index === queue?.metric) return readQueue(context, metric, queue);
  const load = await readLoad(context, metric, requests[index]);
  if (!load) return undefined;
  const values = queue ? zeroWithoutPods(load.values, context) : load.values;
  return { load: { ...load, values }, needed: values };
}

async function readQueue(
  { reader, recording }: LoadContext,
  metric: Metric,
  queue: QueueRequest,
): Promise<MetricHistory | undefined> {
  const arrivals = queue.arrivals === undefined ? undefined : await readArrivals(reader, queue.arrivals);
  const backlog = await readBacklog(reader, recording, metric, queue.scaledObject);
  const needed = arrivals ?? backlog?.messages;
  return needed && { load: { values: arrivals ?? needed.map(() => NaN) }, backlog, needed };
}

/** A worker's usage has no reading while no pod is Ready, nor until the first one's sample is in. */
export function zeroWithoutPods(load: Float64Array, { recording: { ready }, lag }: LoadContext): Float64Array {
  return load.map((value, step) =>
    Number.isNaN(value) && ready.subarray(Math.max(0, step - lag), step + 1).includes(0) ? 0 : value,
  );
}
