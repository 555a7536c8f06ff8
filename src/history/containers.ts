// What each of the pods' containers used, from cAdvisor, and whether it ran out of memory.
import { distinct } from "../common/phrases.ts";
import type { ContainerUse } from "../tuning/model/history.ts";
import type { Series } from "./answer.ts";
import { CPU_SECONDS, WORKING_SET } from "./loads.ts";
import { type Grid, PAGE_STEPS, promDuration, timeAt, valuesOn } from "./promql.ts";
import type { SeriesReader } from "./series-reader.ts";

const MOST_WINDOWS = 500;
/** A series that covers less of the time in which pods ran may have missed the peak. */
const LEAST_COVERAGE = 0.8;

/** `ready` is on the reader's grid. */
export async function readContainers(reader: SeriesReader, ready: Float64Array): Promise<ContainerUse[] | undefined> {
  const { select, grid } = reader;
  const windows = windowsOver(grid, MOST_WINDOWS, reader.wideWindowMs);
  const over = (name: string) => (selector: string) => `${name}(${selector}[${promDuration(windows.stepMs)}])`;
  const highest = over("max_over_time");
  const ended = (matchers = {}): string => select.ofContainers("status_last_terminated_reason", matchers, highest);
  const found = await reader.queries.several(
    [
      `sum by (container) (${select.usage(CPU_SECONDS, over("rate"))})`,
      ...[
        select.usage(WORKING_SET, highest),
        select.ofContainers("status_restarts_total", {}, highest),
        ended(),
        ended({ reason: "OOMKilled" }),
      ].map((query) => `max by (container) (${query})`),
    ],
    windows,
  );
  const [cpu = [], memory = [], restarts = [], endings = [], oomKills = []] = found;
  const leastWindows = (LEAST_COVERAGE * windows.length * ready.filter((pods) => pods > 0).length) / grid.length;
  const allCpu = sum(valuesOf(cpu));

  const names = distinct(found.flat().flatMap(({ metric }) => metric.container ?? []));
  const containers = names.map((name): ContainerUse => {
    const own = (of: readonly Series[]): number[] => valuesOf(of.filter(({ metric }) => metric.container === name));
    // The series of a reason exists only once a container has ended, so its absence alone proves nothing.
    const isAccountedFor = own(endings).includes(1) || Math.max(...own(restarts)) === 0;
    return {
      name,
      cpuShare: own(cpu).length > 0 && allCpu > 0 ? sum(own(cpu)) / allCpu : undefined,
      peakMemoryBytes: own(memory).length >= Math.max(1, leastWindows) ? Math.max(...own(memory)) : undefined,
      oomKilled: own(oomKills).includes(1) || (isAccountedFor ? false : undefined),
    };
  });
  return containers.length > 0 ? containers : undefined;
}

/** The cores that all pods used, on the reader's grid. It takes one request, so a long history is coarser. */
export async function readCpu(reader: SeriesReader): Promise<Float64Array | undefined> {
  const { select, grid, wideWindowMs } = reader;
  const windows = windowsOver(grid, PAGE_STEPS, grid.stepMs);
  const rate = (selector: string): string =>
    `rate(${selector}[${promDuration(Math.max(wideWindowMs, windows.stepMs))}])`;
  const [found = []] = await reader.queries.several([`sum(${select.usage(CPU_SECONDS, rate)})`], windows);
  if (found.length === 0) return undefined;
  const cores = valuesOn(windows, found);
  const windowOf = (step: number): number => Math.ceil((timeAt(grid, step) - windows.start) / windows.stepMs);
  return new Float64Array(grid.length).map((_, step) => cores[Math.max(0, windowOf(step))] ?? NaN);
}

/** The ends of windows of whole seconds that tile the grid's span. */
function windowsOver(grid: Grid, most: number, shortestMs: number): Grid {
  const end = timeAt(grid, grid.length - 1);
  const spanMs = Math.max(end - grid.start, shortestMs);
  const stepMs = 1000 * Math.ceil(spanMs / Math.min(most, Math.floor(spanMs / shortestMs)) / 1000);
  const length = Math.ceil(spanMs / stepMs);
  return { start: end - (length - 1) * stepMs, stepMs, length };
}

function valuesOf(found: readonly Series[]): number[] {
  return found.flatMap(({ values }) => values.map(([, text]) => Number(text))).filter(Number.isFinite);
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
