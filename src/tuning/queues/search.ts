// The cheapest settings under which a queue's messages wait no longer than they may.
import type { Queue, Replay } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { cheapestThatMeets } from "../search/descent.ts";
import type { Constraints } from "../search/constraints.ts";
import { type TargetGrid, lowestMin, rounded, wholeSteps, withDownWindows, withScaleUps } from "../search/grid.ts";
import { peakOf } from "../model/spans.ts";
import { GROWTH, timesLoad } from "../search/stress.ts";
import { type TuningInput, todayOf } from "../model/input.ts";
import { Trials } from "../search/trials.ts";

/** Settings that only just keep the limit on the past would not on the next week. */
const AIM = 0.9;
const DOWN_WINDOWS = [60, 300, 900];
const COOLDOWNS_MS = [60, 300, 900, 1800].map((seconds) => 1000 * seconds);
const THRESHOLD_STEPS = 20;
/** How much longer than today the median message may wait. */
const MEDIAN_GROWTH = { share: 0.25, seconds: 10 };

export function queueOf({ queue }: Replay): Queue {
  if (!queue) throw new Error("this is no replay of a queue");
  return queue;
}

export function searchWorker(input: TuningInput, past: Replay, constraints: Constraints): Candidate {
  const [today, trials, queue] = [todayOf(input), new Trials(input, past), queueOf(past)];
  const arrivals = past.metrics.find(({ response }) => response === "backlog")?.load;
  const busiest = Math.min(
    queue.partitions,
    Math.ceil((peakOf(past, (sync) => arrivals?.[sync] ?? 0) * queue.serviceMs) / 1e6),
  );
  const waitMsOf = (candidate: Candidate): number => 1000 * (trials.scoreOf(candidate).waitP95Seconds ?? 0);
  // Where the cold start decides the wait, no margin is possible, and today's wait is then good enough.
  const aimMs = Math.max(AIM * queue.maxWaitMs, waitMsOf(today) <= queue.maxWaitMs ? waitMsOf(today) : 0);
  const missOf = (candidate: Candidate): number =>
    Math.max(0, waitMsOf(candidate) - aimMs) +
    1000 * medianExcess(input, trials.scoreOf(today), trials.scoreOf(candidate), AIM);
  const highestMax = Math.min(queue.partitions, 2 * busiest, constraints.maxCap ?? Infinity);
  const maxes = missOf(today) > 0 ? wholeSteps(today.max, highestMax, 3) : [];
  const mins = wholeSteps(lowestMin(today, constraints), Math.max(today.min, busiest), 8);
  return cheapestThatMeets({
    today,
    constraints,
    grid: constraints.fields.includes("target") ? thresholdGrid(past, queue, busiest) : [today.targets],
    axes: [
      (from) => maxes.map((max) => ({ ...from, max })),
      (from) => [today.min, ...mins].map((min) => ({ ...from, min })),
      (from) => withDownWindows(from, past.settings, DOWN_WINDOWS),
      withScaleUps,
      (from) =>
        (past.activation || from.min === 0 ? COOLDOWNS_MS : []).flatMap((cooldownMs) =>
          input.worker?.keda ? { ...from, cooldownMs } : [],
        ),
    ],
    missOf,
    costOf: (candidate) => trials.scoreOf(candidate).replicaHours,
    holdsUnderStress: growthCheck(input, past),
  });
}

/**
 * The seconds by which the median wait is too long. Where no limit was declared, the 95th percentile is held to today's;
 * but a batch decides that alone, and would leave all other messages free to wait as long as its own do.
 */
export function medianExcess({ worker }: TuningInput, today: Score, other: Score, share = 1): number {
  if (worker?.maxWaitMs !== undefined) return 0;
  const [before = 0, after = 0] = [today.waitMedianSeconds, other.waitMedianSeconds];
  return Math.max(0, after - before - share * (MEDIAN_GROWTH.share * before + MEDIAN_GROWTH.seconds));
}

/** Whether, with more arrivals, a candidate keeps the limit or is no later than today's settings would be. */
export function growthCheck(input: TuningInput, base: Replay): (candidate: Candidate) => boolean {
  const today = todayOf(input);
  const limit = queueOf(base).maxWaitMs / 1000;
  const grown = new Trials(input, timesLoad(base, GROWTH));
  const hidden = withMostArrivals(input, base).map((load) => new Trials(input, load));
  const waitOf = (trials: Trials, candidate: Candidate): number => trials.scoreOf(candidate).waitP95Seconds ?? 0;
  return (candidate) =>
    [grown, ...hidden].every((trials) => waitOf(trials, candidate) <= Math.max(limit, waitOf(trials, today))) &&
    hidden.every((trials) => medianExcess(input, trials.scoreOf(today), trials.scoreOf(candidate)) === 0);
}

/** Empty where the arrivals are known. */
function withMostArrivals({ worker }: TuningInput, base: Replay): Replay[] {
  const load = worker?.mostArrivals;
  if (!load) return [];
  return [{ ...base, metrics: base.metrics.map((one) => (one.response === "backlog" ? { ...one, load } : one)) }];
}

/** In whole messages. At rest the wait is about threshold × service time, so the grid ends a little past the limit. */
function thresholdGrid(
  { metrics }: Replay,
  { maxWaitMs, serviceMs, hasValueTarget }: Queue,
  busiest: number,
): TargetGrid {
  const today = metrics.find(({ response }) => response === "backlog")?.target ?? 1000;
  const highest = Math.max(today / 500, ((2 * maxWaitMs) / serviceMs) * (hasValueTarget ? busiest : 1));
  const thresholds = wholeSteps(Math.ceil(Math.min(today / 4000, highest / 16)), highest, THRESHOLD_STEPS).map(
    (count) => 1000 * rounded(count),
  );
  return [...new Set([today, ...thresholds])]
    .sort((a, b) => a - b)
    .map((threshold) => metrics.map(({ response, target }) => (response === "backlog" ? threshold : target)));
}
