import type { Behavior, Container, Hpa, Metric, PodSpec, ScalingRules, Workload } from "../autoscaling/objects.ts";
import type { Canary, Rollout, ScaledObject } from "../autoscaling/owners.ts";
import type { Mapping } from "../common/mapping.ts";
import { type Change, type ObjectRef, refOf } from "./change.ts";
import type { Override } from "./overrides.ts";

/** An HPA with the objects that decide where an edit belongs, as far as they could be read. */
export interface Autoscaled {
  readonly hpa: Hpa;
  readonly target?: Workload;
  /** One of its pods, which stands in for a template that could not be read. */
  readonly pod?: PodSpec;
  readonly overrides?: readonly Override[];
  readonly owners: { readonly scaledObject?: ScaledObject; readonly rollout?: Rollout; readonly canary?: Canary };
}

/**
 * The field in which a fault is fixed and, with `to` or `requests`, its new value. It does not yet say which object to
 * edit.
 */
export type Edit = SpecEdit | ResourcesEdit | OtherEdit | { readonly field: "replicas" };

/** In the HPA's spec. */
export type SpecEdit =
  | { readonly field: "scaleTargetRef"; readonly to?: Hpa["targetRef"] }
  | { readonly field: "maxReplicas"; readonly to?: number }
  | { readonly field: "behavior"; readonly to?: BehaviorChange }
  | { readonly field: "settings"; readonly to: SettingsChange }
  | { readonly field: "metrics"; readonly to?: { readonly container: string; readonly insteadOf: string } };

/** Several fields at once. What is left out stays as it is. */
export interface SettingsChange {
  readonly minReplicas?: number;
  readonly maxReplicas?: number;
  readonly behavior?: BehaviorChange;
  /** For some of the HPA's own metrics: a percentage for Utilization, else milli-units. */
  readonly targets?: ReadonlyMap<Metric, number>;
  readonly without?: readonly Metric[];
  /** KEDA's `cooldownPeriod`. */
  readonly cooldownSeconds?: number;
}

export type BehaviorChange = Partial<Record<keyof Behavior, Partial<ScalingRules>>>;

/** In the target's pod template. */
export interface ResourcesEdit {
  readonly field: "resources";
  readonly containers: readonly string[];
  readonly requests?: readonly SizedRequest[];
}

export interface SizedRequest {
  readonly resource: string;
  /** Absent for a pod-level request. */
  readonly container?: Pick<Container, "name" | "role">;
  readonly quantity: string;
  /** For an injected container: the pod annotation that sets its request. */
  readonly annotation?: string;
}

/** For a fix that is in neither the HPA's spec nor the pod template. */
export interface OtherEdit {
  readonly field: "other";
  readonly revision?: Revision;
}

/** An edit, addressed to the object that a person must change. */
export interface Remedy {
  /** Absent where we cannot write the whole edit. */
  readonly revision?: Revision;
  /** Says where the change belongs, if not in the obvious place. */
  readonly note?: string;
}

/** The changes of one object. */
export interface Revision {
  readonly object: ObjectRef;
  readonly changes: readonly Change[];
  /** Its present spec, where the patch may have to repeat a part of it. */
  readonly spec?: Mapping;
}

/** Undefined for a kind whose shape we do not know. */
export function reviseObject(
  source: Pick<ObjectRef, "kind" | "name">,
  changes: readonly Omit<Change, "object">[],
  spec?: Mapping,
): Revision | undefined {
  const object = refOf(source);
  return object && { object, changes: changes.map((change) => ({ object, ...change })), spec };
}
