// What no option may do to a service, whatever its goal. Overload is checked separately, on harder loads.
import { perPodTarget } from "../../capacity/demand.ts";
import { median } from "../../common/median.ts";
import type { Replay } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import type { Candidate } from "../model/candidate.ts";
import { todayOf, type TuningInput, withCandidate } from "../model/input.ts";
import { memoryLimitBytes } from "../model/pod-size.ts";
import { memoryAt } from "../model/profile.ts";
import { mostPerPod } from "../profile/memory.ts";
import { GROWTH, stressCheck, timesLoad } from "../search/stress.ts";

/** A pod at the edge of the tolerance must still have room for a burst. */
export const MOST_OF_CEILING = 0.8;
export const MEMORY_MARGIN = 1.15;
/** A rollout that has not run away by then will not. */
const ROLLOUT_MS = 60 * 60_000;

export function guardsOf(input: TuningInput, base: Replay): (candidate: Candidate) => boolean {
  const today = todayOf(input);
  const guards = [targetGuard, rolloutGuard, memoryGuard].map((guard) => guard(input, base, today));
  return (candidate) => guards.every((allows) => allows(candidate));
}

/** The guards use the whole history, and the stress test only the part that the search may see. */
export function safetyCheck(input: TuningInput, base: Replay, seen: Replay): (candidate: Candidate) => boolean {
  const [allows, holdsUnderStress] = [guardsOf(input, base), stressCheck(input, seen)];
  return (candidate) => allows(candidate) && holdsUnderStress(candidate);
}

type Guard = (input: TuningInput, base: Replay, today: Candidate) => (candidate: Candidate) => boolean;

/**
 * A pod's load at the target stays well below its ceiling, or else the HPA would never ask for more pods. It also stays
 * above the CPU that a new pod uses to warm up, or else each new pod would trigger another. Where today's settings break
 * either rule, a candidate may not make that worse.
 */
export const targetGuard: Guard = (input, base) => (candidate) => {
  const burn = input.profile?.burn?.milli ?? 0;
  const { metrics } = withCandidate(input, base, { ...candidate, without: undefined });
  return metrics.every((metric, index) => {
    const todays = base.metrics[index];
    if (!todays || metric.response !== "shared") return true;
    const [before, after] = [perPodTarget(todays), perPodTarget(metric)];
    const isBelowCeiling = after / metric.ceiling <= Math.max(MOST_OF_CEILING, before / todays.ceiling) + 1e-9;
    return isBelowCeiling && (!metric.cpu?.seesBurn || after > burn || after >= before);
  });
};

/** A rollout under the usual load does not take it to its maximum, unless it does so today. */
export const rolloutGuard: Guard = (input, base, today) => {
  if (!base.burn) return () => true;
  const usual = usualLoad(base);
  const runsAway = (candidate: Candidate): boolean => {
    const setup = withCandidate(input, usual, candidate);
    const settled = replay(setup).replicas.at(-1) ?? 0;
    const stretches = setup.stretches.map((one) => ({ ...one, replicas: settled, isRolledOut: true as const }));
    return settled < setup.limits.max && replay({ ...setup, stretches }).replicas.includes(setup.limits.max);
  };
  const doesToday = runsAway(today);
  return (candidate) => doesToday || !runsAway(candidate);
};

/** An hour of each load's median. */
function usualLoad(base: Replay): Replay {
  const length = Math.ceil(ROLLOUT_MS / base.settings.syncPeriodMs);
  const metrics = base.metrics.map((metric) => {
    const known = Array.from(metric.load.filter((value) => !Number.isNaN(value)));
    return { ...metric, load: new Float64Array(length).fill(median(known) ?? 0) };
  });
  return { ...base, metrics, scheduled: undefined, stretches: [{ from: 0, to: length, replicas: base.limits.min }] };
}

/** Memory stays under the limit at the load that a pod will get, with some growth. After an OOM kill it may not rise at all. */
const memoryGuard: Guard = (input, base, today) => {
  const { profile, pod, main } = input;
  const limit = memoryLimitBytes(pod, main);
  if (!profile?.memory?.bytesPerLoad || limit === undefined) return () => true;
  const grown = timesLoad(base, GROWTH);
  const bytesOf = (candidate: Candidate): number => expectedMemory(input, grown, candidate) ?? 0;
  const most = Math.max(profile.oomKilled ? 0 : limit / MEMORY_MARGIN, 1.02 * bytesOf(today));
  return (candidate) => bytesOf(candidate) <= most;
};

/** The main container's highest working set under a candidate, in bytes. Undefined where the history has none. */
export function expectedMemory(input: TuningInput, load: Replay, candidate: Candidate): number | undefined {
  const memory = input.profile?.memory;
  if (!memory?.bytesPerLoad) return memory?.peakBytes;
  const setup = withCandidate(input, load, candidate);
  return memoryAt(memory, mostPerPod(setup, replay(setup).ready));
}
