// What the real controller did, step by step.
import type { SeriesReader } from "./series-reader.ts";
import { countKnown, timeAt } from "./promql.ts";
import { readyAfter } from "./totals.ts";

export interface Recording {
  readonly replicas: Float64Array;
  /** The count before each sync, which is the one that its readings are of. */
  readonly asked: Float64Array;
  readonly ready: Float64Array;
  /** Otherwise it is worked out from the start-up time. */
  readonly isReadyRecorded: boolean;
  /** 1 where a condition was false. A reading then keeps its last value, or is absent. */
  readonly failing: Float64Array;
}

const READY = ["status_replicas_ready", "status_replicas_available"] as const;

/** `alongside` is the queries whose values will be multiplied by these counts. */
export async function readRecording(
  reader: SeriesReader,
  startupMs: number,
  alongside: readonly string[],
): Promise<Recording> {
  const { select, grid } = reader;
  const conditions = select.ofHpa("status_condition", { status: "false" }, 'condition=~"AbleToScale|ScalingActive"');
  const ofHpa = [
    reader.latest(select.ofHpa("status_desired_replicas")),
    reader.latest(select.ofHpa("status_current_replicas")),
    `${reader.latest(conditions)} == 1`,
  ] as const;
  await reader.readAhead([...ofHpa, ...podCountQueries(reader, [READY[0]]), ...alongside]);
  const [replicas, asked, failing] = await Promise.all([
    reader.values(ofHpa[0]),
    reader.values(ofHpa[1]),
    reader.values(ofHpa[2]),
  ]);
  const recorded = await readReadyPods(reader, replicas);
  const ready = recorded ?? readyAfter(replicas, Math.ceil(startupMs / grid.stepMs));
  return { replicas, asked, ready, isReadyRecorded: recorded !== undefined, failing };
}

export function readReadyPods(reader: SeriesReader, replicas: Float64Array): Promise<Float64Array | undefined> {
  return countOfPods(reader, READY, replicas);
}

export function podCountQueries(reader: SeriesReader, suffixes: readonly string[]): string[] {
  return suffixes.flatMap((suffix) => reader.select.ofWorkload(suffix)).map((selector) => reader.latest(selector));
}

/** The number of pods, from the first of the workload's series that the store keeps. */
export async function countOfPods(
  reader: SeriesReader,
  suffixes: readonly string[],
  replicas: Float64Array,
): Promise<Float64Array | undefined> {
  const sources = podCountQueries(reader, suffixes).map((query) => async () => ({
    values: await reader.values(query),
  }));
  return (await reader.bestCovered(sources, countKnown(replicas)))?.values;
}

export interface UsableSteps {
  /** The first and the last step of the recording. */
  readonly first: number;
  readonly last: number;
  /** NaN at each step that is left out. */
  readonly replicas: Float64Array;
  readonly blind: number;
  readonly missing: number;
}

/** `needed` is the series without which a step cannot be replayed. */
export function usableSteps(
  { grid, queries }: SeriesReader,
  recording: Recording,
  needed: readonly Float64Array[],
  maySleep: boolean,
): UsableSteps {
  const replicas = recording.replicas.slice();
  const [first, last] = [replicas.findIndex(Number.isFinite), replicas.findLastIndex(Number.isFinite)];
  const series = [recording.replicas, recording.ready, ...needed];
  const leftOut = { blind: 0, missing: 0 };
  for (let step = Math.max(0, first); step <= last; step++) {
    const time = timeAt(grid, step);
    const isMissing =
      queries.partialRanges.some(({ from, to }) => time >= from && time <= to) ||
      series.some((values) => Number.isNaN(values[step]));
    const why = isBlind(recording, step, maySleep) ? "blind" : isMissing && "missing";
    if (!why) continue;
    leftOut[why]++;
    replicas[step] = NaN;
  }
  return { first, last, replicas, ...leftOut };
}

/** Whether the HPA could not read its metrics or was switched off. With `maySleep`, zero replicas are normal. */
function isBlind({ replicas, asked, ready, failing }: Recording, step: number, maySleep: boolean): boolean {
  if (replicas[step] !== 0) return failing[step] === 1;
  // An HPA that has never had a reading reports no replicas too, while its pods run.
  const hasPods = (asked[step] ?? 0) > 0 && (failing[step] === 1 || (ready[step] ?? 0) > 0);
  return !maySleep || hasPods;
}
