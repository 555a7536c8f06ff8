// The interface behind which services and queue workers differ.
import type { Replay } from "../../simulation/model.ts";
import type { Score } from "../../simulation/score.ts";
import type { Basis } from "../model/basis.ts";
import type { Candidate } from "../model/candidate.ts";
import type { TuningInput } from "../model/input.ts";
import type { Obstacle } from "../model/obstacle.ts";
import type { Recorded } from "../model/recording.ts";
import type { Constraints } from "./constraints.ts";
import { type Choices, Holdout, type ScoredCandidate } from "./holdout.ts";

/** All that tuning asks of a kind of workload. The code that calls it is the same for both kinds. */
export interface WorkloadKind {
  isAtRisk(input: TuningInput, base: Replay, score: Score): boolean;
  /** The cheapest settings that end a risk on this load, or those that come nearest. */
  endRisk(holdout: Holdout, load: Replay, constraints: Constraints): Candidate;
  /** The options for one that is not at risk. */
  improve(holdout: Holdout, constraints: Constraints): Choices;
  /** Why it cannot be judged at all, if it cannot. */
  obstacleOf?(input: TuningInput): Obstacle | undefined;
  /** Whether other settings do harm even though they do not put it at risk. */
  isMuchWorse(input: TuningInput, today: Score, other: Score): boolean;
  basisOf(holdout: Holdout, choice: ScoredCandidate): Basis;
  /** Why a recording shows that the replay is not to be trusted, if it does. */
  doubtOf(input: TuningInput, base: Replay, recorded: Recorded): Obstacle | undefined;
}
