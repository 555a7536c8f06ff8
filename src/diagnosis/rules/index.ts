// Generated from src/api/reasons.ts by `make generate`. Do not edit.
import type { FindingReason } from "../../api/reasons.ts";
import { cappedAtMax } from "./capped-at-max.ts";
import { conflictingAutoscalers } from "./conflicting-autoscalers.ts";
import { containerNotFound } from "./container-not-found.ts";
import { controllerStalled } from "./controller-stalled.ts";
import { cooldownTooShort } from "./cooldown-too-short.ts";
import { disruptionBlockedAtMin } from "./disruption-blocked-at-min.ts";
import { extraPodsCounted } from "./extra-pods-counted.ts";
import { featureGateNeeded } from "./feature-gate-needed.ts";
import { flapping } from "./flapping.ts";
import { foreignPods } from "./foreign-pods.ts";
import { heldByMemory } from "./held-by-memory.ts";
import { heldByNonServingPods } from "./held-by-non-serving-pods.ts";
import { implausibleReading } from "./implausible-reading.ts";
import { implausibleTarget } from "./implausible-target.ts";
import { metricFetchFailed } from "./metric-fetch-failed.ts";
import { metricNotFound } from "./metric-not-found.ts";
import { metricsApiForbidden } from "./metrics-api-forbidden.ts";
import { metricsApiMissing } from "./metrics-api-missing.ts";
import { metricsApiUnavailable } from "./metrics-api-unavailable.ts";
import { missingRequest } from "./missing-request.ts";
import { noReadyPods } from "./no-ready-pods.ts";
import { overshoot } from "./overshoot.ts";
import { podCreationRefused } from "./pod-creation-refused.ts";
import { podMetricsMissing } from "./pod-metrics-missing.ts";
import { podsRestarting } from "./pods-restarting.ts";
import { podsUnschedulable } from "./pods-unschedulable.ts";
import { removedApiVersion } from "./removed-api-version.ts";
import { replicasInManifest } from "./replicas-in-manifest.ts";
import { replicasOverwritten } from "./replicas-overwritten.ts";
import { resizePending } from "./resize-pending.ts";
import { scaleUpBlocked } from "./scale-up-blocked.ts";
import { scaleWriteRejected } from "./scale-write-rejected.ts";
import { scalerFailing } from "./scaler-failing.ts";
import { scalerOutOfSync } from "./scaler-out-of-sync.ts";
import { scalerRefused } from "./scaler-refused.ts";
import { sidecarSkew } from "./sidecar-skew.ts";
import { singleNodeVolume } from "./single-node-volume.ts";
import { stuckAtZero } from "./stuck-at-zero.ts";
import { targetNotFound } from "./target-not-found.ts";
import { targetNotScalable } from "./target-not-scalable.ts";
import { thresholdUnreachable } from "./threshold-unreachable.ts";
import { throttledNotScaling } from "./throttled-not-scaling.ts";
import { unevenLoad } from "./uneven-load.ts";
import { verticalConflict } from "./vertical-conflict.ts";
import { zeroRequest } from "./zero-request.ts";
import type { Rule } from "./rule.ts";

export const RULES: Readonly<Record<FindingReason, Rule>> = {
  CappedAtMax: cappedAtMax,
  ConflictingAutoscalers: conflictingAutoscalers,
  ContainerNotFound: containerNotFound,
  ControllerStalled: controllerStalled,
  CooldownTooShort: cooldownTooShort,
  DisruptionBlockedAtMin: disruptionBlockedAtMin,
  ExtraPodsCounted: extraPodsCounted,
  FeatureGateNeeded: featureGateNeeded,
  Flapping: flapping,
  ForeignPods: foreignPods,
  HeldByMemory: heldByMemory,
  HeldByNonServingPods: heldByNonServingPods,
  ImplausibleReading: implausibleReading,
  ImplausibleTarget: implausibleTarget,
  MetricFetchFailed: metricFetchFailed,
  MetricNotFound: metricNotFound,
  MetricsAPIForbidden: metricsApiForbidden,
  MetricsAPIMissing: metricsApiMissing,
  MetricsAPIUnavailable: metricsApiUnavailable,
  MissingRequest: missingRequest,
  NoReadyPods: noReadyPods,
  Overshoot: overshoot,
  PodCreationRefused: podCreationRefused,
  PodMetricsMissing: podMetricsMissing,
  PodsRestarting: podsRestarting,
  PodsUnschedulable: podsUnschedulable,
  RemovedAPIVersion: removedApiVersion,
  ReplicasInManifest: replicasInManifest,
  ReplicasOverwritten: replicasOverwritten,
  ResizePending: resizePending,
  ScaleUpBlocked: scaleUpBlocked,
  ScaleWriteRejected: scaleWriteRejected,
  ScalerFailing: scalerFailing,
  ScalerOutOfSync: scalerOutOfSync,
  ScalerRefused: scalerRefused,
  SidecarSkew: sidecarSkew,
  SingleNodeVolume: singleNodeVolume,
  StuckAtZero: stuckAtZero,
  TargetNotFound: targetNotFound,
  TargetNotScalable: targetNotScalable,
  ThresholdUnreachable: thresholdUnreachable,
  ThrottledNotScaling: throttledNotScaling,
  UnevenLoad: unevenLoad,
  VerticalConflict: verticalConflict,
  ZeroRequest: zeroRequest,
};
