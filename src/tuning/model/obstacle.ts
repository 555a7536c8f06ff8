/** Why there is no answer. `cause` and `reason` are for people, and code decides only by the other fields. */
export interface Obstacle {
  /** Present for the obstacles that a command treats differently from the others. */
  readonly kind?: "NoServiceTime" | "StoreFailure" | "UnfitFlag";
  /** A few words, for a table. */
  readonly cause: string;
  /** A clause that completes "cannot tell: ". */
  readonly reason: string;
  /** The user has written something invalid, so a command on that one HPA fails. */
  readonly isMistake?: true;
}
