// The future will not repeat the past. These harder variants of the recorded load catch settings that are overfitted to it.
import type { Replay } from "../../simulation/model.ts";
import type { Candidate } from "../model/candidate.ts";
import { threadsStopAt } from "../model/ceiling.ts";
import { todayOf, type TuningInput, withEnoughPods } from "../model/input.ts";
import { measuresCpuOf } from "../model/pod-size.ts";
import { isNoWorse } from "./goals.ts";
import { Trials } from "./trials.ts";

const MINUTE = 60_000;
const SMOOTHING_MS = 30 * MINUTE;
const SHARPER_BURSTS = 1.5;
export const GROWTH = 1.5;

/** Samples a minute apart hide no burst that an HPA could follow. From this interval on, the worst burst is assumed. */
const COARSEST_ROW_MINUTES = 15;
const WORST_HIDDEN_BURST = 1.5;
const HIDDEN_BURST_MS = 2 * MINUTE;
/** Longer than any window, so that no setting is ready for a burst merely because of the one before. */
const HIDDEN_BURST_EVERY_MS = 97 * MINUTE;

/** Whether a candidate is overloaded no more than today's settings, on each of the harder loads. */
export function stressCheck(input: TuningInput, base: Replay): (candidate: Candidate) => boolean {
  const today = todayOf(input);
  const loads = [...withHiddenBursts(input, base), withSharperBursts(base), timesLoad(base, GROWTH)];
  const trials = loads.map((load) => stressTrials(input, load));
  return (candidate) => trials.every((one) => isNoWorse("safer", one.scoreOf(today), one.scoreOf(candidate)));
}

/**
 * Trials on a harder load, in which a pod cannot use more cores than it was seen to. The HPA then sees only part of a burst, so more pods
 * come later, or never. Each run starts with enough pods, since the first scale-up from a manifest's replicas tests no setting.
 */
export function stressTrials(input: TuningInput, load: Replay): Trials {
  const metric = input.hpa.metrics.find(
    (one, index) => measuresCpuOf(one, input.main) && input.ceilings[index] === undefined,
  );
  return new Trials(input, { ...withEnoughPods(input, load), mostCpuMilli: metric && threadsStopAt(input, metric) });
}

export function timesLoad(base: Replay, factor: number): Replay {
  const stretches = base.stretches.map((stretch) => ({ ...stretch, replicas: Math.ceil(stretch.replicas * factor) }));
  return { ...withLoads(base, (load) => load.map((value) => value * factor)), stretches };
}

/** How many times its row's mean a burst may have been, without showing in the history. */
export function hiddenBurst({ history: { rowMs = 0 } }: TuningInput): number {
  const coarseness = Math.log(Math.max(1, rowMs / MINUTE)) / Math.log(COARSEST_ROW_MINUTES);
  return 1 + (WORST_HIDDEN_BURST - 1) * Math.min(1, coarseness);
}

/** Empty where the rows are too fine to hide any. */
export function withHiddenBursts(input: TuningInput, base: Replay): Replay[] {
  const factor = hiddenBurst(input);
  const isInBurst = (sync: number): boolean =>
    (sync * base.settings.syncPeriodMs) % HIDDEN_BURST_EVERY_MS >= HIDDEN_BURST_EVERY_MS - HIDDEN_BURST_MS;
  return factor > 1
    ? [withLoads(base, (load) => load.map((value, sync) => (isInBurst(sync) ? value * factor : value)))]
    : [];
}

function withSharperBursts(base: Replay): Replay {
  const weight = Math.min(1, base.settings.syncPeriodMs / SMOOTHING_MS);
  return withLoads(base, (load) => {
    let usual = NaN;
    return load.map((value) => {
      usual = Number.isNaN(usual) ? value : usual + weight * (value - usual);
      return Math.max(value, usual + SHARPER_BURSTS * (value - usual));
    });
  });
}

/** Each pod's memory does not follow the traffic. */
function withLoads(base: Replay, change: (load: Float64Array) => Float64Array): Replay {
  const metrics = base.metrics.map((one) => (one.response === "perPod" ? one : { ...one, load: change(one.load) }));
  return { ...base, metrics };
}
