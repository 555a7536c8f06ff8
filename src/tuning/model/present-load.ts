// Since when the load has been what it is now. A release may have multiplied it, and the days before then are no guide.
import type { Replay } from "../../simulation/model.ts";

const DAY_MS = 86_400_000;
/** Each day after a step is beyond each day before it by this factor. */
const LEAST_STEP = 1.3;
/** A fall must outlast a long weekend. A rise counts at once, since to overlook it promises too much. */
const LEAST_DAYS = { rise: 1, fall: 4 };

/** The first sync after the last lasting step in the daily means, or zero. */
export function presentLoadFrom({ stretches, metrics, settings }: Replay): number {
  const load = metrics.find(({ response }) => response !== "perPod")?.load ?? new Float64Array();
  const length = Math.round(DAY_MS / settings.syncPeriodMs);
  const days: { from: number; mean: number }[] = [];
  for (let from = (stretches.at(-1)?.to ?? 0) - length; from >= 0; from -= length) {
    const known = load.subarray(from, from + length).filter((value) => !Number.isNaN(value));
    if (known.length > length / 2) days.push({ from, mean: known.reduce((sum, value) => sum + value) / known.length });
  }
  // From the newest day back. The day of the step is of both loads, so it is in neither part.
  const means = days.map(({ mean }) => mean);
  const last = days.find((_, index) => {
    const [after, before] = [means.slice(0, index + 1), means.slice(index + 2)];
    if (before.length === 0) return false;
    const rose = after.length >= LEAST_DAYS.rise && Math.min(...after) > LEAST_STEP * Math.max(...before);
    const fell = after.length >= LEAST_DAYS.fall && LEAST_STEP * Math.max(...after) < Math.min(...before);
    return rose || fell;
  });
  return last?.from ?? 0;
}
