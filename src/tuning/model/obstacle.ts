/** Why there is no answer. */
export interface Obstacle {
  /** A few words, for a table. */
  readonly cause: string;
  /** Completes "cannot tell: ". */
  readonly reason: string;
  /** The user has written something that cannot be meant. */
  readonly isMistake?: true;
}
