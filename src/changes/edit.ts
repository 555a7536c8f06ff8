import type { Patch } from "../api/hpa-health.ts";
import type { Behavior, Container, Hpa, Metric, ScalingRules, Workload } from "../autoscaling/objects.ts";
import type { Canary, Rollout, ScaledObject } from "../autoscaling/owners.ts";

/** An HPA with the objects that decide where an edit belongs, as far as they could be read. */
export interface Autoscaled {
  readonly hpa: Hpa;
  readonly target?: Workload;
  readonly owners: { readonly scaledObject?: ScaledObject; readonly rollout?: Rollout; readonly canary?: Canary };
}

/** Where a fault is fixed, and with `to` or `requests`, how. It says nothing yet of which object is to be edited. */
export type Edit = SpecEdit | ResourcesEdit | { readonly field: "replicas" };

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

/** An edit, put to the object that a person must change. */
export interface Remedy {
  readonly patch?: Patch;
  /** Says where the change belongs, if not in the obvious place. */
  readonly note?: string;
}

const API_VERSIONS: Readonly<Record<string, string>> = {
  HorizontalPodAutoscaler: "autoscaling/v2",
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  Rollout: "argoproj.io/v1alpha1",
  ScaledObject: "keda.sh/v1alpha1",
  Canary: "flagger.app/v1beta1",
  Service: "serving.knative.dev/v1",
};

export function apiVersionOf(kind: string): string | undefined {
  return Object.hasOwn(API_VERSIONS, kind) ? API_VERSIONS[kind] : undefined;
}

/** Undefined for a kind whose shape we do not know. */
export function patchOf(
  { kind, name }: Pick<Patch, "kind" | "name">,
  type: Patch["type"],
  body: object,
): Patch | undefined {
  const apiVersion = apiVersionOf(kind);
  return apiVersion === undefined ? undefined : { apiVersion, kind, name, type, body: JSON.stringify(body) };
}
