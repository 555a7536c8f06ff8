// Settings are chosen on the earlier part of the history, and must also work on the held-out rest.
import type { Replay, Run } from "../../simulation/model.ts";
import { replay } from "../../simulation/replay.ts";
import { type Score, scoreOf } from "../../simulation/score.ts";
import type { Candidate } from "../model/candidate.ts";
import { todayOf, type TuningInput, withCandidate } from "../model/input.ts";
import { presentLoadFrom } from "../model/present-load.ts";
import { syncAtShare, until } from "../model/spans.ts";
import type { Goal } from "./goals.ts";

const EARLIER_SHARE = 2 / 3;
export const HELD_OUT_SHARE = 1 - EARLIER_SHARE;

export interface ScoredCandidate {
  readonly candidate: Candidate;
  readonly setup: Replay;
  readonly run: Run;
  /** Over the whole history, and over its two parts. */
  readonly score: Score;
  readonly earlier: Score;
  readonly later: Score;
  /** Over the time since the load has been what it is now. */
  readonly present: Score;
}

export interface Choice extends ScoredCandidate {
  readonly goal: Goal;
  /** It was chosen with the later part in view. */
  readonly sawHeldOut?: true;
}

export interface Choices {
  readonly offered: readonly Choice[];
  /** Some settings were better on the earlier part, whether or not they passed on the held-out part. */
  readonly hadFinalists: boolean;
}

/** One history, split into the part that the search sees and the part that tests its result. */
export class Holdout {
  readonly input: TuningInput;
  readonly base: Replay;
  readonly split: number;
  readonly past: Replay;
  /** The sync since which the load has been what it is now. */
  readonly presentFrom: number;
  readonly today: ScoredCandidate;

  constructor(input: TuningInput, base: Replay) {
    this.input = input;
    this.base = base;
    this.split = syncAtShare(base, EARLIER_SHARE);
    this.past = until(base, this.split);
    this.presentFrom = presentLoadFrom(base);
    this.today = this.judge(todayOf(input));
  }

  judge(candidate: Candidate): ScoredCandidate {
    const setup = withCandidate(this.input, this.base, candidate);
    const run = replay(setup);
    const [earlier, later] = [scoreOf(setup, run, 0, this.split), scoreOf(setup, run, this.split)];
    const score = scoreOf(setup, run);
    const present = this.presentFrom > 0 ? scoreOf(setup, run, this.presentFrom) : score;
    return { candidate, setup, run, score, earlier, later, present };
  }
}
