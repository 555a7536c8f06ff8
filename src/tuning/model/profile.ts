// What a pod is known to do, as plain data. What its history does not show is absent.

export interface PodProfile {
  /** The most millicores that the main container is assumed to be able to use, by the threads that it has shown. */
  readonly mostCpuMilli?: number;
  /** With no time and no CPU where new pods were seen, and burned none. */
  readonly burn?: Burn;
  readonly memory?: MemoryUse;
  /** Of the main container. Undefined where nothing records why containers ended. */
  readonly oomKilled?: boolean;
}

/** What a new pod uses while it warms up. */
export interface Burn {
  readonly milli: number;
  /** The part of that which is beyond its share of the load. */
  readonly extraMilli: number;
  /** From Ready. */
  readonly ms: number;
}

/** The main container's working set, as a line that lies above all that was recorded. */
export interface MemoryUse {
  readonly peakBytes: number;
  readonly baseBytes: number;
  /** For each milli-unit that a pod has of the first shared load. */
  readonly bytesPerLoad: number;
}

/** It is not assumed to fall with the load, since few runtimes give memory back. */
export function memoryAt({ peakBytes, baseBytes, bytesPerLoad }: MemoryUse, loadPerPod: number): number {
  return Math.max(peakBytes, baseBytes + bytesPerLoad * loadPerPod);
}
