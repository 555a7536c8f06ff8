// A load from a CSV file, with notes on how the file was read.
import type { Metric } from "../autoscaling/objects.ts";
import { formatSpan } from "../common/duration.ts";
import { UsageError } from "../common/errors.ts";
import { list } from "../common/phrases.ts";
import { formatLoad, peakLoadOf } from "../tuning/model/plausible-load.ts";
import { readSource, STANDARD_INPUT } from "../disk/read-files.ts";
import { type CsvColumn, quoted } from "./csv/column.ts";
import { columnsOf, mayBeQueue } from "./csv/metric-columns.ts";
import { readLoads } from "./csv/numbers.ts";
import {
  loadAtSyncs,
  refuseSeveralSeries,
  type LoadSeries,
  seriesOf,
  type Timeline,
  timelineOf,
} from "./csv/series.ts";
import { readTable, type CsvTable } from "./csv/table.ts";
import { readTimes } from "./csv/times.ts";
import { type Unit, unitOf } from "./csv/units.ts";
import { type TimeRange, type ReadHistory, spanText, syncsBetween, resolveMoment } from "./period.ts";

const SIZE_LIMIT_MIB = 32;

interface LoadColumn extends LoadSeries {
  readonly column: CsvColumn;
  readonly unit: Unit;
}

/** A metric that may do without a column, and has none, gets a load that is all NaN. `backlog` is a queue's metric. */
export async function readCsvHistory(
  file: string,
  metrics: readonly Metric[],
  period: TimeRange,
  syncPeriodMs: number,
  backlog?: Metric,
): Promise<ReadHistory> {
  const table = readTable(await readSource(file === "-" ? STANDARD_INPUT : file, SIZE_LIMIT_MIB));
  const { times, reading } = readTimes(table.time, table.time.header);
  const byMetric = readLoadColumns(table, metrics, timelineOf(times));
  const present = byMetric.filter((series) => series !== undefined);

  const { start, end } = spanOf(file, present, period);
  const syncs = syncsBetween(start, end, syncPeriodMs);
  const loads = byMetric.map((series) =>
    series ? loadAtSyncs(series, start, syncPeriodMs, syncs) : new Float64Array(syncs).fill(NaN),
  );
  const gaps = loads.filter((_, index) => byMetric[index]).map((load) => load.filter(Number.isNaN).length);
  const missingMs = Math.max(...gaps) * syncPeriodMs;
  const rowMs = Math.max(...present.map(({ stepMs }) => stepMs));
  const unread = table.others.filter((other) => !present.some(({ column }) => column === other));
  const readings = [
    `The time is ${table.time.label}${reading ? `, ${reading}` : ""}.`,
    ...metrics.map((metric, index) => describeLoad(metric, byMetric[index], loads[index], metric === backlog)),
    ...(unread.length > 0 ? [`Not read: ${list(unread.map(({ label }) => label))}.`] : []),
  ];
  const notes = [
    `The load is from ${file}: ${spanText(start, end)}. With no recording of the replicas, the fit cannot be checked.`,
    readings.join(" "),
    ...(missingMs > 0 ? [`Left out ${formatSpan(missingMs)} of gaps in it.`] : []),
    ...(rowMs >= 4 * syncPeriodMs ? [`Its rows are ${formatSpan(rowMs)} apart, so shorter bursts are not seen.`] : []),
  ];
  return { history: { start, rowMs, loads }, notes };
}

function readLoadColumns(table: CsvTable, metrics: readonly Metric[], timeline: Timeline): (LoadColumn | undefined)[] {
  // A lone column is the load, whatever it holds.
  if (table.others.length > 1) for (const column of table.others) refuseSeveralSeries(column, timeline);
  const columns = columnsOf(metrics, table);
  return metrics.map((metric, index) => {
    const column = columns[index];
    if (!column) return undefined;
    const unit = unitOf(column, metric, table.file);
    const wanted = mayBeQueue(metric) ? "the total (for a queue, its arrivals a second)" : "the total over all pods";
    return { column, unit, ...seriesOf(column, readLoads(column, table.delimiter, unit, wanted), timeline) };
  });
}

/** The part of the time range that all of the series cover. */
function spanOf(
  file: string,
  series: readonly LoadSeries[],
  { since, until }: TimeRange,
): { start: number; end: number } {
  const first = Math.max(...series.map(({ times }) => times[0] ?? Infinity));
  const last = Math.min(...series.map(({ times }) => times.at(-1) ?? -Infinity));
  if (!(first < last)) throw new UsageError(`${file} has fewer than two rows with a load. A history needs more.`);
  const start = Math.max(first, since ? resolveMoment(since, last) : first);
  const end = Math.min(last, until ? resolveMoment(until, last) : last);
  if (start >= end)
    throw new UsageError(`${file} holds ${spanText(first, last)}, and nothing between --since and --until.`);
  return { start, end };
}

function describeLoad(
  { name }: Metric,
  read: LoadColumn | undefined,
  load: Float64Array | undefined,
  isQueue: boolean,
): string {
  if (!read || !load) return `No column has ${quoted(name)}.`;
  const [subject, unit] = isQueue ? ["the queue", "messages that arrive each second"] : [quoted(name), read.unit.name];
  return `The load of ${subject} is ${read.column.label}, in ${unit}, with a peak of ${formatLoad(peakLoadOf(load), name)}.`;
}
