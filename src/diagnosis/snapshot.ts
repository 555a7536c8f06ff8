import type { HpaHealthStatus } from "../api/hpa-health.ts";
import type { Companion } from "../autoscaling/companions.ts";
import type { MetricListing } from "../autoscaling/metric-listing.ts";
import type { ApiService, ClusterEvent, Hpa, Pod, PodSample, ReplicaSet, Workload } from "../autoscaling/objects.ts";
import type { Canary, Rollout, ScaledObject } from "../autoscaling/owners.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import type { Memory } from "./memory.ts";
import type { Settings } from "./settings.ts";
import type { Written } from "./written.ts";

/** Everything that one diagnosis may know, as plain data. */
export interface Snapshot {
  readonly now: number;
  readonly settings: Settings;
  /** The server's minor version, such as 34 for 1.34, if it is known. */
  readonly serverMinor?: number;
  /**
   * `watch`: the operator, which diagnoses again when asked to. `once`: a single check of a cluster or a dump of one.
   * `manifest`: objects that were never applied, so that their lack of runtime data is no fault.
   */
  readonly source: "watch" | "once" | "manifest";
  readonly hpa: Hpa;
  /** Set where the HPA is invalid, or too large to judge. Its metrics, pods and rivals are then left out. */
  readonly unjudged?: { readonly reason: "InvalidManifest" | "InputUnreadable"; readonly message: string };
  readonly written?: Written;
  /** Those that concern the target, of the kinds that could be read. */
  readonly companions?: readonly Companion[];
  readonly target: TargetLookup;
  /** Every pod that the target's selector matches, whoever owns it. Empty without a target or a selector. */
  readonly pods: Input<readonly Pod[]>;
  /** The namespace's other HPAs that have the same target, or whose target selects one of `pods`. */
  readonly rivals: readonly Rival[];
  /** Workloads whose name is near that of an absent target, or Flagger's copy of a target that is at zero. */
  readonly neighbours: readonly Workload[];
  /** Each is present where the HPA is generated from one, or scales one. */
  readonly owners?: {
    readonly scaledObject?: Input<ScaledObject>;
    readonly rollout?: Input<Rollout>;
    readonly canary?: Input<Canary>;
  };
  /** Those of the HPA's namespace. Absent where they were not read, which says as little as unreadable. */
  readonly quotas?: Input<readonly ResourceQuota[]>;
  /** Those of the three metrics groups. */
  readonly apiServices: Input<readonly ApiService[]>;
  /** KEDA's adapter gets no answer from keda-operator, as far as the HPAs that were read show. */
  readonly kedaSilent?: boolean;
  readonly evidence: Evidence;
  /** Changes of the target's replicas that were seen to happen since `previous`, oldest first. */
  readonly observedChanges: readonly ObservedChange[];
  /** The last verdict for this HPA, or just the status that was stored for it. */
  readonly previous?: { readonly status: HpaHealthStatus; readonly memory?: Memory };
}

/** A refused or failed read. It proves neither absence nor health. */
export interface Unreadable {
  readonly state: "unreadable";
  /** Completes "could not read X: ", and stays the same while the fault does. */
  readonly cause: string;
}

export type Input<T> = { readonly state: "found"; readonly value: T } | Unreadable;

export type TargetLookup =
  | Input<Workload>
  | { readonly state: "absent" }
  /** The API server has no such kind in that group. */
  | { readonly state: "unknown-kind" }
  /** The kind exists and has no `/scale`. */
  | { readonly state: "not-scalable" };

/** The value, for a caller that treats an absent, unreadable and not yet read input alike. */
export function valueOf<T>(input: Input<T> | Exclude<TargetLookup, Input<Workload>> | undefined): T | undefined {
  return input?.state === "found" ? input.value : undefined;
}

export interface Rival {
  readonly hpa: Hpa;
  readonly sameTarget: boolean;
  /** The replicas asked of its target, where that was found. */
  readonly asked?: number;
}

export interface ObservedChange {
  readonly at: number;
  readonly from: number;
  readonly to: number;
  /** The target's, after the change. */
  readonly generation?: number;
  /** Who owned `spec.replicas` in managedFields right after the change, where known. */
  readonly manager?: string;
  /** Whether that entry is for the `scale` subresource. True where the target is only ever read through it. */
  readonly viaScale: boolean;
}

/** What is read only when a verdict asks for it. A missing entry has not been read yet. */
export interface Evidence {
  /** Of the pods that the target's selector matches. */
  readonly samples?: Fetched<readonly PodSample[]>;
  /** Warning events on the HPA. */
  readonly hpaEvents?: Fetched<readonly ClusterEvent[]>;
  /** Warning events on the target. */
  readonly targetEvents?: Fetched<readonly ClusterEvent[]>;
  /** Warning events on the ScaledObject. */
  readonly ownerEvents?: Fetched<readonly ClusterEvent[]>;
  /** Warning events on the pods that were not Ready, or kept being killed. */
  readonly podEvents?: Fetched<readonly ClusterEvent[]>;
  /** Events in the namespace by which a kubelet evicts a pod. */
  readonly evictions?: Fetched<readonly ClusterEvent[]>;
  /** What the adapters' discovery lists say of the metrics that they could not find. */
  readonly metricListings?: Fetched<readonly MetricListing[]>;
  /** Events in the namespace by which a node autoscaler tells a pod that a node is on its way. */
  readonly nodeAnnouncements?: Fetched<readonly ClusterEvent[]>;
  /** By name. One that no longer exists is unreadable. */
  readonly replicaSets?: ReadonlyMap<string, Fetched<ReplicaSet>>;
}

/** `readAt` is when the read ended, well or not. */
export type Fetched<T> = Input<T> & { readonly readAt: number };
