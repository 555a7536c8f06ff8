// Which finding explains which. A symptom is left out while its cause is there, since its fix would mislead.
import type { FindingReason } from "../../api/reasons.ts";

export interface Explanation {
  readonly cause: FindingReason;
  readonly symptom: FindingReason;
  /** Only the symptom whose subject has this `case`. */
  readonly case?: string;
  /** A cause that its rule calls `info` has no effect yet, and so does not explain this symptom. */
  readonly unlessInfo?: true;
}

export const EXPLANATIONS: readonly Explanation[] = [
  // The controller reports both as a failure to read the scale subresource.
  { cause: "TargetNotFound", symptom: "TargetNotScalable" },
  // KEDA cannot check a ScaledObject without its target.
  { cause: "TargetNotFound", symptom: "ScalerFailing" },
  { cause: "TargetNotFound", symptom: "ScalerRefused" },
  { cause: "ScalerRefused", symptom: "MetricNotFound", case: "no-series" },
  { cause: "ScalerFailing", symptom: "MetricNotFound", case: "no-series" },
  // One absurd sample makes its pod or its container look overloaded.
  { cause: "ImplausibleReading", symptom: "UnevenLoad" },
  { cause: "ImplausibleReading", symptom: "SidecarSkew" },
  // Extra pods look like a revision that is less busy, like a rollout's surge, or like load that needs the replicas.
  { cause: "ExtraPodsCounted", symptom: "UnevenLoad", case: "revision" },
  { cause: "ExtraPodsCounted", symptom: "Overshoot" },
  { cause: "ExtraPodsCounted", symptom: "HeldByMemory" },
  { cause: "ExtraPodsCounted", symptom: "CappedAtMax" },
  // Rival HPAs undo each other's changes, and an HPA that undoes another writer's changes keeps reversing.
  { cause: "ConflictingAutoscalers", symptom: "ReplicasOverwritten" },
  { cause: "ConflictingAutoscalers", symptom: "Flapping" },
  { cause: "ReplicasOverwritten", symptom: "Flapping" },
  // The controller does not notice a rival that only enforces its bounds, so some syncs still succeed.
  { cause: "ConflictingAutoscalers", symptom: "CappedAtMax" },
  { cause: "PodCreationRefused", symptom: "NoReadyPods", case: "not-created" },
  // A StatefulSet waits for an unschedulable pod before it creates the next.
  { cause: "PodsUnschedulable", symptom: "NoReadyPods", case: "not-created" },
  { cause: "PodsUnschedulable", symptom: "HeldByNonServingPods" },
  // Each of these is the reason why no metric asks for more.
  ...(
    [
      "ControllerStalled",
      "HeldByNonServingPods",
      "ForeignPods",
      "ImplausibleTarget",
      "ImplausibleReading",
      "ResizePending",
      "ThresholdUnreachable",
    ] as const
  ).map((cause) => ({ cause, symptom: "ThrottledNotScaling" as const, unlessInfo: true as const })),
  // After each restart a pod is new again.
  { cause: "PodsRestarting", symptom: "PodMetricsMissing", case: "too-new" },
];

/**
 * These causes lead to a symptom that is worth reporting with them, but not before them, since its fix would be the
 * wrong one. So the symptom waits while one of them is in its grace period.
 */
export const AWAITED_CAUSES: Readonly<Partial<Record<FindingReason, readonly FindingReason[]>>> = {
  Overshoot: ["ExtraPodsCounted"],
  CappedAtMax: [
    "ScalerOutOfSync",
    "PodCreationRefused",
    "PodsUnschedulable",
    "PodsRestarting",
    "NoReadyPods",
    "ForeignPods",
    "HeldByMemory",
    "SidecarSkew",
  ],
};

/** A finding that makes a metric fail explains that failure. This reason's rule is shown only the remaining metrics. */
export const UNEXPLAINED_FAILURE: FindingReason = "MetricFetchFailed";
