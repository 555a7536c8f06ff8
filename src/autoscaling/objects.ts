// The slim forms of Kubernetes objects: only what the autoscaler's arithmetic and the diagnosis read.
// Times are epoch milliseconds. Quantities are whole milli-units, as in the controller.
import type { Annotated } from "./annotations.ts";
import type { AsWritten } from "./as-written.ts";

export type Labels = Readonly<Record<string, string>>;

/** All requirements must hold, so an empty selector matches everything. */
export type Selector = readonly Requirement[];

export interface Requirement {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  readonly values: readonly string[];
}

/** An object's controller, from its ownerReferences. */
export interface Owner {
  readonly group: string;
  readonly kind: string;
  readonly name: string;
}

export interface ObjectCondition {
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  /** Moves with `status` only, so it does not date the present reason. */
  readonly changedAt?: number;
}

export type Resources = Readonly<Record<string, bigint>>;

export interface Container {
  readonly name: string;
  /** A native sidecar is an init container with `restartPolicy: Always`. */
  readonly role: "regular" | "native-sidecar" | "init";
  readonly requests: Resources;
  readonly limits: Resources;
}

export interface PodSpec {
  /** Init containers first, each list in its declared order. */
  readonly containers: readonly Container[];
  readonly podRequests?: Resources;
  readonly podLimits?: Resources;
  readonly overhead?: Resources;
  /** From the annotation that tells kubectl which container is meant when none is named. */
  readonly defaultContainer?: string;
  readonly priorityClass?: string;
  /** Whether an affinity to other pods, even a preferred one, names namespaces. A quota can be scoped to that. */
  readonly crossNamespaceAffinity?: boolean;
  /** How long its startupProbes let it take to start. */
  readonly startupBudgetMs?: number;
  /** How long its probes' initial delays keep it from turning Ready. */
  readonly readinessDelayMs?: number;
}

export interface Pod {
  readonly namespace: string;
  readonly name: string;
  readonly labels: Labels;
  readonly owner?: Owner;
  readonly spec: PodSpec;
  readonly node?: string;
  readonly phase: string;
  readonly createdAt: number;
  readonly startedAt?: number;
  /** When deletion was asked for: `deletionTimestamp` less its grace period. */
  readonly terminatingSince?: number;
  /** The status of the Ready condition, if there is one. */
  readonly ready?: string;
  readonly readyChangedAt?: number;
  /** Whether any container has been restarted. */
  readonly restarted: boolean;
  /** Why a container waits, such as CrashLoopBackOff; never the routine ContainerCreating or PodInitializing. */
  readonly waitingReason?: string;
  /** Present where a container's last run was short or ran out of memory, however long ago that was. */
  readonly crash?: Crash;
  /** Present once it has finished, with the kubelet's words if its status says that it was evicted. */
  readonly ended?: { readonly at: number; readonly eviction?: string };
  /** The PodScheduled condition, while it is False, and the pod's UID, by which Events name it. */
  readonly unscheduled?: ObjectCondition & { readonly uid: string };
  /** Present while it has a node, is meant to run, and is not Ready. */
  readonly unready?: Unreadiness;
  /** Present while its node has not applied a change of its resources. */
  readonly resize?: Resize;
}

/** How one run of a container ended. */
export interface Exit {
  readonly container: string;
  readonly code: number;
  readonly reason: string;
  readonly message: string;
  readonly startedAt?: number;
  readonly at: number;
}

export interface Crash {
  /** The pod's UID, by which Events refer to it. */
  readonly uid: string;
  readonly exit: Exit;
  readonly ranMs: number;
  /** How often the container has ended in the pod's life. */
  readonly kills: number;
  /** The kubelet's back-off after that exit. */
  readonly backOffMs: number;
  /** Absent until it has been started again. */
  readonly runningSince?: number;
}

/** What a pod's status says of why it is not Ready. */
export interface Unreadiness {
  /** The pod's UID, by which Events refer to it. */
  readonly uid: string;
  /** How far its start has got. `gated` means that its containers are ready and only readiness gates are closed. */
  readonly stage: "creating" | "initializing" | "running" | "gated" | "node-lost";
  /** When its volumes and network, or its containers, last became ready. Earlier Events are about an earlier stage. */
  readonly progressedAt?: number;
  /** The container that holds it back, with the message of its waiting state. */
  readonly container?: { readonly name: string; readonly image: string; readonly message: string };
  /** How that container last ended. */
  readonly exit?: Exit;
  /** The first closed readiness gate, with the words of its condition. */
  readonly gate?: { readonly type: string; readonly message: string };
  /** The pod's own message, or that of its Ready condition. */
  readonly message: string;
}

export interface Resize {
  /** Deferred, Infeasible, InProgress or Error. */
  readonly state: string;
  readonly message: string;
  readonly since?: number;
  /** The pod's spec, with the resources that its containers really have. */
  readonly inForce: PodSpec;
}

export interface PodTemplate {
  readonly labels: Labels;
  readonly spec: PodSpec;
}

/** Anything that an HPA can scale. For kinds read through `/scale` alone, the optional fields are absent. */
export interface Workload extends Annotated {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly group: string;
  /** As discovery spells it, whatever the HPA's reference says. */
  readonly kind: string;
  readonly owner?: Owner;
  /** Only the labels that the cache was told to keep. Absent if it has none of them. */
  readonly labels?: Labels;
  readonly asWritten?: AsWritten;
  readonly generation?: number;
  /** `spec.replicas`. */
  readonly asked: number;
  /** `status.replicas`: surge and unready pods included. */
  readonly statusReplicas: number;
  /** Unknown for a custom resource in a file, whose operator will publish it. */
  readonly selector: Selector | "missing" | "malformed" | "unknown";
  readonly template?: PodTemplate;
  /** The PersistentVolumeClaims that all of its pods mount, if any. */
  readonly claims?: readonly string[];
  /** The latest time in its managedFields. */
  readonly changedAt?: number;
  readonly paused?: boolean;
  /** A finalizer keeps it, and its controller makes no more pods. */
  readonly deleting?: boolean;
  /** A StatefulSet whose next pod is below the partition of an update, and so of the old revision. */
  readonly belowPartition?: boolean;
  /** A Deployment whose Progressing condition says ProgressDeadlineExceeded. */
  readonly rolloutStuck?: boolean;
  /** When a Deployment's last rollout was complete. */
  readonly rolledOutAt?: number;
  /** A Deployment's Progressing condition, while it is False. */
  readonly notProgressing?: ObjectCondition;
  /** The ReplicaFailure condition, while it is True with reason FailedCreate. */
  readonly creationFailure?: ObjectCondition;
  /** A StatefulSet's `status.updateRevision`. */
  readonly updateRevision?: string;
  /** A StatefulSet that creates each pod only once the one before it is Ready. */
  readonly orderedReady?: boolean;
  /** How long such a StatefulSet then waits, by `minReadySeconds`. Absent for no time. */
  readonly minReadyMs?: number;
  /** A Deployment's rolling update settings, each a number or a percentage. */
  readonly rollingUpdate?: { readonly maxSurge: string; readonly maxUnavailable: string };
  /** Whether kubectl's last-applied-configuration annotation sets `spec.replicas`. Absent without that annotation. */
  readonly replicasInLastApplied?: boolean;
}

export interface ReplicaSet {
  readonly name: string;
  readonly owner?: Owner;
  readonly template: PodTemplate;
  /** The ReplicaFailure condition, while it is True with reason FailedCreate. */
  readonly creationFailure?: ObjectCondition;
}

export type MetricType = "Resource" | "ContainerResource" | "Pods" | "Object" | "External";

/** The target that the controller acts on, which is not always what `target.type` says. */
export type MetricTarget =
  | { readonly type: "Utilization"; readonly percent: number }
  | { readonly type: "AverageValue" | "Value"; readonly milli: bigint };

export interface Metric {
  /** Unrecognized stands for a type newer than this program, or a target that lacks its value. */
  readonly type: MetricType | "Unrecognized";
  /** The resource's or the metric's name. */
  readonly name: string;
  readonly container?: string;
  /** What an Object metric is about. */
  readonly describedObject?: { readonly kind: string; readonly name: string };
  readonly target: MetricTarget;
}

/** One entry of `status.currentMetrics`. */
export interface MetricReading {
  /** Empty where the metric failed. */
  readonly type: string;
  readonly name: string;
  readonly container?: string;
  readonly utilization?: number;
  readonly averageValue?: bigint;
  readonly value?: bigint;
}

export interface ScalingPolicy {
  readonly type: "Pods" | "Percent";
  readonly value: number;
  readonly periodSeconds: number;
}

export interface ScalingRules {
  readonly stabilizationWindowSeconds?: number;
  readonly selectPolicy: "Max" | "Min" | "Disabled";
  readonly policies: readonly ScalingPolicy[];
  readonly tolerance?: number;
}

export interface Behavior {
  readonly scaleUp: ScalingRules;
  readonly scaleDown: ScalingRules;
}

export interface Hpa extends Annotated {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly createdAt: number;
  /** Only the labels that the cache was told to keep. Absent if it has none of them. */
  readonly labels?: Labels;
  readonly asWritten?: AsWritten;
  /** The latest time in its managedFields: the last change of its spec or status. */
  readonly changedAt?: number;
  readonly owner?: Owner;
  /** The latest time in its managedFields of a writer of `behavior`, who may have changed something else since. */
  readonly behaviorWrittenAt?: number;
  /**
   * Set on the placeholder for a ScaledObject that has no HPA. It has the ScaledObject's UID, and no metrics or status.
   */
  readonly standIn?: true;
  /** On the placeholder for an HPA whose name several ScaledObjects use: the names of those. */
  readonly claimedBy?: readonly string[];
  /** Present where Knative generates it. */
  readonly knative?: { readonly service?: string; readonly maxScaleAnnotation: string };
  /** The two ignore annotations, as written. */
  readonly ignoreReasons?: string;
  readonly ignoreUntil?: string;
  /** `group` is the part of apiVersion before the slash; the controller disregards the version. */
  readonly targetRef: { readonly group: string; readonly kind: string; readonly name: string };
  readonly min: number;
  readonly max: number;
  readonly metrics: readonly Metric[];
  /** With the API server's defaults filled in. Its mere presence changes the controller's algorithm. */
  readonly behavior?: Behavior;
  readonly status: HpaStatus;
}

export interface HpaStatus {
  readonly currentReplicas: number;
  readonly desiredReplicas: number;
  readonly lastScaleAt?: number;
  readonly readings: readonly MetricReading[];
  readonly ableToScale?: ObjectCondition;
  readonly scalingActive?: ObjectCondition;
  readonly scalingLimited?: ObjectCondition;
  /** The condition ScaledToZero is True: the HPA itself took its target to zero. */
  readonly scaledToZero?: true;
}

export interface ApiService {
  readonly name: string;
  readonly group: string;
  readonly version: string;
  readonly service?: { readonly namespace: string; readonly name: string };
  readonly available?: ObjectCondition;
}

/** A PodMetrics object. */
export interface PodSample {
  readonly pod: string;
  readonly timestamp: number;
  readonly windowMs: number;
  readonly containers: readonly { readonly name: string; readonly usage: Resources }[];
}

export interface ClusterEvent {
  /** The UID of the object that it is about. */
  readonly about?: string;
  readonly aboutName?: string;
  readonly reason: string;
  readonly message: string;
  readonly firstAt: number;
  readonly lastAt: number;
}
