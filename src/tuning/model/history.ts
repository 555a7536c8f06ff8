// An HPA's past, from whichever source.

/** Each series has one value for each sync period from `start`, and NaN where it is not known. */
export interface LoadHistory {
  readonly start: number;
  /** The time between two measurements. A burst that is shorter may have been averaged away. */
  readonly rowMs?: number;
  /** For each of the HPA's metrics, the total over all pods in milli-units. For a queue, the arrivals a second. */
  readonly loads: readonly Float64Array[];
  /** What the real controller did. */
  readonly recording?: { readonly replicas: Float64Array; readonly ready: Float64Array };
  /** The settings that were in force, oldest first and from sync 0. Absent where nothing recorded them. */
  readonly periods?: readonly SettingsPeriod[];
  /** The millicores that all pods used, for an HPA that has no metric of the whole pod's CPU. */
  readonly cpu?: Float64Array;
  readonly containers?: readonly ContainerUse[];
  /** The messages that waited in a queue. Without `--arrivals`, the queue's load is NaN and is worked out from this. */
  readonly backlog?: Float64Array;
  /** The pods that became Ready in the days up to the newest, oldest first. Absent where nothing recorded their use. */
  readonly podStarts?: readonly PodStart[];
  /** From creation until first Ready, in the median of those pods. */
  readonly startupMs?: number;
  /** The sync at which the HPA's own series begin, if that is not the first. Who scaled the pods before is not known. */
  readonly hpaFrom?: number;
}

/** What a new pod used in its first minutes, with one value for each `stepMs` from the time that it became Ready. */
export interface PodStart {
  readonly readyAt: number;
  readonly stepMs: number;
  /** Millicores of the whole pod. It ends early where the pod did. */
  readonly cpu: readonly number[];
  /** The mean of the older pods at the same times, which tells a warm-up from a rise of the load. NaN where there were none, as after a rollout. */
  readonly cpuOfOlderPods: readonly number[];
}

/** It lasts until the next one. What was not recorded is undefined. */
export interface SettingsPeriod {
  readonly from: number;
  readonly min?: number;
  readonly max?: number;
  /** For each metric: a percentage for Utilization, else milli-units. */
  readonly targets: readonly (number | undefined)[];
  /** For each metric with a Utilization target, the request that it divided by, in milli-units. */
  readonly requests: readonly (number | undefined)[];
}

/** Of one container of the pods, over the whole history. */
export interface ContainerUse {
  readonly name: string;
  /** Its part of the CPU that the pods used, from 0 to 1. */
  readonly cpuShare?: number;
  /** The highest working set in any pod. */
  readonly peakMemoryBytes?: number;
  /** Undefined where nothing records why containers ended. */
  readonly oomKilled?: boolean;
  /** The most millicores that it sustained for some minutes in any one pod. */
  readonly peakCpuMilli?: number;
  /** For each sync, its working set in the pod where that was highest. NaN where it is not known. */
  readonly memoryBytes?: Float64Array;
  /** When it was restarted after running out of memory, to within some minutes. */
  readonly oomKillTimes?: readonly number[];
}
