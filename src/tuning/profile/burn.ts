// The extra CPU that new pods burn while they warm up, such as for a JIT compiler or to fill a cache.
import { median } from "../../common/median.ts";
import type { PodStart } from "../model/history.ts";
import type { Burn } from "../model/profile.ts";

/** Less than this beyond a pod's share is noise. */
const LEAST_EXTRA = { milli: 50, share: 0.25 };
/** Where no older pod ran beside it, a pod is compared with what it used itself from this age on. */
const SETTLED_MS = 10 * 60_000;

/** That of the median pod, since one may have started in a burst. Undefined where no start can be judged. */
export function burnOf(starts: readonly PodStart[]): Burn | undefined {
  const burns = starts.flatMap((start) => burnOfOne(start) ?? []);
  const middle = (field: keyof Burn): number => median(burns.map((burn) => burn[field])) ?? 0;
  return burns.length > 0 ? { milli: middle("milli"), extraMilli: middle("extraMilli"), ms: middle("ms") } : undefined;
}

function burnOfOne({ cpu, cpuOfOlderPods, stepMs }: PodStart): Burn | undefined {
  const settled = median(cpu.slice(Math.ceil(SETTLED_MS / stepMs)).filter(Number.isFinite));
  const steps = cpu.flatMap((milli, step) => {
    const share = [cpuOfOlderPods[step], settled].find(Number.isFinite) ?? NaN;
    return Number.isFinite(milli + share) ? { milli, share, endMs: (step + 1) * stepMs } : [];
  });
  if (steps.length === 0) return undefined;
  const burns = ({ milli, share }: (typeof steps)[number]): boolean =>
    milli - share > Math.max(LEAST_EXTRA.milli, LEAST_EXTRA.share * share);
  // A rate over a window shows the burn only in part at its start, and trails off after its end.
  const first = steps.slice(0, 3).findIndex(burns);
  if (first < 0) return { milli: 0, extraMilli: 0, ms: 0 };
  const end = steps.findIndex((step, index) => index > first && !burns(step));
  const burning = steps.slice(first, end < 0 ? undefined : end);
  const extraMilli = Math.max(...burning.map(({ milli, share }) => milli - share));
  const strong = burning.filter(({ milli, share }) => milli - share >= extraMilli / 2);
  return { milli: Math.max(...burning.map(({ milli }) => milli)), extraMilli, ms: strong.at(-1)?.endMs ?? 0 };
}
