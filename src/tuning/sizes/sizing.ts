// Judges other pod sizes and floors. They must carry the highest peak, so they are judged on the whole history.
import { MOST_OF_PEAK } from "../../capacity/maximum.ts";
import type { Replay, Run } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import type { Candidate, Resource } from "../model/candidate.ts";
import { replayOf, todayOf, todaysRequests, type TuningInput, withCandidate } from "../model/input.ts";
import { peakFactorOf } from "../model/peak.ts";
import { countSyncs, knownHours, knownSyncs, peakOf, since } from "../model/spans.ts";
import { podCpuOf } from "../model/usage.ts";
import type { Constraints } from "../search/constraints.ts";
import { costOf, isDeeper } from "../search/goals.ts";
import type { Holdout } from "../search/holdout.ts";
import { stressTrials, timesLoad, withHiddenBursts } from "../search/stress.ts";
import { Trials } from "../search/trials.ts";
import { guardsOf } from "../services/guards.ts";

/** A smaller change of a request or a floor is not worth a review. */
export const LEAST_CHANGE = 0.2;
/** Nor is a change that saves a smaller share of the cost. */
const LEAST_GAIN = 0.1;
/** A change that is made leaves no more than this to gain, so that what is left does not soon become worth another. */
const MOST_LEFT = 0.02;
const HEADROOM = 2;
/** A share of the time. It is not added to today's overload, so that repeated advice cannot add up to more. */
const HARMLESS_OVERLOAD = 0.00025;

export class Sizing {
  readonly input: TuningInput;
  readonly constraints: Constraints;
  readonly today: Candidate;
  readonly base: Replay;
  readonly #guardsAllow: (candidate: Candidate) => boolean;
  readonly #doubled: readonly Trials[];
  readonly #trials: Trials;
  readonly #present: Trials;
  /** The load as it was, and with the bursts that its rows may hide. */
  readonly #likely: readonly Trials[];

  constructor({ input, base, presentFrom }: Holdout, constraints: Constraints) {
    this.input = input;
    this.constraints = constraints;
    this.today = todayOf(input);
    this.base = base;
    this.#guardsAllow = guardsOf(input, base);
    this.#trials = new Trials(input, base);
    this.#present = presentFrom > 0 ? new Trials(input, since(base, presentFrom)) : this.#trials;
    // A pod may have threads that it never needed. A large request then gives it more capacity than the history shows.
    const threaded = { ...input, profile: { ...input.profile, mostCpuMilli: undefined } };
    const hasUnseenCores = (input.profile?.mostCpuMilli ?? Infinity) < this.requestOf(this.today, "cpu");
    this.#doubled = [
      stressTrials(input, timesLoad(base, HEADROOM)),
      ...(hasUnseenCores ? [new Trials(threaded, timesLoad(replayOf(threaded), HEADROOM))] : []),
    ];
    this.#likely = [this.#trials, ...withHiddenBursts(input, base).map((load) => stressTrials(input, load))];
  }

  requestOf(candidate: Candidate, resource: Resource): number {
    return candidate.requests?.[resource] ?? todaysRequests(this.input)[resource] ?? 0;
  }

  coresOf(candidate: Candidate): number {
    return withCandidate(this.input, this.base, candidate).podSize?.cores ?? NaN;
  }

  replicaHoursOf(candidate: Candidate): number {
    return this.#trials.scoreOf(candidate).replicaHours;
  }

  saves(from: Candidate, to: Candidate, share = LEAST_GAIN): boolean {
    return costOf(this.#present.scoreOf(to)) <= (1 - share) * costOf(this.#present.scoreOf(from));
  }

  /** Overloaded no longer than today, even at twice the load, and no deeper. */
  holds(candidate: Candidate): boolean {
    const harmless = HARMLESS_OVERLOAD * knownHours(this.base);
    const isNoLonger = (trials: Trials): boolean =>
      trials.scoreOf(candidate).hoursAboveCeiling <= Math.max(harmless, trials.scoreOf(this.today).hoursAboveCeiling);
    // A floor that carries a peak is there for that, so it may not let the pods pass their ceiling at all.
    const isNoDeeper = (trials: Trials): boolean => !isDeeper(trials.scoreOf(this.today), trials.scoreOf(candidate), 1);
    return (
      this.#keepsPeakFactor(candidate) &&
      this.#guardsAllow(candidate) &&
      [...this.#doubled, ...this.#likely].every(isNoLonger) &&
      this.#likely.every(isNoDeeper)
    );
  }

  /** A quota counts pods and their memory too, and max-cap counts pods, so smaller ones may carry less in all. */
  #keepsPeakFactor(candidate: Candidate): boolean {
    const [todays = 0, peakFactor = 0] = [this.today, candidate].map((one) => peakFactorOf(this.input, this.base, one));
    // Each is rounded down, to hundredths.
    return peakFactor + 0.01 >= Math.min(MOST_OF_PEAK, todays);
  }

  /** Whether no pod uses more CPU than it requests at twice the load. False where the use is not known. */
  staysWithinRequest(candidate: Candidate): boolean {
    const { cpu } = podCpuOf(this.input);
    if (!cpu) return false;
    const { ready } = this.#run(timesLoad(this.base, HEADROOM), candidate);
    const peak = peakOf(this.base, (sync) => (HEADROOM * (cpu[sync] || 0)) / (ready[sync] || 1));
    return peak > 0 && peak <= 1000 * this.coresOf(candidate);
  }

  /** Whether the count is like this for over half of the time. */
  isUsually(candidate: Candidate, holds: (replicas: number) => boolean): boolean {
    const { replicas } = this.#run(this.base, candidate);
    return countSyncs(this.base, (sync) => holds(replicas[sync] ?? 0)) > knownSyncs(this.base) / 2;
  }

  /** `changes` go from the smallest to the largest. Of the safe ones, it returns the smallest that leaves little more to gain. */
  mildestWorthwhile(
    from: Candidate,
    changes: readonly Candidate[],
    holds = (one: Candidate): boolean => this.holds(one),
  ): Candidate {
    const failing = changes.findIndex((one) => !holds(one));
    const worthwhile = changes.slice(0, failing < 0 ? undefined : failing).filter((one) => this.saves(from, one));
    return worthwhile.find((one) => !worthwhile.some((other) => this.saves(one, other, MOST_LEFT))) ?? from;
  }

  #run(load: Replay, candidate: Candidate): Run {
    return replay(withCandidate(this.input, load, candidate));
  }
}
