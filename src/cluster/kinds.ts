import { HPA_HEALTH } from "../api/hpa-health.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import type { Resource } from "../kube/resource.ts";

/** The kinds that are listed whole and kept in a ClusterCache. APIServices alone have no namespace. */
export const CACHED_RESOURCES = {
  HorizontalPodAutoscaler: { group: "autoscaling", version: "v2", plural: "horizontalpodautoscalers" },
  Pod: { group: "", version: "v1", plural: "pods" },
  Deployment: { group: "apps", version: "v1", plural: "deployments" },
  StatefulSet: { group: "apps", version: "v1", plural: "statefulsets" },
  APIService: { group: "apiregistration.k8s.io", version: "v1", plural: "apiservices" },
} as const satisfies Record<string, Resource>;

export type CachedKind = keyof typeof CACHED_RESOURCES;
export const CACHED_KINDS = Object.keys(CACHED_RESOURCES) as readonly CachedKind[];

const UNREAD_IN_POD_SPEC = ["env", "volumes", "volumeMounts", "tolerations"];

/** The bulky arrays that no projection reads. They are more than half of a pod. */
export const UNREAD_ARRAYS: Readonly<Record<CachedKind | "HpaHealth", readonly string[]>> = {
  HorizontalPodAutoscaler: [],
  Pod: ["managedFields", ...UNREAD_IN_POD_SPEC],
  Deployment: UNREAD_IN_POD_SPEC,
  StatefulSet: UNREAD_IN_POD_SPEC,
  APIService: [],
  HpaHealth: ["managedFields"],
};

export const HPA_HEALTHS: Resource = HPA_HEALTH;
export const REPLICA_SETS: Resource = { group: "apps", version: "v1", plural: "replicasets" };
export const EVENTS: Resource = { group: "", version: "v1", plural: "events" };
export const POD_METRICS: Resource = { group: "metrics.k8s.io", version: "v1beta1", plural: "pods" };

const WORKLOAD_KINDS = ["Deployment", "StatefulSet"] as const;
export type WorkloadKind = (typeof WORKLOAD_KINDS)[number];

export type TargetRef = Hpa["targetRef"];

/** The controller's mapper knows each kind as it is spelled and in all lower case, and in no other way. */
export function namesKind(written: string, kind: string): boolean {
  return written === kind || written === kind.toLowerCase();
}

/** The cached kind that a reference means. Any other target is read through its `/scale`. */
export function workloadKindOf({ group, kind }: TargetRef): WorkloadKind | undefined {
  return group === "apps" ? WORKLOAD_KINDS.find((candidate) => namesKind(kind, candidate)) : undefined;
}

/** Equal for references to one object of a namespace. */
export function targetKey({ group, kind, name }: TargetRef): string {
  return `${group}/${kind.toLowerCase()}/${name}`;
}
