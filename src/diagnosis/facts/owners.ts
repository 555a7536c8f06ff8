// What the objects around an HPA say, where they could be read.
import type { Behavior, Hpa } from "../../autoscaling/objects.ts";
import { type Canary, KEDA_ANNOTATIONS, type Rollout, type ScaledObject } from "../../autoscaling/owners.ts";
import { type Snapshot, valueOf } from "../snapshot.ts";

export interface OwnerFacts {
  readonly scaledObject?: ScaledObject;
  readonly rollout?: Rollout;
  readonly canary?: Canary;
  /** The annotation by which KEDA has stopped all scaling. */
  readonly pausedBy?: string;
  /** KEDA has given up on its triggers, and sets the count or makes up their readings. */
  readonly inFallback: boolean;
}

export function ownerFacts({ owners }: Snapshot): OwnerFacts {
  const scaledObject = valueOf(owners?.scaledObject);
  const { paused, pausedReplicas } = KEDA_ANNOTATIONS;
  return {
    scaledObject,
    rollout: valueOf(owners?.rollout),
    canary: valueOf(owners?.canary),
    pausedBy: scaledObject?.pauses.find((name) => name === paused || name === pausedReplicas),
    inFallback: scaledObject?.fallback?.status === "True",
  };
}

/** The annotation by which KEDA blocks scaling in one direction, if it does. */
export function directionPause({ scaledObject }: OwnerFacts, direction: keyof Behavior): string | undefined {
  return scaledObject?.pauses.find((name) => name === KEDA_ANNOTATIONS[direction]);
}

/** KEDA rewrites the annotations of its HPA, so ours count on the ScaledObject too. */
export function withOwnersAnnotations(hpa: Hpa, { scaledObject }: OwnerFacts): Hpa {
  if (scaledObject?.ignoreReasons === undefined) return hpa;
  return { ...hpa, ignoreReasons: scaledObject.ignoreReasons, ignoreUntil: scaledObject.ignoreUntil };
}
