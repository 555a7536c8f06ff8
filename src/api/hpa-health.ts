import type { Severity, State } from "./reasons.ts";

export const HPA_HEALTH = {
  group: "hpahealth.dev",
  version: "v1alpha1",
  apiVersion: "hpahealth.dev/v1alpha1",
  kind: "HpaHealth",
  plural: "hpahealths",
} as const;

export const HPA_REVIEW = { ...HPA_HEALTH, kind: "HpaReview", plural: "hpareviews" } as const;

/** In the output of `check -f`, it holds the HPA's `file:line`. With `.Reason` appended, it holds that finding's. */
export const SOURCE_ANNOTATION = "hpahealth.dev/source";
/** For a rendered HPA, the file that stands for its environment. Several environments may share its source. */
export const DEPLOYED_BY_ANNOTATION = "hpahealth.dev/deployed-by";
/** In the output of `check` for several contexts, it holds the one of this HPA. */
export const CLUSTER_ANNOTATION = "hpahealth.dev/cluster";
export const IGNORE_REASONS_ANNOTATION = "hpahealth.dev/ignore-reasons";
export const IGNORE_UNTIL_ANNOTATION = "hpahealth.dev/ignore-until";

/** Its holder writes the statuses, so they are as fresh as its last renewal. */
export const LEASE_NAME = "hpa-health";

export const HISTORY_LIMIT = 100;
export const EPISODE_LIMIT = 20;

/** RFC 3339, in UTC, to the second. */
export type Timestamp = string;

export function toTimestamp(epochMs: number): Timestamp {
  return `${new Date(epochMs).toISOString().slice(0, 19)}Z`;
}

export interface HpaHealth {
  readonly apiVersion: typeof HPA_HEALTH.apiVersion;
  readonly kind: typeof HPA_HEALTH.kind;
  readonly metadata: {
    readonly namespace: string;
    readonly name: string;
    /** In a merge patch, null removes one. */
    readonly labels?: Readonly<Record<string, string | null>>;
    readonly annotations?: Readonly<Record<string, string | null | undefined>>;
    readonly ownerReferences?: readonly {
      readonly apiVersion: string;
      readonly kind: string;
      readonly name: string;
      readonly uid: string;
      readonly controller?: boolean;
    }[];
  };
  readonly status?: HpaHealthStatus;
}

/** Reasons are plain strings throughout, since a stored object may come from another release. */
export interface HpaHealthStatus {
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  readonly since: Timestamp;
  readonly replicas: Replicas;
  readonly findings: readonly Finding[];
  readonly metrics: readonly MetricStatus[];
  readonly conditions: readonly Condition[];
  readonly history: readonly ReplicaChange[];
  readonly overshoot?: Overshoot;
  /** Oldest first. */
  readonly episodes?: readonly Episode[];
}

export function isFault({ state }: HpaHealthStatus): boolean {
  return state === "Degraded" || state === "Failing";
}

/**
 * Whether the state is Unknown for a reason that is not a finding, so that a list of the findings would not show it.
 */
export function isUnjudged({ state, reason, findings }: HpaHealthStatus): boolean {
  return state === "Unknown" && findings[0]?.reason !== reason;
}

/** A fault that has ended. */
export interface Episode {
  readonly reason: string;
  readonly state: State;
  readonly message: string;
  readonly start: Timestamp;
  readonly end: Timestamp;
  /** At the worst shortfall, where one was seen. */
  readonly needed?: number;
  readonly ready?: number;
}

export interface Replicas {
  readonly ready?: number;
  readonly asked?: number;
  readonly needed?: number;
  readonly min: number;
  readonly max: number;
}

export interface Finding {
  readonly reason: string;
  readonly severity: Severity;
  readonly message: string;
  readonly fix: string;
  /** Absent where no edit is known to help. */
  readonly patch?: Patch;
  readonly evidence: readonly string[];
  readonly since: Timestamp;
}

export const PATCH_TYPES = ["merge", "strategic", "json"] as const;

/** What `kubectl patch KIND NAME --type TYPE -p BODY` takes. It names the object that a person must edit. */
export interface Patch {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly type: (typeof PATCH_TYPES)[number];
  /** JSON text. */
  readonly body: string;
}

export interface MetricStatus {
  readonly type: string;
  readonly name: string;
  readonly container?: string;
  readonly target: string;
  readonly cause?: string;
  /** What the reading has done while above target. Stored because the readings that showed it are gone. */
  readonly trend?: "Flat" | "Growing";
}

export interface Condition {
  readonly type: string;
  readonly status: "True" | "False" | "Unknown";
  readonly reason: string;
  readonly message: string;
  readonly lastTransitionTime: Timestamp;
}

export interface ReplicaChange {
  readonly time: Timestamp;
  readonly from: number;
  readonly to: number;
  readonly by: "Autoscaler" | "Other" | "Unknown";
  readonly manager?: string;
  /** Set where another writer used the scale subresource, and so sent no manifest. */
  readonly viaScale?: boolean;
  /** The target's `metadata.generation` after the change, by which another copy of the operator recognizes it. */
  readonly generation?: number;
  /** The count was outside this bound, so the HPA moved it whatever the load. */
  readonly forcedBy?: "minReplicas" | "maxReplicas";
}

/** Present with an Overshoot finding. Stored because the samples that proved it cannot be read again. */
export interface Overshoot {
  readonly before: number;
  /** What the load of the established pods called for; at least `before`. */
  readonly justified: number;
  readonly peak: number;
  readonly mechanism: "StartupCPU" | "StartupMemory" | "Rollout" | "ReplayedSpike";
}
