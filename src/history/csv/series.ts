// From rows in any order to one load for each sync, with straight lines between the rows.
import { FileError } from "../../common/place.ts";
import { type CsvColumn, mapCells } from "./column.ts";
import { wordsOf } from "./header.ts";
import { isMissing, startsAsNumber } from "./numbers.ts";

/** In a regular series, a stretch of this many steps without a row is missing data. */
const GAP_STEPS = 10;
/** A few irregular rows are normal, as when clocks go back. More than this share of them means several series. */
const TOLERATED_SHARE = 1 / 4;
const SERIES_NAME = /^(pod|instance|container|host|node)( name| id)?$/;
/** A column with more different values holds no names of series. It bounds the memory. */
const MOST_SERIES = 100_000;
const FIX = "Give one total over all pods for each time.";

export interface Timeline {
  /** Of each row. */
  readonly times: Float64Array;
  /** The rows, oldest first. */
  readonly order: Uint32Array;
}

export interface LoadSeries {
  /** Ascending. */
  readonly times: Float64Array;
  readonly loads: Float64Array;
  /** The median time between two rows. */
  readonly stepMs: number;
  /** No line is drawn between rows that are further apart. */
  readonly longestStepMs: number;
}

export function timelineOf(times: Float64Array): Timeline {
  const rows = new Uint32Array(times.length).map((_, row) => row);
  return { times, order: rows.sort((a, b) => (times[a] ?? 0) - (times[b] ?? 0)) };
}

/** Refuses a column of alternating names, as when each pod has its own rows. */
export function refuseSeveralSeries(column: CsvColumn, { order }: Timeline): void {
  const isNamedSo = SERIES_NAME.test(wordsOf(column.header ?? ""));
  if (!isNamedSo && startsAsNumber(column.sample)) return;
  const ids = new Map<string, number>();
  const idOfRow = mapCells(column, ({ text }) => {
    if (!isMissing(text) && !ids.has(text) && ids.size < MOST_SERIES) ids.set(text, ids.size);
    return ids.get(text) ?? NaN;
  });

  const seen = new Set<number>();
  let previous = NaN;
  const returns = order.filter((row) => {
    const id = idOfRow[row] ?? NaN;
    if (Number.isNaN(id) || id === previous) return false;
    previous = id;
    if (seen.has(id)) return true;
    seen.add(id);
    return false;
  });
  if (returns.length <= (isNamedSo ? 0 : TOLERATED_SHARE * order.length)) return;
  throw new FileError(
    column.placeOf(returns[0] ?? 0),
    `the values of ${column.label} alternate, so the rows belong to several series. ${FIX} If the rows are totals already, remove that column.`,
  );
}

/** Where a time is repeated, the highest load counts. */
export function seriesOf(column: CsvColumn, loadOfRow: Float64Array, timeline: Timeline): LoadSeries {
  const [allTimes, allLoads] = [new Float64Array(column.length), new Float64Array(column.length)];
  const conflicts: number[] = [];
  let length = 0;
  for (const row of timeline.order) {
    const [time = NaN, load = NaN] = [timeline.times[row], loadOfRow[row]];
    if (Number.isNaN(load)) continue;
    const isRepeated = length > 0 && allTimes[length - 1] === time;
    const earlier = isRepeated ? (allLoads[length - 1] ?? load) : load;
    if (earlier !== load) conflicts.push(row);
    if (!isRepeated) allTimes[length++] = time;
    allLoads[length - 1] = Math.max(earlier, load);
  }
  if (conflicts.length > TOLERATED_SHARE * column.length)
    throw new FileError(column.placeOf(conflicts[0] ?? 0), `this time has several loads, as do many others. ${FIX}`);
  const times = allTimes.subarray(0, length);
  return { times, loads: allLoads.subarray(0, length), ...stepsOf(times) };
}

function stepsOf(times: Float64Array): Pick<LoadSeries, "stepMs" | "longestStepMs"> {
  const steps = times
    .subarray(1)
    .map((time, before) => time - (times[before] ?? time))
    .sort();
  const stepMs = steps[steps.length >> 1] ?? 0;
  // Rows that mark only the corners of a shape are far apart on purpose.
  const isRegular = (steps[Math.floor(0.9 * steps.length)] ?? 0) <= 2 * stepMs;
  return { stepMs, longestStepMs: isRegular ? GAP_STEPS * stepMs : Infinity };
}

export function loadAtSyncs(series: LoadSeries, start: number, syncPeriodMs: number, syncs: number): Float64Array {
  const { times, loads, longestStepMs } = series;
  let next = 1;
  return new Float64Array(syncs).map((_, sync) => {
    const at = start + sync * syncPeriodMs;
    while (next < times.length - 1 && (times[next] ?? at) <= at) next++;
    const [from = NaN, to = NaN] = [times[next - 1], times[next]];
    const [fromLoad = NaN, toLoad = NaN] = [loads[next - 1], loads[next]];
    if (to - from > longestStepMs && at > from) return NaN;
    return fromLoad + ((toLoad - fromLoad) * (at - from)) / (to - from);
  });
}
