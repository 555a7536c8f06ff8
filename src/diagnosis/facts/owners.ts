// What the objects around an HPA say, where they could be read.
import { troubleOf } from "../../autoscaling/keda.ts";
import type { Behavior, Hpa } from "../../autoscaling/objects.ts";
import {
  type Canary,
  fullPauseOf,
  isKeda,
  KEDA_ANNOTATIONS,
  type Rollout,
  type ScaledObject,
} from "../../autoscaling/owners.ts";
import { type Snapshot, valueOf } from "../snapshot.ts";

export interface OwnerFacts {
  readonly scaledObject?: ScaledObject;
  /** The HPA is KEDA's, and its ScaledObject is not known. */
  readonly scaledObjectUnread: boolean;
  readonly rollout?: Rollout;
  readonly canary?: Canary;
  /** The annotation by which KEDA has stopped all scaling. */
  readonly pausedBy?: string;
  /** KEDA's fallback is active: it sets the count itself, or serves synthetic readings. */
  readonly inFallback: boolean;
  /** The HPA is KEDA's, and keda-operator answers for none of KEDA's HPAs. */
  readonly kedaSilent: boolean;
}

export function ownerFacts({ hpa, owners, kedaSilent = false, source }: Snapshot): OwnerFacts {
  const scaledObject = valueOf(owners?.scaledObject);
  return {
    scaledObject,
    scaledObjectUnread: isKeda(hpa) && !scaledObject && source !== "manifest",
    rollout: valueOf(owners?.rollout),
    canary: valueOf(owners?.canary),
    pausedBy: scaledObject && fullPauseOf(scaledObject),
    inFallback: scaledObject?.fallback?.status === "True",
    // A trigger that KEDA says fails is a cause of its own.
    kedaSilent: kedaSilent && isKeda(hpa) && troubleOf(scaledObject) !== "trigger",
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
