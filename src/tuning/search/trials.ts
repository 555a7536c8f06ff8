import type { Replay, Run } from "../../simulation/model.ts";
import { emptyRun, replay } from "../../simulation/replay.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { type TuningInput, withCandidate } from "../model/input.ts";

export interface Trial {
  readonly candidate: Candidate;
  readonly score: Score;
}

/** Runs each candidate once on one load. */
export class Trials {
  readonly #input: TuningInput;
  readonly #base: Replay;
  readonly #scratch: Run;
  readonly #done = new Map<string, Trial>();

  constructor(input: TuningInput, base: Replay) {
    this.#input = input;
    this.#base = base;
    this.#scratch = emptyRun(base);
  }

  get all(): Trial[] {
    return [...this.#done.values()];
  }

  scoreOf(candidate: Candidate): Score {
    const key = JSON.stringify(candidate);
    const known = this.#done.get(key);
    if (known) return known.score;
    const setup = withCandidate(this.#input, this.#base, candidate);
    const score = scoreOf(setup, replay(setup, this.#scratch));
    this.#done.set(key, { candidate, score });
    return score;
  }
}
