import type { Episode, MetricStatus, Overshoot } from "../api/hpa-health.ts";
import type { Hpa } from "../autoscaling/objects.ts";

/** What one diagnosis hands to the next. It is not stored, so a restarted operator starts from the status alone. */
export interface Memory {
  /** By reason. */
  readonly findings: Readonly<Record<string, FindingMemory>>;
  /** The kind and name of the target that the history is about. */
  readonly target?: string;
  /** The parts of the HPA's spec that findings quote. */
  readonly spec?: Pick<Hpa, "max" | "metrics" | "behavior">;
  /** Each metric's demand, as it was last known. */
  readonly demands?: readonly (number | undefined)[];
  readonly recentlyReady?: RecentlyReady;
  /** For each metric that is above its target. */
  readonly trends?: readonly (Trend | undefined)[];
  /** Since when `behavior` has been what it is, where that is known. */
  readonly behaviorSince?: number;
  /** Since when `behavior` has kept the replicas well below what the load needs. */
  readonly behindSince?: number;
  /** The reading in the status that the samples contradict, and since when. */
  readonly contradiction?: { readonly reported: number | bigint; readonly since: number };
  /** Since when the controller has asked for no more replicas, although the load is above target. */
  readonly dampedSince?: number;
  /** By pod name: since when it has been far busier than the rest. */
  readonly hotSince?: ReadonlyMap<string, number>;
  /** Present while the load is short of Ready pods. The times are set once that is no longer seen. */
  readonly shortage?: { readonly absentSince?: number; readonly endsAt?: number };
  /** By reason: the worst so far of each fault that lasts. */
  readonly worst?: Readonly<Record<string, Shortfall | undefined>>;
  readonly scaleUps?: ScaleUpSeries;
  readonly noneReady?: NoneReady;
  /** The fewest Ready pods seen in the rollout that is under way. */
  readonly fewestReadyInRollout?: number;
}

/** The most pods that were Ready lately. `fewerSince` is set once there are no longer as many. */
export interface RecentlyReady {
  readonly most: number;
  readonly fewerSince?: number;
}

/** For a target that scales to zero: since when no pod has been seen Ready. */
export interface NoneReady {
  readonly since: number;
  /** When its pods were last seen to crash, to wait with an error, or to be refused. */
  readonly failedAt?: number;
}

export interface Trend {
  readonly shape?: MetricStatus["trend"];
  /** The range of the reading at each number of pods, fewest pods first. */
  readonly levels: readonly { readonly pods: number; readonly low: number; readonly high: number }[];
  /** The level at which it was found flat. */
  readonly flatAt?: number;
  /** The fewest pods that were seen to use all the CPU that they can. */
  readonly saturatedFrom?: number;
  /** It was found flat while the pods were saturated, so it is still a lower bound of the load. */
  readonly flatAtLimit?: boolean;
  /** The last change of a total, and how many times in a row it has risen. */
  readonly lastMove?: { readonly at: number; readonly level: number; readonly rises: number };
}

/**
 * A finding appears, waits out its grace period, is confirmed, disappears, is held in case it returns, and clears. Only
 * `since` and whether it is confirmed are stored.
 */
export interface FindingMemory {
  readonly since: number;
  /** The finding's subject, as JSON. */
  readonly subject?: string;
  /** The rule itself rated it `info`. If it becomes more severe, its grace period starts then. */
  readonly dormant?: boolean;
  /** Since when the rule has called a critical finding a warning. */
  readonly milderSince?: number;
  /** Set for a failure, and not for a warm-up: when it began, or when the earlier failure that it continues began. */
  readonly failingSince?: number;
  /** It was confirmed by outlasting a grace, so it does not clear at once either. */
  readonly waited?: boolean;
  /** When it disappeared, or when a failure in its grace period turned into a warm-up. */
  readonly absentSince?: number;
  /** The rule no longer finds it, and its text is that of an earlier verdict. */
  readonly held?: boolean;
  /** It has returned before, so it clears only after a whole recovery period. */
  readonly returns?: boolean;
}

/** Scale-ups that followed one another, with the part of them that the load accounts for. */
export interface ScaleUpSeries extends Omit<Overshoot, "mechanism"> {
  /** Absent until something other than load has been seen to add replicas. */
  readonly mechanism?: Overshoot["mechanism"];
  readonly startedAt: number;
  readonly lastStepAt: number;
  /** Whether each step could be checked against the load, at the time or by a later reading. */
  readonly stepsChecked: boolean;
  /** Whether there are too many replicas now, for a known mechanism. */
  readonly overshot: boolean;
}

export type Shortfall = Required<Pick<Episode, "needed" | "ready" | "message">>;
