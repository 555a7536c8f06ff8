import type { Overshoot } from "../api/hpa-health.ts";

/** What one diagnosis hands to the next. It is not stored, so a restarted operator starts from the status alone. */
export interface Memory {
  /** By reason. */
  readonly findings: Readonly<Record<string, FindingMemory>>;
  /** The kind and name of the target that the history is about. */
  readonly target?: string;
  readonly scaleUps?: ScaleUpSeries;
  /** The fewest Ready pods seen in the rollout that is under way. */
  readonly fewestReadyInRollout?: number;
}

export interface FindingMemory {
  readonly since: number;
  /** The finding's subject, as JSON. */
  readonly subject?: string;
  /** The rule itself called it `info`. If it turns serious, its grace starts then. */
  readonly dormant?: boolean;
  /** When a finding that depends on load was first missed. */
  readonly absentSince?: number;
}

/** Scale-ups that followed one another, with the part of them that the load accounts for. */
export interface ScaleUpSeries extends Omit<Overshoot, "mechanism"> {
  /** Absent until something other than load has been seen to add replicas. */
  readonly mechanism?: Overshoot["mechanism"];
  readonly startedAt: number;
  readonly lastStepAt: number;
  /** Whether each step could be checked against the load at the time. */
  readonly stepsChecked: boolean;
  /** Whether there are too many replicas now, for a known mechanism. */
  readonly overshot: boolean;
}
