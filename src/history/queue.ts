// A queue's backlog and arrivals.
import { toTimestamp } from "../api/hpa-health.ts";
import type { Metric } from "../autoscaling/objects.ts";
import { formatSpan } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { plainText } from "../common/plain-text.ts";
import { QueryFailure } from "./prometheus-server.ts";
import { countKnown, timeAt, valuesOn } from "./promql.ts";
import type { Recording } from "./recording.ts";
import type { SeriesReader } from "./series-reader.ts";

/** Says that one of the HPA's metrics is a backlog. */
export interface QueueRequest {
  /** Its index in the HPA's metrics. */
  readonly metric: number;
  /** The user's PromQL for the arrivals a second. */
  readonly arrivals?: string;
  readonly scaledObject?: { readonly name: string; readonly triggerIndex?: number };
}

export interface RecordedBacklog {
  readonly messages: Float64Array;
  readonly notes: readonly string[];
}

/** KEDA's own reading comes first, since it goes on at zero replicas. */
export async function readBacklog(
  reader: SeriesReader,
  recording: Recording,
  metric: Metric,
  scaledObject: QueueRequest["scaledObject"],
): Promise<RecordedBacklog | undefined> {
  const { replicas, asked } = recording;
  const triggers = scaledObject ? reader.select.ofTrigger(scaledObject.name, scaledObject.triggerIndex, metric) : [];
  const query = triggers.map((selector) => reader.latest(selector, reader.wideWindowMs)).join(" or ");
  const messages = query ? await reader.values(query) : new Float64Array(replicas.length).fill(NaN);
  const holes = [...replicas.keys()].filter((step) => Number.isNaN(messages[step]) && !Number.isNaN(replicas[step]));
  if (holes.length === 0) return { messages, notes: [] };

  const ofHpa = await backlogOfHpa(reader, recording, metric);
  for (const step of holes) messages[step] = ofHpa[step] ?? NaN;
  if (countKnown(messages) === 0) return undefined;

  // If messages had waited for long, the scaler would have started a pod.
  const asleep = holes.filter((step) => Number.isNaN(messages[step]) && (replicas[step] === 0 || asked[step] === 0));
  for (const step of asleep) messages[step] = 0;
  const span = formatSpan(asleep.length * reader.grid.stepMs);
  const note = `Nothing recorded the backlog for ${span} at zero replicas, so the queue is assumed to have been empty then.`;
  return { messages, notes: asleep.length > 0 ? [note] : [] };
}

async function backlogOfHpa(
  reader: SeriesReader,
  { replicas, asked, failing }: Recording,
  metric: Metric,
): Promise<Float64Array> {
  const isMean = metric.target.type !== "Value";
  const readings = await reader.values(reader.latest(reader.select.reading(metric, isMean ? "average" : "value")));
  return readings.map((reading, step) => {
    if (failing[step] === 1) return NaN;
    // A mean over zero pods is undefined.
    const pods = Number.isNaN(asked[step]) ? replicas[step] : asked[step];
    return isMean ? reading * (pods || NaN) : reading;
  });
}

/** Messages a second. */
export async function readArrivals({ queries, grid }: SeriesReader, query: string): Promise<Float64Array> {
  const wrong = (what: string): UsageError => new UsageError(`--arrivals '${plainText(query, 200)}' ${what}`);
  const found = await queries.essential(query, grid).catch((error: unknown) => {
    const isRefused = error instanceof QueryFailure && error.fault.kind === "refused";
    throw isRefused ? wrong(`is not a valid query: Prometheus ${error.fault.cause}`) : error;
  });
  if (found.length > 1)
    throw wrong(`gives ${found.length} series, and must give one; narrow it, or add them up with sum(...)`);
  const arrivals = valuesOn(grid, found);
  // After a warning, it may be the store that is at fault.
  if (countKnown(arrivals) === 0 && queries.partialRanges.length === 0)
    throw wrong("gives no values in that time; check its names and labels, and the window of any rate(...)");
  const negative = arrivals.findIndex((value) => value < 0);
  if (negative >= 0) {
    const when = toTimestamp(timeAt(grid, negative));
    throw wrong(`is negative (${arrivals[negative]} at ${when}); it must give the messages that arrive in a second`);
  }
  return arrivals;
}
