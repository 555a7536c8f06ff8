import type { Score } from "../simulation/score.ts";
import { rangeOf, type ReplicaRange } from "./contrast.ts";
import { type HiddenDemand, hiddenDemandOf } from "./model/hidden-demand.ts";
import { peakFactorOf } from "./model/peak.ts";
import type { Recorded } from "./model/recording.ts";
import { type Span, spanOf } from "./model/spans.ts";
import type { PastChange } from "./past/changes.ts";
import type { Holdout } from "./search/holdout.ts";

/** What the history says of today's settings. */
export interface PastReview {
  readonly span: Span;
  readonly current: Score;
  readonly recorded?: Score;
  readonly fit?: { readonly meanError: number };
  /** The score by which the risk is judged: `current`, or `recorded` where the replay is in doubt. */
  readonly lived: Score;
  readonly replicas: ReplicaRange;
  readonly peakFactor?: number;
  readonly pastChanges: readonly PastChange[];
  readonly hiddenDemand?: HiddenDemand;
}

export function pastReviewOf(
  { input, base, today }: Holdout,
  recorded: Recorded | undefined,
  isInDoubt: boolean,
): Omit<PastReview, "pastChanges"> {
  return {
    span: spanOf(base),
    current: today.score,
    recorded: recorded?.score,
    fit: recorded?.fit,
    // Where the replay is in doubt, the recording still says what the pods went through.
    lived: isInDoubt && recorded ? recorded.score : today.score,
    replicas: rangeOf(base, today.run),
    peakFactor: peakFactorOf(input, base, today.candidate),
    hiddenDemand: hiddenDemandOf(base, recorded, today),
  };
}
