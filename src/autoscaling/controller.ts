import type { Behavior } from "./objects.ts";

/** The flags of kube-controller-manager that shape autoscaling. No API reveals them, so they are assumed. */
export interface ControllerSettings {
  readonly syncPeriodMs: number;
  readonly tolerance: number;
  readonly downscaleStabilizationMs: number;
  readonly cpuInitializationPeriodMs: number;
  readonly initialReadinessDelayMs: number;
}

export const DEFAULT_CONTROLLER_SETTINGS: ControllerSettings = {
  syncPeriodMs: 15_000,
  tolerance: 0.1,
  downscaleStabilizationMs: 300_000,
  cpuInitializationPeriodMs: 300_000,
  initialReadinessDelayMs: 30_000,
};

/** Where the controller's versions differ. */
export interface ControllerFeatures {
  /** Compares the ratio with 1 ± tolerance. Before, |1 - ratio| put exactly 1.1 outside, by rounding. */
  readonly toleranceAsRange: boolean;
  readonly podLevelRequests: boolean;
  /** A pod-level request has the pod's overhead added to it. */
  readonly countsOverhead: boolean;
  /** A sampled pod that lacks a ContainerResource metric's container fails the whole metric. */
  readonly absentContainerFailsSample: boolean;
  /** Any selected pod that lacks that container fails a Utilization metric. */
  readonly absentContainerFailsRequest: boolean;
}

/** `minor` is the 34 of 1.34. Where it is not known, as in files, the newest behaviour is assumed. */
export function featuresOf(minor = Infinity): ControllerFeatures {
  return {
    toleranceAsRange: minor >= 33,
    podLevelRequests: minor >= 34,
    countsOverhead: minor <= 37,
    absentContainerFailsSample: minor <= 32,
    absentContainerFailsRequest: minor >= 35,
  };
}

/** What the API server fills in once an HPA has any `behavior`. */
export const DEFAULT_BEHAVIOR: Behavior = {
  scaleUp: {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [
      { type: "Pods", value: 4, periodSeconds: 15 },
      { type: "Percent", value: 100, periodSeconds: 15 },
    ],
  },
  scaleDown: { selectPolicy: "Max", policies: [{ type: "Percent", value: 100, periodSeconds: 15 }] },
};
