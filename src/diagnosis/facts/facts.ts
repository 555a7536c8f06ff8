// What the rules share, worked out once from a Snapshot.
import type { Finding } from "../../api/hpa-health.ts";
import type { FindingReason } from "../../api/reasons.ts";
import { adviceSettingsOf, type DeclaredSettings } from "../../autoscaling/annotations.ts";
import { featuresOf } from "../../autoscaling/controller.ts";
import { hpasNamedAsAmbiguous } from "../../autoscaling/messages.ts";
import type { Hpa, Pod, PodSpec, Workload } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import type { ScalingContext } from "../../autoscaling/proposal.ts";
import { type ControllerReport, reportOf } from "../../autoscaling/report.ts";
import { asPodSpec } from "../../autoscaling/requests.ts";
import { isAbove, toleranceOf } from "../../autoscaling/tolerance.ts";
import type { Override } from "../../changes/overrides.ts";
import { latest } from "../../common/times.ts";
import { type Rival, type Snapshot, valueOf } from "../snapshot.ts";
import { type Contradiction, contradictionOf } from "./contradiction.ts";
import type { LoadInputs } from "./load.ts";
import { leadingMetric, metricFacts, type MetricFacts } from "./metrics.ts";
import { overridesOf } from "./overrides.ts";
import { ownerFacts, type OwnerFacts, withOwnersAnnotations } from "./owners.ts";
import { isTooNewForSample, podFacts, type PodFacts, readySince } from "./pods.ts";
import { creationRefusal, type Refusal } from "./refusal.ts";

export interface Facts {
  /** `source` and `rivals` are left out, since the fields below hold what follows from them. */
  readonly snapshot: Omit<Snapshot, "source" | "rivals">;
  /** False for manifests: they have never been applied, so their lack of pods and of a status is no fault. */
  readonly deployed: boolean;
  /** Whether the operator watches the HPA, so that waiting can settle an uncertain finding. */
  readonly watched: boolean;
  readonly now: number;
  /** When the HPA was created, last scaled or last had a pod change its readiness. */
  readonly steadySince: number;
  readonly hpa: Hpa;
  readonly target?: Workload;
  readonly owners: OwnerFacts;
  /** The settings from its hpahealth.dev annotations. */
  readonly declared: DeclaredSettings;
  /** The input of the controller's model. Its counts are zero without a target. */
  readonly context: ScalingContext;
  readonly report: ControllerReport;
  /** Present if the samples disagree with a status that has not changed since they were taken. */
  readonly contradiction?: Contradiction;
  /** Whether the last sync saw the replica count that the target has now, or wrote it, and its readings still hold. */
  readonly statusIsCurrent: boolean;
  /** The other HPAs that compete for the same pods. */
  readonly rivals: readonly Rival[];
  readonly pods: PodFacts;
  /** The specs of the live pods or, for a manifest, of the pod that its template would give. */
  readonly podSpecs: readonly PodSpec[];
  /** The requests that something other than the pod template decides. */
  readonly overrides: readonly Override[];
  /** Why pods that were asked for do not exist, if the API server refuses them. */
  readonly refusal?: Refusal;
  readonly metrics: readonly MetricFacts[];
  /** The largest unrounded demand, where every metric gives one. */
  readonly demand?: number;
  readonly needed?: number;
  /** The pods run at their CPU limit, so `demand` and `needed` are only lower bounds. */
  readonly throttled: boolean;
  /**
   * The load is above target and no limit applies, yet the controller asks for no more replicas, because it counts some
   * pods as idle.
   */
  readonly damped: boolean;
  /** The samples cannot be read, and only pods without a sample can explain `damped`. */
  readonly samplesSeemMissing: boolean;
  /** The target is at zero replicas and the HPA will not wake it. */
  readonly switchedOff: boolean;
}

export function factsOf(snapshot: Snapshot): Facts {
  const { now } = snapshot;
  const owners = ownerFacts(snapshot);
  const hpa = withOwnersAnnotations(snapshot.hpa, owners);
  const deployed = snapshot.source !== "manifest";
  const target = valueOf(snapshot.target);
  const context = contextOf(snapshot, target);
  const report = reportOf(hpa);
  const pods = podFacts(snapshot, target, deployed);
  const contradiction = contradictionOf(snapshot, report, pods, context);
  const statusIsCurrent = target !== undefined && isCurrent(hpa, report, target.asked) && !contradiction?.frozen;
  const loadInputs: LoadInputs | undefined =
    statusIsCurrent && pods.ready.length > 0
      ? {
          context,
          rescale: report.rescale,
          pods: pods.selected,
          readingAt: readingTime(snapshot, report),
          mostSharing: pods.recentlyReady.most,
        }
      : undefined;
  const metrics = metricFacts(snapshot, report, pods, loadInputs, owners);

  const damped = isDamped(report, metrics, context);
  const samplesSeemMissing = damped && onlyMissingSamplesExplain(snapshot, metrics, pods, context);
  return {
    snapshot,
    deployed,
    watched: snapshot.source === "watch",
    now,
    steadySince: Math.min(now, latest([hpa.createdAt, hpa.status.lastScaleAt, ...pods.live.map(readySince)]) || now),
    hpa,
    target,
    owners,
    declared: adviceSettingsOf({ hpa, target, owners }),
    context,
    report,
    contradiction,
    statusIsCurrent,
    rivals: activeRivals(snapshot, report),
    pods,
    podSpecs: deployed ? pods.live.map(({ spec }) => spec) : templateSpecs(target),
    overrides: overridesOf(snapshot, target, pods),
    refusal: target && creationRefusal(snapshot, target, pods),
    metrics,
    ...needOf(snapshot, metrics, samplesSeemMissing),
    throttled: metrics.some(({ throttled }) => throttled),
    damped,
    samplesSeemMissing,
    switchedOff: target?.asked === 0 && !(deployed && wakesFromZero(hpa, report)),
  };
}

/**
 * Since 1.36 an HPA wakes only a target that it took to zero itself, which a manifest's never is. It does so even after
 * its minimum has been raised.
 */
function wakesFromZero({ min, status }: Hpa, { outcome }: ControllerReport): boolean {
  return (min === 0 || status.scaledToZero === true) && outcome !== "disabled-at-zero";
}

function contextOf({ now, settings, serverMinor, hpa }: Snapshot, target: Workload | undefined): ScalingContext {
  const features = featuresOf(serverMinor);
  return {
    now,
    settings: settings.controller,
    features,
    tolerance: toleranceOf(hpa, settings.controller, features),
    asked: target?.asked ?? 0,
    statusReplicas: target?.statusReplicas ?? 0,
  };
}

function templateSpecs(target: Workload | undefined): PodSpec[] {
  return target?.template ? [asPodSpec(target.template.spec)] : [];
}

function needOf(
  snapshot: Snapshot,
  metrics: readonly MetricFacts[],
  samplesSeemMissing: boolean,
): Pick<Facts, "demand" | "needed"> {
  const loads = metrics.map(({ load }) => load);
  if (loads.length === 0 || !loads.every((load) => load !== undefined)) return {};
  const isNew = (pod: Pod): boolean => isTooNewForSample(snapshot, pod);
  const trusted = metrics.every(({ unsampled, apiDown }) => unsampled.every(isNew) && !apiDown) && !samplesSeemMissing;
  return {
    demand: Math.max(...loads.map((load) => load.demand)),
    needed: trusted ? Math.max(...loads.map((load) => load.needed)) : undefined,
  };
}

function isCurrent({ status, min, max }: Hpa, { rescale }: ControllerReport, asked: number): boolean {
  const inBounds = asked === 0 || (asked >= min && asked <= max);
  return inBounds && (status.currentReplicas === asked || rescale?.to === asked);
}

/** An unchanged status is not rewritten, so one older than a sync period was confirmed within the last one. */
function readingTime({ hpa, now, settings }: Snapshot, { rescale }: ControllerReport): number {
  return rescale?.at ?? Math.max(hpa.changedAt ?? now, now - settings.controller.syncPeriodMs);
}

function activeRivals({ rivals, target }: Snapshot, { scalingActive }: ControllerReport): Rival[] {
  // Two HPAs that name the same missing target have no pods to fight over.
  if (target.state !== "found" && target.state !== "unreadable") return [];
  const accused = hpasNamedAsAmbiguous(scalingActive?.message ?? "");
  // The controller never reads the selector of an HPA whose target is at zero, so that HPA conflicts with none.
  return rivals.filter(({ sameTarget, asked, hpa }) => sameTarget || asked !== 0 || accused.includes(hpa.name));
}

function isDamped(report: ControllerReport, metrics: readonly MetricFacts[], context: ScalingContext): boolean {
  const satisfied = report.ableToScale?.reason !== "ScaleUpStabilized" && report.scalingLimited?.status === "False";
  return satisfied && !report.rescale && metrics.some(({ load }) => load && isAbove(context.tolerance, load.ratio));
}

/** Further above target than any tolerance in common use, so that a wrong --tolerance flag causes no finding. */
export const CLEARLY_ABOVE_TARGET = 1.3;

/** When every selected pod is Ready, only a pod without a sample can damp the controller. */
function onlyMissingSamplesExplain(
  snapshot: Snapshot,
  metrics: readonly MetricFacts[],
  pods: PodFacts,
  { asked }: ScalingContext,
): boolean {
  const leading = leadingMetric(metrics);
  const toleranceIsKnown = snapshot.hpa.behavior?.scaleUp.tolerance !== undefined;
  if (!leading?.load || (leading.load.ratio < CLEARLY_ABOVE_TARGET && !toleranceIsKnown)) return false;
  return (
    hasUnreadablePodValues(snapshot, leading) &&
    pods.ready.length === pods.selected.length &&
    leading.load.needed > asked
  );
}

/** Whether the metric is an average over pods whose own values we cannot read. */
export function hasUnreadablePodValues(
  { evidence }: Pick<Snapshot, "evidence">,
  { group, metric }: MetricFacts,
): boolean {
  return group === "metrics.k8s.io" ? evidence.samples?.state === "unreadable" : metric.type === "Pods";
}

export function previousFinding({ snapshot }: Facts, reason: FindingReason): Finding | undefined {
  return snapshot.previous?.status.findings.find((finding) => finding.reason === reason);
}

/** Whether the previous verdict had this finding as a warning or worse. */
export function isConfirmed(facts: Facts, reason: FindingReason): boolean {
  return (previousFinding(facts, reason)?.severity ?? "info") !== "info";
}

export function isAboveTarget({ metrics, context }: Facts): boolean {
  return metrics.some(({ load }) => load && isAbove(context.tolerance, load.ratio));
}

/** The first pod that is not Ready, where a StatefulSet waits for it before it creates more. */
export function podHoldingUp({ target, pods }: Facts): Pod | undefined {
  if (!target?.orderedReady || pods.existing >= target.asked) return undefined;
  return pods.live
    .filter((pod) => !isReady(pod))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))[0];
}
