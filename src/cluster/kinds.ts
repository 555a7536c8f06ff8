// The one table of the kinds that are read from a cluster or from files. Watches, lists and files all go by it.
import { HPA_HEALTH, HPA_REVIEW } from "../api/hpa-health.ts";
import type { Companion } from "../autoscaling/companions.ts";
import { METRICS_API_GROUPS } from "../autoscaling/metrics-api.ts";
import type { ApiService, Hpa, Pod, Workload } from "../autoscaling/objects.ts";
import type { OwnerObject } from "../autoscaling/owners.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import { LEASES } from "../kube/lease.ts";
import type { KubeObject, ApiResource } from "../kube/resource.ts";
import { projectApiService } from "./project/api-service.ts";
import {
  projectBudget,
  projectClaim,
  projectJob,
  projectLimitRange,
  projectVerticalAutoscaler,
} from "./project/companions.ts";
import { projectHpa } from "./project/hpa.ts";
import { projectCanary, projectRollout, projectScaledObject } from "./project/owners.ts";
import { projectPod } from "./project/pod.ts";
import { projectQuota } from "./project/quota.ts";
import { projectWorkload } from "./project/workload.ts";

export interface KindRow extends ApiResource {
  readonly clusterScoped?: true;
  /** Nothing is diagnosed without it. Any other kind that cannot be read leaves only its own part unknown. */
  readonly essential?: true;
  /** A cluster may lack it or not let us read it, and that is no fault. */
  readonly optional?: true;
  /** Never read from a cluster. */
  readonly filesOnly?: true;
  /** The bulky arrays that no projection reads, which are skipped while a list is parsed. */
  readonly unread?: readonly string[];
  /** Present for the kinds that are listed whole and kept in a ClusterCache. */
  readonly ingest?: Ingest;
}

/** Which store of the cache holds the kind, and how an object is slimmed. One that slims to undefined counts as absent. */
export type Ingest =
  | { readonly store: "hpas"; readonly slim: (object: KubeObject) => Hpa | undefined }
  | { readonly store: "pods"; readonly slim: (object: KubeObject) => Pod }
  | { readonly store: "workloads"; readonly slim: (object: KubeObject) => Workload }
  | { readonly store: "owners"; readonly slim: (object: KubeObject) => OwnerObject }
  | { readonly store: "companions"; readonly slim: (object: KubeObject) => Companion }
  | { readonly store: "quotas"; readonly slim: (object: KubeObject) => ResourceQuota }
  | {
      readonly store: "clusterWide";
      readonly slim: (object: KubeObject) => ClusterWide[keyof ClusterWide] | undefined;
    };

/** The slim form of each kind that belongs to no namespace. */
export interface ClusterWide {
  readonly APIService: ApiService;
}

/** These fields make up more than half of a pod's JSON. */
const UNREAD_IN_POD_SPEC = ["env", "volumeMounts", "tolerations"];

function workloadRow(kind: string, plural: string): KindRow & { readonly ingest: Ingest } {
  const slim = (object: KubeObject): Workload => projectWorkload(object, { group: "apps", kind });
  return { group: "apps", version: "v1", plural, unread: UNREAD_IN_POD_SPEC, ingest: { store: "workloads", slim } };
}

function ownerRow(
  resource: ApiResource,
  slim: (object: KubeObject) => OwnerObject,
): KindRow & { readonly ingest: Ingest } {
  return {
    ...resource,
    optional: true,
    unread: ["managedFields", "volumes", ...UNREAD_IN_POD_SPEC],
    ingest: { store: "owners", slim },
  };
}

function companionRow(
  resource: ApiResource,
  slim: (object: KubeObject) => Companion,
): KindRow & { readonly ingest: Ingest } {
  return { ...resource, optional: true, unread: ["managedFields"], ingest: { store: "companions", slim } };
}

function metricsApiService(object: KubeObject): ApiService | undefined {
  const apiService = projectApiService(object);
  return METRICS_API_GROUPS.some((group) => group === apiService.group) ? apiService : undefined;
}

const TABLE = {
  HorizontalPodAutoscaler: {
    group: "autoscaling",
    version: "v2",
    plural: "horizontalpodautoscalers",
    essential: true,
    // A finalizer may keep a deleted HPA long after its target has gone, and that is no fault.
    ingest: { store: "hpas", slim: (object) => (object.metadata?.deletionTimestamp ? undefined : projectHpa(object)) },
  },
  Pod: {
    group: "",
    version: "v1",
    plural: "pods",
    unread: ["managedFields", "volumes", ...UNREAD_IN_POD_SPEC],
    ingest: { store: "pods", slim: projectPod },
  },
  Deployment: workloadRow("Deployment", "deployments"),
  StatefulSet: workloadRow("StatefulSet", "statefulsets"),
  APIService: {
    group: "apiregistration.k8s.io",
    version: "v1",
    plural: "apiservices",
    clusterScoped: true,
    ingest: { store: "clusterWide", slim: metricsApiService },
  },

  ScaledObject: {
    ...ownerRow({ group: "keda.sh", version: "v1alpha1", plural: "scaledobjects" }, projectScaledObject),
    // Only its managedFields date an edit.
    unread: [],
  },
  Rollout: ownerRow({ group: "argoproj.io", version: "v1alpha1", plural: "rollouts" }, projectRollout),
  Canary: ownerRow({ group: "flagger.app", version: "v1beta1", plural: "canaries" }, projectCanary),
  ResourceQuota: {
    group: "",
    version: "v1",
    plural: "resourcequotas",
    optional: true,
    unread: ["managedFields"],
    ingest: { store: "quotas", slim: projectQuota },
  },
  PodDisruptionBudget: companionRow({ group: "policy", version: "v1", plural: "poddisruptionbudgets" }, projectBudget),
  VerticalPodAutoscaler: companionRow(
    { group: "autoscaling.k8s.io", version: "v1", plural: "verticalpodautoscalers" },
    projectVerticalAutoscaler,
  ),
  PersistentVolumeClaim: companionRow({ group: "", version: "v1", plural: "persistentvolumeclaims" }, projectClaim),
  LimitRange: companionRow({ group: "", version: "v1", plural: "limitranges" }, projectLimitRange),
  // In a cluster their pods are read directly, so the Jobs are not needed.
  Job: { ...companionRow({ group: "batch", version: "v1", plural: "jobs" }, projectJob), filesOnly: true },
  CronJob: { ...companionRow({ group: "batch", version: "v1", plural: "cronjobs" }, projectJob), filesOnly: true },

  // Essential, because a status that was written without the stored one would overwrite its history.
  HpaHealth: { ...HPA_HEALTH, essential: true, unread: ["managedFields"] },
  HpaReview: { ...HPA_REVIEW, optional: true, unread: ["managedFields", "notes", "patches", "before", "restsOn"] },
  Lease: LEASES,

  // Evidence, which is read only when a verdict asks for it.
  ReplicaSet: { group: "apps", version: "v1", plural: "replicasets" },
  Event: { group: "", version: "v1", plural: "events" },
  PodMetrics: { group: "metrics.k8s.io", version: "v1beta1", plural: "pods" },

  // It has no HPA, so a single check only says that it is there.
  ScaledJob: { group: "keda.sh", version: "v1alpha1", plural: "scaledjobs" },

  // Read by `headroom` alone.
  Node: { group: "", version: "v1", plural: "nodes", clusterScoped: true, unread: ["managedFields", "images"] },

  // Read from files only, where it stands in for discovery.
  CustomResourceDefinition: {
    group: "apiextensions.k8s.io",
    version: "v1",
    plural: "customresourcedefinitions",
    clusterScoped: true,
  },
} as const satisfies Record<string, KindRow>;

export type Kind = keyof typeof TABLE;
export type CachedKind = { [K in Kind]: (typeof TABLE)[K] extends { ingest: Ingest } ? K : never }[Kind];

export const KINDS: Readonly<Record<Kind, KindRow> & Record<CachedKind, { readonly ingest: Ingest }>> = TABLE;
export const INGESTED_KINDS = (Object.keys(KINDS) as Kind[]).filter(isCachedKind);

export function isCachedKind(kind: Kind): kind is CachedKind {
  return "ingest" in KINDS[kind];
}

/** Those that every source reads: the operator, a single check and files. */
export const CACHED_KINDS = INGESTED_KINDS.filter((kind) => !KINDS[kind].filesOnly);

export function isWorkloadKind(kind: Kind): boolean {
  return KINDS[kind].ingest?.store === "workloads";
}

/** A namespace, or undefined for the whole cluster. */
export type ListScope = string | undefined;

/** Where a kind is listed, given where the HPAs are. */
export function scopesOf(kind: Kind, scopes: readonly ListScope[]): readonly ListScope[] {
  return KINDS[kind].clusterScoped ? [undefined] : scopes;
}
