export const STATES = ["Healthy", "Pending", "Inactive", "Degraded", "Failing", "Unknown"] as const;
export type State = (typeof STATES)[number];

/** Worst first. */
export const SEVERITIES = ["critical", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

export function isAtLeast(severity: Severity, least: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(least);
}

/** The steps of one sync of the HPA controller, in order. */
export const STAGES = ["controller", "target", "metrics API", "pods", "requests", "ratio", "limits"] as const;
export type Stage = (typeof STAGES)[number];

/** Where the cause lies. One outside the HPA hits many HPAs at once, and is reported once for all of them. */
export type CauseScope = "hpa" | "namespace" | "metrics API" | "cluster";

/**
 * What a finding that is a warning or worse means for `tune`.
 * - `blocks`: it must be fixed before other settings mean anything.
 * - `tunable`: its fix is a matter of settings, which `tune` can weigh against the HPA's past, so the fix says so.
 * - `none`: `tune` goes ahead.
 */
export type TuningEffect = "blocks" | "tunable" | "none";

/**
 * What a finding that is a warning or worse means for `headroom`.
 * - `stops-scaling`: the HPA may not follow its load, however much capacity is free.
 * - `stuck-pods`: new pods find no capacity today, which the forecast judges by itself.
 * - `none`: the forecast stands.
 */
export type HeadroomEffect = "stops-scaling" | "stuck-pods" | "none";

interface Row {
  /** For the index of the runbooks. */
  readonly means: string;
  /** The HPA itself, unless given. */
  readonly scope?: CauseScope;
}

/** A reason that a rule finds. */
export interface FindingTraits extends Row {
  /** The severity when nothing lowers it. */
  readonly severity: Severity;
  readonly stage: Stage;
  readonly tuning: TuningEffect;
  readonly headroom: HeadroomEffect;
  /** The state when it is the root cause, if that is not the Failing or Degraded of its severity. */
  readonly state?: State;
  /** It often heals by itself, so it is only `info` until it has lasted the grace period. */
  readonly waitsOutGrace?: true;
  /**
   * A failure that may disappear for a moment while its cause remains. All such failures of an autoscaler share one
   * grace period.
   */
  readonly isIntermittent?: true;
  /** It has long gaps by nature, so it clears only after a whole recovery period. */
  readonly recurs?: true;
  /** It comes and goes with the load, so it clears only after it has been absent for a while. */
  readonly dependsOnLoad?: true;
  /** It says what the namespace's quotas allow, so it changes with them. */
  readonly quotesQuota?: true;
  /** It is about metrics, tuning or the cap, which do not matter while the replica count cannot move. */
  readonly needsRoomToScale?: true;
}

/** The reason of a status that has no finding as its root cause. */
export interface QuietTraits extends Row {
  readonly state: State;
}

/** The findings are in rank order: of two with one severity, the earlier is the root cause. */
const REASONS = {
  ControllerStalled: {
    means: "Nothing syncs this HPA",
    stage: "controller",
    tuning: "blocks",
    headroom: "stops-scaling",
    scope: "cluster",
    severity: "critical",
    state: "Unknown",
    waitsOutGrace: true,
  },
  TargetNotFound: {
    means: "`scaleTargetRef` names nothing",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
  },
  TargetNotScalable: {
    means: "No `/scale`, or no selector in it",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
  },
  ScalerRefused: {
    means: "KEDA refuses the ScaledObject",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
  },
  ScalerOutOfSync: {
    means: "The HPA is not what its ScaledObject declares",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
  },
  ConflictingAutoscalers: {
    means: "Another HPA selects the same pods",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
  },
  ScaleWriteRejected: {
    means: "The controller's write is refused",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
  },
  MetricsAPIMissing: {
    means: "The metrics API is not installed",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    scope: "cluster",
    severity: "critical",
    needsRoomToScale: true,
  },
  MetricsAPIUnavailable: {
    means: "The metrics API is registered and down",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    scope: "cluster",
    severity: "critical",
    isIntermittent: true,
    needsRoomToScale: true,
  },
  MetricsAPIForbidden: {
    means: "The metrics API refuses the controller",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    scope: "metrics API",
    severity: "critical",
    isIntermittent: true,
    needsRoomToScale: true,
  },
  PodCreationRefused: {
    means: "Quota or admission refuses new pods",
    stage: "pods",
    tuning: "blocks",
    headroom: "stuck-pods",
    scope: "namespace",
    quotesQuota: true,
    severity: "critical",
    isIntermittent: true,
  },
  PodsUnschedulable: {
    means: "New pods find no node",
    stage: "pods",
    tuning: "blocks",
    headroom: "stuck-pods",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
  },
  PodsRestarting: {
    means: "The pods keep being killed or evicted, even if they are Ready in between",
    stage: "pods",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    recurs: true,
    isIntermittent: true,
    waitsOutGrace: true,
  },
  NoReadyPods: {
    means: "Requested replicas do not become Ready",
    stage: "pods",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
  },
  HeldByNonServingPods: {
    means: "Finished, crashing or unready pods are averaged in",
    stage: "pods",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ForeignPods: {
    means: "The selector matches another workload's pods",
    stage: "pods",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
    needsRoomToScale: true,
  },
  MissingRequest: {
    means: "A container has no request for the metric",
    stage: "requests",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    needsRoomToScale: true,
  },
  ZeroRequest: {
    means: "The requests sum to zero",
    stage: "requests",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    needsRoomToScale: true,
  },
  ContainerNotFound: {
    means: "A ContainerResource metric names no container",
    stage: "requests",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    needsRoomToScale: true,
  },
  PodMetricsMissing: {
    means: "Ready pods have no sample",
    stage: "pods",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
    needsRoomToScale: true,
  },
  ScalerFailing: {
    means: "A KEDA trigger fails, or its fallback is in force",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
  },
  StuckAtZero: {
    means: "The scaler is active, and the target stays at zero",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
    isIntermittent: true,
  },
  MetricNotFound: {
    means: "The adapter has no such series",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
    needsRoomToScale: true,
  },
  MetricFetchFailed: {
    means: "Any other failure of a metric",
    stage: "metrics API",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "critical",
    isIntermittent: true,
    waitsOutGrace: true,
    needsRoomToScale: true,
  },
  ImplausibleTarget: {
    means: "A target that no pod can reach, or that every pod exceeds",
    stage: "ratio",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "warning",
    needsRoomToScale: true,
  },
  ImplausibleReading: {
    means: "A reading that is impossibly large, negative or overflows",
    stage: "ratio",
    tuning: "blocks",
    headroom: "none",
    severity: "warning",
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ReplicasOverwritten: {
    means: "Another writer keeps resetting the replicas",
    stage: "target",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "warning",
  },
  ScaleUpBlocked: {
    means: "`behavior` holds back a needed scale-up",
    stage: "limits",
    tuning: "tunable",
    headroom: "stops-scaling",
    severity: "critical",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ExtraPodsCounted: {
    means: "Pods that the replica count does not govern are counted",
    stage: "pods",
    tuning: "blocks",
    headroom: "none",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ResizePending: {
    means: "The HPA divides by a request that the node has not granted",
    stage: "requests",
    tuning: "blocks",
    headroom: "none",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  HeldByMemory: {
    means: "Memory alone keeps the replicas up",
    stage: "ratio",
    tuning: "none",
    headroom: "none",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ThrottledNotScaling: {
    means: "The pods are at their CPU limit, and no metric asks for more",
    stage: "ratio",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  SidecarSkew: {
    means: "A sidecar hides or inflates the main container's load",
    stage: "requests",
    tuning: "blocks",
    headroom: "none",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  UnevenLoad: {
    means: "The average hides a few overloaded pods",
    stage: "ratio",
    tuning: "blocks",
    headroom: "none",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  Overshoot: {
    means: "Replicas rose far beyond the load",
    stage: "ratio",
    tuning: "tunable",
    headroom: "none",
    severity: "warning",
    needsRoomToScale: true,
  },
  CappedAtMax: {
    means: "The load needs more than maxReplicas",
    quotesQuota: true,
    stage: "limits",
    tuning: "none",
    headroom: "none",
    severity: "warning",
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  ThresholdUnreachable: {
    means: "The CPU limit is below the scale-up threshold",
    stage: "ratio",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "warning",
    waitsOutGrace: true,
    dependsOnLoad: true,
    needsRoomToScale: true,
  },
  Flapping: {
    means: "The HPA keeps reversing itself",
    stage: "limits",
    tuning: "tunable",
    headroom: "none",
    severity: "warning",
    needsRoomToScale: true,
  },
  CooldownTooShort: {
    means: "The target is repeatedly scaled back to zero before its pod is Ready",
    stage: "limits",
    tuning: "blocks",
    headroom: "stops-scaling",
    severity: "warning",
  },

  RemovedAPIVersion: {
    means: "No supported cluster serves this version; files only",
    stage: "target",
    tuning: "none",
    headroom: "none",
    severity: "warning",
  },
  ReplicasInManifest: {
    means: "Each apply resets the count; manifests only",
    stage: "target",
    tuning: "none",
    headroom: "none",
    severity: "info",
  },
  FeatureGateNeeded: {
    means: "A setting that only some clusters accept; manifests only",
    stage: "target",
    tuning: "none",
    headroom: "none",
    severity: "info",
  },
  DisruptionBlockedAtMin: {
    means: "At minReplicas no pod may be evicted",
    stage: "limits",
    tuning: "none",
    headroom: "none",
    severity: "info",
  },
  VerticalConflict: {
    means: "A VPA rewrites the request that the target divides by",
    stage: "requests",
    tuning: "none",
    headroom: "none",
    severity: "info",
  },
  SingleNodeVolume: {
    means: "The replicas share a volume that only one node can mount",
    stage: "pods",
    tuning: "none",
    headroom: "none",
    severity: "info",
  },

  InvalidManifest: { means: "Kubernetes or KEDA would refuse or lose it; files only", state: "Unknown" },
  InputUnreadable: { means: "The evidence for a verdict cannot be read", scope: "cluster", state: "Unknown" },
  WarmingUp: { means: "Waiting for a first sync, samples or Ready pods", state: "Pending" },
  ScaledToZero: { means: "The target is at zero, so the HPA is off", state: "Inactive" },
  Paused: { means: "Scaling is paused on purpose through KEDA", state: "Inactive" },
  IdleAtZero: { means: "Scale-to-zero at work", state: "Healthy" },
  Pinned: { means: "minReplicas equals maxReplicas", state: "Healthy" },
  ScalingUp: { means: "More replicas are on their way", state: "Healthy" },
  Stabilizing: { means: "A stabilization window is running", state: "Healthy" },
  AtMax: { means: "At maxReplicas and coping", state: "Healthy" },
  IdleAtMin: { means: "Idle at minReplicas", state: "Healthy" },
  OnTarget: { means: "Following its load", state: "Healthy" },
  NoFaultInManifest: { means: "Manifests that show no fault", state: "Healthy" },
} as const satisfies Record<string, FindingTraits | QuietTraits>;

export type Reason = keyof typeof REASONS;
export type FindingReason = { [R in Reason]: (typeof REASONS)[R] extends FindingTraits ? R : never }[Reason];
export type QuietReason = Exclude<Reason, FindingReason>;

export const ALL_REASONS = Object.keys(REASONS) as readonly Reason[];
export const FINDING_REASONS = ALL_REASONS.filter((reason): reason is FindingReason => "severity" in REASONS[reason]);
export const QUIET_REASONS = ALL_REASONS.filter((reason): reason is QuietReason => !("severity" in REASONS[reason]));

export function traitsOf(reason: FindingReason): FindingTraits;
export function traitsOf(reason: QuietReason): QuietTraits;
export function traitsOf(reason: Reason): FindingTraits | QuietTraits {
  return REASONS[reason];
}

/** It takes any text, since a stored status may come from a release with other reasons. */
export function scopeOf(reason: string): CauseScope {
  const rows: Readonly<Record<string, Row | undefined>> = REASONS;
  return rows[reason]?.scope ?? "hpa";
}

/** Undefined for a reason that is not a finding in this release. */
function findingTraits(reason: string): FindingTraits | undefined {
  const known = FINDING_REASONS.find((candidate) => candidate === reason);
  return known && traitsOf(known);
}

export function isIntermittent(reason: string): boolean {
  return findingTraits(reason)?.isIntermittent ?? false;
}

export function quotesQuota(reason: string): boolean {
  return findingTraits(reason)?.quotesQuota ?? false;
}

export function tuningEffectOf(reason: string): TuningEffect | undefined {
  return findingTraits(reason)?.tuning;
}

export function headroomEffectOf(reason: string): HeadroomEffect | undefined {
  return findingTraits(reason)?.headroom;
}
