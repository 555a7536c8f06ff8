import { replay, type Replay } from "../simulation/replay.ts";
import { type Score, scoreOf } from "../simulation/score.ts";
import { behaviorsOf, editSize, type Freedom, targetLadder, variationsOf } from "./candidates.ts";
import { areAlike, type Goal, GOALS, isBetter, isNoWorse, measureOf } from "./goals.ts";
import { stressed } from "./stress.ts";
import { type Candidate, candidateOf, hoursOf, knownSyncs, type Study, withCandidate } from "./study.ts";
// Looks for the best settings for each goal. It is shown only the earlier part of the history.

interface Trial {
  readonly candidate: Candidate;
  readonly score: Score;
}

/** How often each goal's best gets its bounds and its scale-up varied. */
const ROUNDS = 2;
/** The best of hundreds of trials is partly luck. One that beats today by these shares too is likelier to last. */
const MARGIN = { hoursAboveCeiling: 0.7, replicaHours: 0.96 };

export function search(study: Study, past: Replay, freedom: Freedom): Map<Goal, Candidate> {
  const searching = new Search(study, past, freedom);
  const { today, todays } = searching;
  for (const behavior of behaviorsOf(today, past.settings)) searching.tryTargets({ ...today, behavior });

  const typicalReplicas = todays.replicaHours / hoursOf(past, knownSyncs(past));
  for (let round = 0; round < ROUNDS; round++) {
    for (const from of new Set([today, ...searching.best().values()])) {
      for (const shape of variationsOf(from, today, freedom, typicalReplicas, todays.hoursAtMax > 0))
        searching.tryTargets(shape);
    }
  }
  return searching.best();
}

class Search {
  readonly today: Candidate;
  readonly todays: Score;
  readonly #onPast: Trials;
  readonly #underStress: readonly Trials[];
  readonly #ladder: readonly (readonly number[])[];
  /** Where on the ladder each edge was last found. For the next shape it is seldom far from there. */
  readonly #edges = new Map<string, number>();

  constructor(study: Study, past: Replay, freedom: Freedom) {
    this.#onPast = new Trials(past);
    this.#underStress = stressed(past).map((base) => new Trials(base));
    this.#ladder = targetLadder(study, freedom);
    this.today = candidateOf(study.hpa);
    this.todays = this.#onPast.scoreOf(this.today);
  }

  /** A higher target costs less and runs hotter, so only those at an edge of what is acceptable are worth a trial. */
  tryTargets(shape: Candidate): void {
    const { todays } = this;
    const end = this.#ladder.length;
    const at = (rung: number): Score =>
      this.#onPast.scoreOf({ ...shape, targets: this.#ladder[rung] ?? shape.targets });
    const edge = (name: string, start: number, holds: (score: Score) => boolean): number => {
      const rung = firstWhere(start, end, this.#edges.get(name) ?? end >> 1, (tried) => holds(at(tried)));
      this.#edges.set(name, rung);
      return rung;
    };
    const lowest = edge("no dearer", 0, (score) => score.replicaHours <= todays.replicaHours);
    if (lowest === end || !isNoWorse("safer", todays, at(lowest))) return;
    const warm = edge("no cooler", lowest, (score) => !this.#hasMargin(score, "hoursAboveCeiling"));
    if (warm === lowest) edge("hotter", lowest, (score) => !isNoWorse("safer", todays, score));
    else edge("cheaper", lowest, (score) => this.#hasMargin(score, "replicaHours"));
  }

  best(): Map<Goal, Candidate> {
    const { all } = this.#onPast;
    const withMargin = all.filter(
      ({ score }) =>
        this.#hasMargin(score, "hoursAboveCeiling") &&
        this.#hasMargin(score, "replicaHours") &&
        score.reversals <= this.todays.reversals,
    );
    const found = new Map<Goal, Candidate>();
    for (const goal of GOALS) {
      const best = this.#bestAmong(goal, withMargin) ?? this.#bestAmong(goal, all);
      if (best) found.set(goal, best.candidate);
    }
    return found;
  }

  #hasMargin(score: Score, measure: keyof typeof MARGIN): boolean {
    return score[measure] <= MARGIN[measure] * this.todays[measure];
  }

  #bestAmong(goal: Goal, trials: readonly Trial[]): Trial | undefined {
    const { today, todays } = this;
    const holdsUnderStress = ({ candidate }: Trial): boolean =>
      this.#underStress.every((stress) => isNoWorse("safer", stress.scoreOf(today), stress.scoreOf(candidate)));
    const better = trials
      // What a higher maximum gains in a rare peak must not pay for running hotter on all other days.
      .filter(({ candidate }) => goal === "safer" || candidate.max === today.max)
      .filter(
        ({ score }) => isBetter(goal, todays, score) && (goal === "safer" || score.replicaHours <= todays.replicaHours),
      )
      .sort((a, b) => measureOf(goal, a.score) - measureOf(goal, b.score));
    const best = better.find(holdsUnderStress);
    return better
      .filter(({ score }) => best && areAlike(goal, todays, best.score, score))
      .sort(
        (a, b) =>
          editSize(today, a.candidate) - editSize(today, b.candidate) || a.score.replicaHours - b.score.replicaHours,
      )
      .find(holdsUnderStress);
  }
}

/** Runs each candidate once on one load. */
class Trials {
  readonly #base: Replay;
  readonly #done = new Map<string, Trial>();

  constructor(base: Replay) {
    this.#base = base;
  }

  get all(): Trial[] {
    return [...this.#done.values()];
  }

  scoreOf(candidate: Candidate): Score {
    const key = JSON.stringify(candidate);
    const known = this.#done.get(key);
    if (known) return known.score;
    const input = withCandidate(this.#base, candidate);
    const score = scoreOf(input, replay(input));
    this.#done.set(key, { candidate, score });
    return score;
  }
}

/** For a test that fails up to some point and holds from there; `end` if it never holds. It starts at the guess. */
function firstWhere(start: number, end: number, guess: number, holds: (index: number) => boolean): number {
  let [low, high, next] = [start, end, guess];
  for (let stride = 1; low < high; stride *= 2) {
    const index =
      next >= low && next < high ? next : stride === 1 ? Math.min(high - 1, Math.max(low, next)) : (low + high) >> 1;
    if (holds(index)) [high, next] = [index, index - stride];
    else [low, next] = [index + 1, index + stride];
  }
  return low;
}
