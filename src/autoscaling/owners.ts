// The slim forms of other projects' objects that generate an HPA, or that an HPA scales.
import type { Annotated } from "./annotations.ts";
import type { AsWritten } from "./as-written.ts";
import type { Hpa, Labels, ObjectCondition, Owner } from "./objects.ts";

export type OwnerObject = ScaledObject | Rollout | Canary;

interface Identity extends Annotated {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly owner?: Owner;
  readonly asWritten?: AsWritten;
}

export const KEDA_ANNOTATIONS = {
  paused: "autoscaling.keda.sh/paused",
  pausedReplicas: "autoscaling.keda.sh/paused-replicas",
  scaleUp: "autoscaling.keda.sh/paused-scale-out",
  scaleDown: "autoscaling.keda.sh/paused-scale-in",
} as const;

/** KEDA's ScaledObject. */
export interface ScaledObject extends Identity, Pick<Hpa, "ignoreReasons" | "ignoreUntil"> {
  readonly kind: "ScaledObject";
  /** Those of KEDA_ANNOTATIONS that are in force. */
  readonly pauses: readonly string[];
  readonly createdAt: number;
  /** The latest time in its managedFields of a writer of its spec. */
  readonly specChangedAt?: number;
  /** It is being deleted. KEDA deletes its HPA first, which is not a fault. */
  readonly deleting: boolean;
  /** The name that KEDA gives its HPA. */
  readonly hpaName: string;
  readonly targetRef: Hpa["targetRef"];
  /** This may be zero, while the minimum of its HPA is at least one. */
  readonly minReplicas: number;
  readonly maxReplicas: number;
  readonly idleReplicas?: number;
  /** How long after its triggers were last active KEDA takes the target back to zero. */
  readonly cooldownSeconds: number;
  /** Only the labels that the cache was told to keep. Absent if it has none of them. KEDA copies them to its HPA. */
  readonly labels?: Labels;
  readonly triggers: readonly TriggerSummary[];
  /** `scalingModifiers` makes one metric of all the triggers but cpu and memory. */
  readonly hasFormula: boolean;
  /**
   * The metrics that `status.health` calls Failing. KEDA maintains that field only with a fallback, so it is empty
   * without one.
   */
  readonly failingMetrics: readonly string[];
  /** For each trigger, the container that it measures, if any. */
  readonly triggerContainers: readonly (string | undefined)[];
  readonly ready?: ObjectCondition;
  readonly active?: ObjectCondition;
  readonly fallback?: ObjectCondition;
}

export interface TriggerSummary {
  readonly type: string;
  readonly name?: string;
  /** The trigger's target, if its metadata has it under a name that we know. A percentage is in thousandths too. */
  readonly targetMilli?: bigint;
  /** Whether it reads a backlog or a rate, if its scaler decides that. */
  readonly reads?: WorkKind;
}

/** Work that waits, or work that arrives. */
export type WorkKind = "backlog" | "rate";

/** The Rollout of Argo Rollouts. */
export interface Rollout extends Identity {
  readonly kind: "Rollout";
  readonly labels?: Labels;
  /** Why a canary Rollout ignores changes to its replicas. A blue-green Rollout never ignores them. */
  readonly haltedBy?: "spec.paused" | "InconclusiveAnalysisRun";
  /** `status.message`, while its phase is Paused or Degraded. */
  readonly says?: string;
  /** The Deployment whose pod template it borrows. */
  readonly workloadRef?: string;
  /**
   * The containers of its own template. A custom resource accepts no strategic merge patch, so each is addressed by its
   * index.
   */
  readonly containers: readonly { readonly name: string; readonly path: string; readonly resources?: object }[];
}

/**
 * Flagger's Canary. Flagger copies the autoscaler and the Deployment that it names, and adds "-primary" to their names.
 */
export interface Canary extends Identity {
  readonly kind: "Canary";
  readonly autoscalerName?: string;
  /** Whether `primaryScalerReplicas` overrides that bound of the copy. */
  readonly overrides: { readonly minReplicas: boolean; readonly maxReplicas: boolean };
}

/** The annotation by which KEDA is to stop all scaling. */
export function fullPauseOf({ pauses }: Pick<ScaledObject, "pauses">): string | undefined {
  return pauses.find((name) => name === KEDA_ANNOTATIONS.paused || name === KEDA_ANNOTATIONS.pausedReplicas);
}

export const PRIMARY_SUFFIX = "-primary";

export function isKeda({ owner }: Pick<Hpa, "owner">): boolean {
  return owner?.kind === "ScaledObject";
}

/** Whether a user who gives this name means this autoscaler: by its HPA's name, or by its ScaledObject's. */
export function answersTo(hpa: Pick<Hpa, "name" | "owner">, name: string): boolean {
  return hpa.name === name || (isKeda(hpa) && hpa.owner?.name === name);
}
