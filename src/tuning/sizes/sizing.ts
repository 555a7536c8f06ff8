// Judges other pod sizes and floors. They must carry the highest peak, so they are judged on the whole history.
import type { Replay, Run } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import type { Candidate, Resource } from "../model/candidate.ts";
import type { Constraints } from "../search/constraints.ts";
import { todaysRequests } from "../remedies.ts";
import { countSyncs, knownHours, knownSyncs, peakOf } from "../model/spans.ts";
import { timesLoad, withHiddenBursts } from "../search/stress.ts";
import { type TuningInput, todayOf, withCandidate } from "../model/input.ts";
import { Trials } from "../search/trials.ts";
import { podCpuOf } from "../model/usage.ts";

/** A smaller change of a request or a floor is not worth a person's thought. */
export const LEAST_CHANGE = 0.2;
/** Nor is a smaller part of the cost. */
const LEAST_GAIN = 0.1;
const HEADROOM = 2;
/** Of the time. It is not added to today's, so that advice on the result cannot creep further. */
const HARMLESS_OVERLOAD = 0.00025;
/** The usual ratio of cloud prices. It only ranks one size against another. */
const GIB_FOR_A_CORE = 7.5;

export class Sizing {
  readonly input: TuningInput;
  readonly constraints: Constraints;
  readonly today: Candidate;
  readonly #base: Replay;
  readonly #doubled: Replay;
  readonly #trials: Trials;
  readonly #loads: readonly Trials[];

  constructor(input: TuningInput, base: Replay, constraints: Constraints) {
    this.input = input;
    this.constraints = constraints;
    this.today = todayOf(input);
    this.#base = base;
    this.#doubled = timesLoad(base, HEADROOM);
    this.#trials = new Trials(input, base);
    const harder = [this.#doubled, ...withHiddenBursts(input, base)].map((load) => new Trials(input, load));
    this.#loads = [...harder, this.#trials];
  }

  requestOf(candidate: Candidate, resource: Resource): number {
    return candidate.requests?.[resource] ?? todaysRequests(this.input)[resource] ?? 0;
  }

  coresOf(candidate: Candidate): number {
    return withCandidate(this.input, this.#base, candidate).podSize?.cores ?? NaN;
  }

  replicaHoursOf(candidate: Candidate): number {
    return this.#trials.scoreOf(candidate).replicaHours;
  }

  costOf(candidate: Candidate): number {
    const { replicaHours, coreHours = 0, memoryGibHours = 0 } = this.#trials.scoreOf(candidate);
    return coreHours + memoryGibHours / GIB_FOR_A_CORE || replicaHours;
  }

  saves(from: Candidate, to: Candidate): boolean {
    return this.costOf(to) <= (1 - LEAST_GAIN) * this.costOf(from);
  }

  /** Overloaded no more than today: as it was, at twice the load, and with the bursts that its rows may hide. */
  holds(candidate: Candidate): boolean {
    const harmless = HARMLESS_OVERLOAD * knownHours(this.#base);
    return this.#loads.every(
      (trials) =>
        trials.scoreOf(candidate).hoursAboveCeiling <= Math.max(harmless, trials.scoreOf(this.today).hoursAboveCeiling),
    );
  }

  /** Whether no pod uses more CPU than it requests at twice the load. False where the use is not known. */
  staysWithinRequest(candidate: Candidate): boolean {
    const { cpu } = podCpuOf(this.input);
    if (!cpu) return false;
    const { ready } = this.#run(this.#doubled, candidate);
    const peak = peakOf(this.#base, (sync) => (HEADROOM * (cpu[sync] || 0)) / (ready[sync] || 1));
    return peak > 0 && peak <= 1000 * this.coresOf(candidate);
  }

  /** Whether the count is like this for over half of the time. */
  isUsually(candidate: Candidate, holds: (replicas: number) => boolean): boolean {
    const { replicas } = this.#run(this.#base, candidate);
    return countSyncs(this.#base, (sync) => holds(replicas[sync] ?? 0)) > knownSyncs(this.#base) / 2;
  }

  /** `changes` go from the mildest to the boldest. Of those that hold, the mildest that leaves little more to gain. */
  mildestWorthwhile(
    from: Candidate,
    changes: readonly Candidate[],
    holds = (one: Candidate): boolean => this.holds(one),
  ): Candidate {
    const failing = changes.findIndex((one) => !holds(one));
    const worthwhile = changes.slice(0, failing < 0 ? undefined : failing).filter((one) => this.saves(from, one));
    return worthwhile.find((one) => !worthwhile.some((other) => this.saves(one, other))) ?? from;
  }

  #run(load: Replay, candidate: Candidate): Run {
    return replay(withCandidate(this.input, load, candidate));
  }
}
