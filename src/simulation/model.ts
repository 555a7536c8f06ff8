// The input and output of the simulation. Each series has one value for each sync.
import type { ControllerSettings } from "../autoscaling/controller.ts";
import type { PlainTarget } from "../autoscaling/proposal.ts";
import type { Limits } from "../autoscaling/sync.ts";

/**
 * How a metric responds to the replicas. A `shared` load is divided over the pods. A `perPod` load, such as memory, is
 * the same for each however many there are. A `backlog` grows by its arrivals and shrinks by what the Ready pods
 * process.
 */
export type Response = "shared" | "perPod" | "backlog";

export interface ReplayedMetric extends PlainTarget {
  readonly response: Response;
  /** In milli-units: the total over all pods, each pod's use, or the arrivals a second. NaN where it is not known. */
  readonly load: Float64Array;
  /** For CPU, whose samples count only from pods that have been Ready for a while, and stop at the pod's limit. */
  readonly cpu?: {
    readonly limit: number;
    /** For a queue worker, CPU follows the throughput: this many millicores for each message a second. */
    readonly perMessage?: number;
    /** It measures the container that burns CPU while it warms up. */
    readonly seesBurn?: boolean;
  };
  /** The load that one pod can handle, in milli-units. Infinity where more pods would not lighten it. */
  readonly ceiling: number;
}

/** The queue behind a `backlog` metric. */
export interface Queue {
  /** The time in which a Ready pod processes one message. */
  readonly serviceMs: number;
  /** A message that waits longer is late. */
  readonly maxWaitMs: number;
  readonly countsInFlight: boolean;
  /** The target is a Value, by which the controller multiplies the Ready pods, and not an AverageValue. */
  readonly hasValueTarget: boolean;
  /** Pods beyond these do no work. Infinity for a queue without partitions. */
  readonly partitions: number;
  /** The reading stops at partitions × target. */
  readonly isClipped: boolean;
  /** The reading is rounded up until it asks for a number of pods that divides the partitions. */
  readonly isEven?: boolean;
}

/** KEDA, where it moves the workload between its idle count and the HPA's minimum. */
export interface Activation {
  /** It is active while the backlog is above this many messages. */
  readonly threshold: number;
  readonly pollingMs: number;
  readonly cooldownMs: number;
  readonly idleReplicas: number;
}

export interface Replay {
  readonly settings: ControllerSettings;
  /** The server's minor version, such as 34 for 1.34, if it is known. */
  readonly serverMinor?: number;
  readonly limits: Limits;
  readonly metrics: readonly ReplayedMetric[];
  /** From a pod's creation to Ready, and from then until its sample counts. */
  readonly startupMs: number;
  readonly sampleWindowMs: number;
  /** What a pod uses beyond its share of the load, from the time that it is Ready. */
  readonly burn?: { readonly extraMilli: number; readonly ms: number };
  /** The millicores at which a pod's threads are assumed to stop, whatever its limit. */
  readonly mostCpuMilli?: number;
  /** The ranges of syncs in which every load is known. The simulation starts again in each. */
  readonly stretches: readonly Stretch[];
  /** Each pod is created only once the one before it is Ready. */
  readonly startsInTurn?: boolean;
  /** What one pod requests, where that is known. */
  readonly podSize?: { readonly cores?: number; readonly gib?: number };
  /** The replicas that cron triggers ask for. */
  readonly scheduled?: Int32Array;
  readonly queue?: Queue;
  readonly activation?: Activation;
}

export interface Stretch {
  readonly from: number;
  readonly to: number;
  /** The replicas at its start, which are all Ready. */
  readonly replicas: number;
  /** They have only just become Ready, as at the end of a rollout. */
  readonly isRolledOut?: true;
  /** The messages in the queue at its start. */
  readonly backlog?: number;
}

/** The state after each sync. All values are zero outside the stretches. */
export interface Run {
  readonly replicas: Int32Array;
  readonly ready: Int32Array;
  /** The messages of a queue that no pod has taken yet. */
  readonly waiting?: Float64Array;
}
