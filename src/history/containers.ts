// What each of the pods' containers used, from cAdvisor, and whether it ran out of memory.
import { distinct } from "../common/phrases.ts";
import type { ContainerUse } from "../tuning/model/history.ts";
import type { Series } from "./answer.ts";
import { CPU_SECONDS, WORKING_SET } from "./loads.ts";
import { type Grid, PAGE_STEPS, promDuration, timeAt, timesOf, valuesOn } from "./promql.ts";
import type { SeriesReader } from "./series-reader.ts";

/** Over two weeks this makes windows of four minutes, which is short enough to relate a pod's memory to its load. */
const MOST_WINDOWS = 5000;
/** A series that covers less of the time in which pods ran may have missed the peak. */
const LEAST_COVERAGE = 0.8;

/** `ready` and each container's `memoryBytes` are on the reader's grid. */
export async function readContainers(reader: SeriesReader, ready: Float64Array): Promise<ContainerUse[] | undefined> {
  const { grid } = reader;
  const windows = windowsOver(grid, MOST_WINDOWS, reader.wideWindowMs);
  const found = await reader.queries.several(containerQueries(reader, windows), windows);
  const [cpu = [], busiest = [], memory = [], restarts = [], endings = [], oomEndings = [], oomKills = []] = found;
  const leastWindows = (LEAST_COVERAGE * windows.length * ready.filter((pods) => pods > 0).length) / grid.length;
  const isCovered = (series: readonly Series[]): boolean => valuesOf(series).length >= Math.max(1, leastWindows);
  const peakOf = (series: readonly Series[]): number => Math.max(...valuesOf(series));
  const allCpu = sum(valuesOf(cpu));

  const names = distinct(found.flat().flatMap(({ metric }) => metric.container ?? []));
  const containers = names.map((name): ContainerUse => {
    const own = (series: readonly Series[]): Series[] => series.filter(({ metric }) => metric.container === name);
    // The series of a reason exists only once a container has ended, so its absence alone proves nothing.
    const isAccountedFor = peakOf(own(endings)) === 1 || peakOf(own(restarts)) === 0;
    const oomKillTimes = timesOf(own(oomKills));
    return {
      name,
      cpuShare: own(cpu).length > 0 && allCpu > 0 ? sum(valuesOf(own(cpu))) / allCpu : undefined,
      peakCpuMilli: own(busiest).length > 0 ? 1000 * peakOf(own(busiest)) : undefined,
      ...(isCovered(own(memory)) && {
        peakMemoryBytes: peakOf(own(memory)),
        memoryBytes: ontoGrid(grid, windows, own(memory)),
      }),
      oomKilled: peakOf(own(oomEndings)) === 1 || (isAccountedFor ? false : undefined),
      oomKillTimes: oomKillTimes.length > 0 ? oomKillTimes : undefined,
    };
  });
  return containers.length > 0 ? containers : undefined;
}

function containerQueries({ select }: SeriesReader, { stepMs }: Grid): string[] {
  const window = promDuration(stepMs);
  const cores = select.usage(CPU_SECONDS, (selector) => `rate(${selector}[${window}])`);
  const highest = (selector: string): string => `max_over_time(${selector}[${window}])`;
  const highestBefore = (selector: string): string =>
    `max_over_time(${selector}[${promDuration(2 * stepMs)}] offset ${window})`;
  const restarts = select.ofContainers("status_restarts_total", {}, highest);
  const restarted = `${restarts} > ${select.ofContainers("status_restarts_total", {}, highestBefore)}`;
  const endings = select.ofContainers("status_last_terminated_reason", {}, highest);
  const oomEndings = select.ofContainers("status_last_terminated_reason", { reason: "OOMKilled" }, highest);
  const inAnyPod = [
    cores,
    select.usage(WORKING_SET, highest),
    restarts,
    endings,
    oomEndings,
    `${restarted} and ${oomEndings}`,
  ];
  return [`sum by (container) (${cores})`, ...inAnyPod.map((query) => `max by (container) (${query})`)];
}

/** The cores that all pods used, on the reader's grid. It takes one request, so a long history is coarser. */
export async function readCpu(reader: SeriesReader): Promise<Float64Array | undefined> {
  const { select, grid, wideWindowMs } = reader;
  const windows = windowsOver(grid, PAGE_STEPS, grid.stepMs);
  const rate = (selector: string): string =>
    `rate(${selector}[${promDuration(Math.max(wideWindowMs, windows.stepMs))}])`;
  const [found = []] = await reader.queries.several([`sum(${select.usage(CPU_SECONDS, rate)})`], windows);
  return found.length > 0 ? ontoGrid(grid, windows, found) : undefined;
}

/** The ends of windows of whole seconds that tile the grid's span. */
function windowsOver(grid: Grid, most: number, shortestMs: number): Grid {
  const end = timeAt(grid, grid.length - 1);
  const spanMs = Math.max(end - grid.start, shortestMs);
  const stepMs = 1000 * Math.ceil(spanMs / Math.min(most, Math.floor(spanMs / shortestMs)) / 1000);
  const length = Math.ceil(spanMs / stepMs);
  return { start: end - (length - 1) * stepMs, stepMs, length };
}

/** Each step gets the value of the window that it lies in. */
function ontoGrid(grid: Grid, windows: Grid, found: readonly Series[]): Float64Array {
  const values = valuesOn(windows, found);
  const windowOf = (step: number): number => Math.ceil((timeAt(grid, step) - windows.start) / windows.stepMs);
  return new Float64Array(grid.length).map((_, step) => values[Math.max(0, windowOf(step))] ?? NaN);
}

function valuesOf(found: readonly Series[]): number[] {
  return found.flatMap(({ values }) => values.map(([, text]) => Number(text))).filter(Number.isFinite);
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
