// What the rules share, worked out once from a Snapshot.
import type { Finding, ReplicaChange } from "../../api/hpa-health.ts";
import type { FindingReason } from "../../api/reasons.ts";
import { featuresOf } from "../../autoscaling/controller.ts";
import type { Hpa, Workload } from "../../autoscaling/objects.ts";
import type { ScalingContext } from "../../autoscaling/proposal.ts";
import { type ControllerReport, reportOf } from "../../autoscaling/report.ts";
import { isAbove, toleranceOf } from "../../autoscaling/tolerance.ts";
import { extendHistory } from "../history/changes.ts";
import { overwritesSince, type Reversal, reversalsSince } from "../history/swings.ts";
import type { Snapshot } from "../snapshot.ts";
import type { LoadInputs } from "./load.ts";
import { leadingMetric, type MetricFacts, metricFacts } from "./metrics.ts";
import { podFacts, type PodFacts } from "./pods.ts";

export interface Facts {
  readonly snapshot: Snapshot;
  readonly now: number;
  readonly hpa: Hpa;
  readonly target?: Workload;
  /** What the model of the controller takes. Its counts are zero without a target. */
  readonly context: ScalingContext;
  readonly report: ControllerReport;
  /** Whether the last sync saw the replica count that the target has now, or wrote it. */
  readonly statusIsCurrent: boolean;
  readonly pods: PodFacts;
  readonly metrics: readonly MetricFacts[];
  /** The largest unrounded demand, where every metric gives one. */
  readonly demand?: number;
  readonly needed?: number;
  /** The load is above target, no limit applies, and yet the controller asks for no more: it counts some pods as idle. */
  readonly damped: boolean;
  /** The target is at zero replicas and the HPA will not wake it. */
  readonly switchedOff: boolean;
  readonly history: readonly ReplicaChange[];
  /** Both within the flap window. */
  readonly reversals: readonly Reversal[];
  readonly overwrites: readonly ReplicaChange[];
}

export function factsOf(snapshot: Snapshot): Facts {
  const { now, hpa, settings } = snapshot;
  const target = snapshot.target.state === "found" ? snapshot.target.value : undefined;
  const features = featuresOf(snapshot.serverMinor);
  const context: ScalingContext = {
    now,
    settings: settings.controller,
    features,
    tolerance: toleranceOf(hpa, settings.controller, features),
    asked: target?.asked ?? 0,
    statusReplicas: target?.statusReplicas ?? 0,
  };
  const report = reportOf(hpa);
  const statusIsCurrent = target !== undefined && isCurrent(hpa, report, target.asked);
  const pods = podFacts(snapshot, target);
  const loadInputs: LoadInputs | undefined =
    statusIsCurrent && pods.ready.length > 0
      ? { context, rescale: report.rescale, pods: pods.selected, readingAt: readingTime(snapshot, report) }
      : undefined;
  const metrics = metricFacts(snapshot, report, pods, loadInputs);

  const loads = metrics.map(({ load }) => load);
  const complete = loads.length > 0 && loads.every((load) => load !== undefined) ? loads : undefined;
  const history = extendHistory(snapshot, report);
  const facts: Facts = {
    snapshot,
    now,
    hpa,
    target,
    context,
    report,
    statusIsCurrent,
    pods,
    metrics,
    demand: complete && Math.max(...complete.map((load) => load.demand)),
    damped: isDamped(report, metrics, context),
    switchedOff: target?.asked === 0 && (hpa.min > 0 || report.outcome === "disabled-at-zero"),
    history,
    reversals: reversalsSince(history, now - settings.flapWindowMs),
    overwrites: overwritesSince(history, now - settings.flapWindowMs),
  };
  const trusted =
    metrics.every(({ unsampled, apiDown }) => unsampled.length === 0 && !apiDown) && !hidesUnsampled(facts);
  return complete && trusted ? { ...facts, needed: Math.max(...complete.map((load) => load.needed)) } : facts;
}

function isCurrent({ status, min, max }: Hpa, { rescale }: ControllerReport, asked: number): boolean {
  const inBounds = asked === 0 || (asked >= min && asked <= max);
  return inBounds && (status.currentReplicas === asked || rescale?.to === asked);
}

/** An unchanged status is not rewritten, so one older than a sync period was confirmed within the last one. */
function readingTime({ hpa, now, settings }: Snapshot, { rescale }: ControllerReport): number {
  return rescale?.at ?? Math.max(hpa.changedAt ?? now, now - settings.controller.syncPeriodMs);
}

function isDamped(report: ControllerReport, metrics: readonly MetricFacts[], context: ScalingContext): boolean {
  const content = report.ableToScale?.reason !== "ScaleUpStabilized" && report.scalingLimited?.status === "False";
  return content && !report.rescale && metrics.some(({ load }) => load && isAbove(context.tolerance, load.ratio));
}

/** Further above target than any tolerance in common use, so that a wrong --tolerance flag accuses no one. */
const PLAINLY_ABOVE_TARGET = 1.3;

/** Where samples cannot be read, pods without one still show: nothing else damps a fleet that is all Ready. */
export function hidesUnsampled({ damped, metrics, pods, context, snapshot }: Facts): boolean {
  const leading = leadingMetric(metrics);
  if (!damped || !leading?.load || leading.load.ratio < PLAINLY_ABOVE_TARGET) return false;
  const unreadable =
    leading.group === "metrics.k8s.io"
      ? snapshot.evidence.samples?.state === "unreadable"
      : leading.metric.type === "Pods";
  return unreadable && pods.ready.length === pods.selected.length && leading.load.needed > context.asked;
}

/** Whether the pods that are Ready carry the load, however many more were asked for. */
export function hasEnoughReady({ demand, pods, context }: Facts): boolean {
  return demand !== undefined && !isAbove(context.tolerance, demand / pods.ready.length);
}

export function previousFinding({ snapshot }: Facts, reason: FindingReason): Finding | undefined {
  return snapshot.previous?.status.findings.find((finding) => finding.reason === reason);
}
