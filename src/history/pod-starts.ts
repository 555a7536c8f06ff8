// How long new pods took to become Ready, and what they used afterwards.
import { median } from "../common/median.ts";
import type { LoadHistory, PodStart } from "../tuning/model/history.ts";
import type { Series } from "./answer.ts";
import { CPU_SECONDS } from "./loads.ts";
import { probeGrid } from "./locate.ts";
import { type Grid, PAGE_STEPS, promDuration, timeAt, valuesOn } from "./promql.ts";
import type { SeriesReader } from "./series-reader.ts";

const STEP_MS = 30_000;
/** A pod counts as new for this long after its creation. */
const NEW_MS = 20 * 60_000;
const MOST_STEPS_OF_A_START = 30;

type PodStarts = Pick<LoadHistory, "podStarts" | "startupMs">;

export async function readPodStarts(reader: SeriesReader): Promise<PodStarts> {
  const grid = await gridUpToNewestPod(reader);
  if (!grid) return {};
  const { select, scrapeMs, wideWindowMs, queries } = reader;
  const created = select.ofPods("kube_pod_created");
  const isNew = `on (pod) (time() - ${created} < ${NEW_MS / 1000})`;
  // The last two samples give the finest rate there is. That rate describes the previous scrape interval, so readiness
  // is read from then too.
  const cores = `sum by (pod) (${select.usage(CPU_SECONDS, (selector) => `irate(${selector}[${promDuration(wideWindowMs)}])`)})`;
  const earlier = (selector: string): string => `${selector} offset ${promDuration(scrapeMs)}`;
  const coresOfReady = `${cores} and on (pod) (${select.ofPods("kube_pod_status_ready", { condition: "true" }, earlier)} == 1)`;
  const [ofNew = [], ofOlder = [], startups = []] = await queries.several(
    [
      `${coresOfReady} and ${isNew}`,
      `avg(${coresOfReady} unless ${isNew})`,
      `(${select.ofPods("kube_pod_status_ready_time")} - ${created}) and ${isNew}`,
    ],
    grid,
  );
  const older = valuesOn(grid, ofOlder);
  const podStarts = runsOf(ofNew, grid).map(({ from, values }): PodStart => {
    const cpu = values.slice(0, MOST_STEPS_OF_A_START).map((value) => 1000 * value);
    const cpuOfOlderPods = cpu.map((_, step) => 1000 * (older[from + step] ?? NaN));
    return { readyAt: timeAt(grid, from) - scrapeMs, stepMs: STEP_MS, cpu, cpuOfOlderPods };
  });
  // The series holds the latest turn to Ready, which a kubelet's restart moves. So each pod's first value counts.
  const seconds = median(startups.flatMap(({ values: [first] }) => (first ? Number(first[1]) : [])));
  return {
    podStarts: podStarts.length > 0 ? podStarts.sort((a, b) => a.readyAt - b.readyAt) : undefined,
    startupMs: seconds === undefined ? undefined : 1000 * Math.max(0, seconds),
  };
}

/** The latest time range that fits into one request, since the latest starts are those of the latest revision. */
async function gridUpToNewestPod({ select, grid, queries }: SeriesReader): Promise<Grid | undefined> {
  const last = timeAt(grid, grid.length - 1);
  const probe = probeGrid(grid.start, last);
  const [found = []] = await queries.several([`max(${select.ofPods("kube_pod_created")})`], probe);
  const newest = Math.max(...valuesOn(probe, found).filter(Number.isFinite));
  if (1000 * newest <= grid.start) return undefined;
  const end = Math.floor(Math.min(last, 1000 * newest + NEW_MS) / STEP_MS) * STEP_MS;
  const length = Math.min(PAGE_STEPS, Math.floor((end - grid.start) / STEP_MS) + 1);
  return length > 1 ? { start: end - (length - 1) * STEP_MS, stepMs: STEP_MS, length } : undefined;
}

/** A StatefulSet's pod keeps its name, so one series may hold several starts. One that began before the grid is left out. */
function runsOf(found: readonly Series[], grid: Grid): { from: number; values: number[] }[] {
  const all = found.flatMap(({ values }) => {
    const runs: { from: number; values: number[] }[] = [];
    for (const [seconds, text] of values) {
      const [step, run] = [Math.round((1000 * seconds - grid.start) / grid.stepMs), runs.at(-1)];
      if (run && run.from + run.values.length === step) run.values.push(Number(text));
      else runs.push({ from: step, values: [Number(text)] });
    }
    return runs;
  });
  return all.filter(({ from }) => from > 0);
}
