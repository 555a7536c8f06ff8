// How a pod's memory follows its load, as that of one that holds sessions does.
import type { Replay } from "../../simulation/model.ts";
import type { ContainerUse } from "../model/history.ts";
import type { MemoryUse } from "../model/profile.ts";

/** A working set is recorded more coarsely than the load, and lags behind it. */
const BLOCK_MS = 10 * 60_000;
/** Neighbouring blocks are much alike, so this many count as one observation. */
const BLOCKS_ALIKE = 6;

export function memoryUseOf(base: Replay, ready: ArrayLike<number>, use: ContainerUse): MemoryUse | undefined {
  const { peakMemoryBytes: peakBytes, memoryBytes } = use;
  if (!peakBytes) return undefined;
  const all = loadsPerPod(base, ready).map(({ from, to, load }) => ({
    load,
    bytes: memoryBytes ? Math.max(...memoryBytes.subarray(from, to)) : peakBytes,
  }));
  const points = all.filter(({ load, bytes }) => Number.isFinite(load + bytes));
  const mostLoad = Math.max(0, ...points.map(({ load }) => load));
  if (mostLoad === 0) return { peakBytes, baseBytes: peakBytes, bytesPerLoad: 0 };
  // Unless the history shows a flatter slope, all of the memory is assumed to grow with the load.
  const proportional = peakBytes / mostLoad;
  const slope = memoryBytes ? steepestSlope(points) : NaN;
  const bytesPerLoad = slope < proportional ? Math.max(0, slope) : proportional;
  const baseBytes = Math.max(...points.map(({ load, bytes }) => bytes - bytesPerLoad * load));
  return { peakBytes, baseBytes, bytesPerLoad };
}

/** The most that a Ready pod had of the first shared load, as the mean of a block. A replay may begin with too few, so the first is left out. */
export function mostPerPod(base: Replay, ready: ArrayLike<number>): number {
  return loadsPerPod(base, ready)
    .slice(1)
    .reduce((most, { load }) => Math.max(most, load), 0);
}

/** A Ready pod's mean share of the first shared load, in each block of the history. */
function loadsPerPod(
  { stretches, metrics, settings }: Replay,
  ready: ArrayLike<number>,
): { from: number; to: number; load: number }[] {
  const total = metrics.find(({ response }) => response === "shared")?.load;
  const length = Math.ceil(BLOCK_MS / settings.syncPeriodMs);
  return stretches.flatMap((stretch) =>
    Array.from({ length: Math.ceil((stretch.to - stretch.from) / length) }, (_, block) => {
      const from = stretch.from + block * length;
      const to = Math.min(stretch.to, from + length);
      let sum = 0;
      for (let sync = from; sync < to; sync++) sum += (total?.[sync] ?? 0) / (ready[sync] || 1);
      return { from, to, load: sum / (to - from) };
    }),
  );
}

/** The least-squares slope, plus two standard errors. NaN where the load hardly varied. */
function steepestSlope(points: readonly { load: number; bytes: number }[]): number {
  const meanOf = (valueOf: (point: (typeof points)[number]) => number): number =>
    points.reduce((sum, point) => sum + valueOf(point), 0) / points.length;
  const [meanLoad, meanBytes] = [meanOf(({ load }) => load), meanOf(({ bytes }) => bytes)];
  const spread = meanOf(({ load }) => (load - meanLoad) ** 2);
  if (Math.sqrt(spread) < 0.02 * meanLoad) return NaN;
  const slope = meanOf(({ load, bytes }) => (load - meanLoad) * (bytes - meanBytes)) / spread;
  const unexplained = meanOf(({ load, bytes }) => (bytes - meanBytes - slope * (load - meanLoad)) ** 2);
  return slope + 2 * Math.sqrt((BLOCKS_ALIKE * unexplained) / (points.length * spread));
}
