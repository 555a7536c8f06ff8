// Follows a series of scale-ups step by step, and separates the replicas that the load called for from those that
// something else added. That is possible only at the moment of a step: afterwards a real burst and an overshoot look
// the same.
import type { Overshoot, ReplicaChange } from "../../api/hpa-health.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { type Facts, isAboveTarget, isConfirmed } from "../facts/facts.ts";
import { leadingMetric } from "../facts/metrics.ts";
import type { ScaleUpSeries } from "../memory.ts";
import { establishedPods, startupSpike, type StartupSpike } from "./startup.ts";
import { isUp } from "./swings.ts";

type Step = NonNullable<ControllerReport["rescale"]>;

/** A series stays open for this many syncs after its last step: the controller's five minutes, by default. */
const OPEN_SYNCS = 20;

export function advanceSeries(facts: Facts, changes: readonly ReplicaChange[]): ScaleUpSeries | undefined {
  // That finding explains the scale-ups, even after its pods have gone.
  if (isConfirmed(facts, "ExtraPodsCounted")) return undefined;
  const before = previousSeries(facts);
  const step = newStep(facts);
  if (!step) return before && review(facts, changes, before);
  // A scale-down in between ends a series, unless its excess replicas are still there.
  const continued = before && (before.overshot || step.from >= before.peak);
  return review(facts, changes, takeStep(facts, continued ? before : begin(facts, changes, step), step));
}

function previousSeries({ snapshot: { previous }, hpa, now }: Facts): ScaleUpSeries | undefined {
  if (previous?.memory || !previous?.status.overshoot) return previous?.memory?.scaleUps;
  const lastStepAt = hpa.status.lastScaleAt ?? now;
  return { ...previous.status.overshoot, startedAt: lastStepAt, lastStepAt, stepsChecked: true, overshot: true };
}

/** The scale-up that the last sync wrote, if the previous diagnosis had not seen it. */
export function newStep(facts: Facts): Step | undefined {
  const { report, watched, pods } = facts;
  const { rescale } = report;
  if (!watched || !pods.known || !rescale || !isUp(rescale) || rescale.from === 0) return undefined;
  const series = previousSeries(facts);
  return !series || rescale.at > series.lastStepAt || rescale.to > series.peak ? rescale : undefined;
}

function begin(facts: Facts, changes: readonly ReplicaChange[], { from, at }: Step): ScaleUpSeries {
  // Going back to the count that another writer has just lowered is a repair, not an overshoot.
  const cut = changes.findLast((change) => change.by !== "Autoscaler" || !isUp(change));
  const repairs = cut && cut.by !== "Autoscaler" && at - Date.parse(cut.time) < openMs(facts);
  const before = Math.max(from, repairs ? cut.from : 0);
  const stepsChecked = !isAboveTarget(facts) || establishedPods(facts, at).size > 0;
  return { before, justified: before, peak: from, startedAt: at, lastStepAt: at, stepsChecked, overshot: false };
}

function takeStep(facts: Facts, series: ScaleUpSeries, step: Step): ScaleUpSeries {
  const { calledFor, mechanism, unproven } = causeOfStep(facts, series, step);
  return {
    ...series,
    justified: Math.max(series.justified, Math.min(step.to, Math.ceil(calledFor))),
    peak: Math.max(series.peak, step.to),
    lastStepAt: step.at,
    mechanism: series.mechanism ?? mechanism,
    stepsChecked: series.stepsChecked && !unproven,
  };
}

interface StepCause {
  /** The replicas that the load itself accounts for. */
  readonly calledFor: number;
  readonly mechanism?: Overshoot["mechanism"];
  /** Real growth would look the same at this moment, so later readings have to confirm the mechanism. */
  readonly unproven?: true;
}

function causeOfStep(facts: Facts, series: ScaleUpSeries, step: Step): StepCause {
  const { pods, hpa, context, snapshot } = facts;
  const load = leadingMetric(facts.metrics)?.load;
  const assumedReal = { calledFor: step.to };
  if (!load || pods.foreign.length > 0) return assumedReal;

  if (!isAboveTarget(facts)) {
    if (pods.rolling) return { calledFor: 0, mechanism: "Rollout" };
    return !hpa.behavior && load.needed < step.to
      ? { calledFor: load.needed, mechanism: "ReplayedSpike", unproven: true }
      : assumedReal;
  }
  const established = establishedPods(facts, series.startedAt);
  const spike = established.size > 0 ? startupSpike(facts, established) : undefined;
  if (spike) {
    return { calledFor: isAbove(context.tolerance, spike.olderRatio) ? spike.olderRatio * pods.ready.length : 0 };
  }

  // The pods that the rollout took away may account for all of the high reading.
  const fewest = snapshot.previous?.memory?.fewestReadyInRollout ?? Infinity;
  const noGrowthYet = series.justified === series.before;
  if (noGrowthYet && fewest < series.before && !isAbove(context.tolerance, (load.ratio * fewest) / series.before)) {
    return { calledFor: 0, mechanism: "Rollout", unproven: true };
  }
  // Where every pod is young, all of them may be starting. That shows only when their usage falls.
  return established.size > 0 ? assumedReal : { calledFor: 0, unproven: true };
}

/**
 * What evidence there is for the replicas that a series added.
 * - `checked`: each step was checked against the load, at the time or by a later reading.
 * - `unchecked`: some step could have been real growth, so the present reading decides.
 * - `may-last`: a new revision that permanently uses more looks like a start-up spike, until its first pods come down.
 * - `too-early`: until the newest pods show in it, a low reading may be that of the pods which they replaced.
 */
type Proof = "checked" | "unchecked" | "may-last" | "too-early";

function review(facts: Facts, changes: readonly ReplicaChange[], before: ScaleUpSeries): ScaleUpSeries | undefined {
  const open = facts.now < closesAt(facts, before);
  const spike = open ? startupSpike(facts, establishedPods(facts, before.startedAt)) : undefined;
  const mechanism = spike ? (spike.resource === "memory" ? "StartupMemory" : "StartupCPU") : before.mechanism;
  const proof = proofOf(facts, { ...before, mechanism }, spike);
  const calledFor = calledForNow(facts, proof, open, spike);
  const series = judge(facts, { ...before, mechanism, stepsChecked: proof === "checked" }, calledFor);
  return series.overshot || (open && !cameDown(changes, series)) ? series : undefined;
}

function proofOf({ pods }: Facts, series: ScaleUpSeries, spike: StartupSpike | undefined): Proof {
  const mayLast = spike !== undefined && !spike.passes && pods.rolling && !series.overshot;
  if (series.stepsChecked && !mayLast) return "checked";
  if (isByStartup(series) && !spike?.passes && pods.settled.length < pods.ready.length) return "too-early";
  return mayLast ? "may-last" : "unchecked";
}

/** The replicas that the present load calls for, beyond what the steps have shown. Undefined where nothing tells. */
function calledForNow(facts: Facts, proof: Proof, open: boolean, spike: StartupSpike | undefined): number | undefined {
  switch (proof) {
    case "checked":
      // While the series is open, more load would show as further steps. After that it shows only in the reading.
      return open ? 0 : presentDemand(facts, spike);
    case "unchecked":
      return presentDemand(facts, spike);
    case "may-last":
      return presentDemand(facts, undefined);
    case "too-early":
      return undefined;
  }
}

/** If the demand is not known, an overshoot can end but not begin. */
function judge({ context }: Facts, series: ScaleUpSeries, calledFor: number | undefined): ScaleUpSeries {
  const justified = Math.max(series.justified, Math.ceil(calledFor ?? 0));
  const excess = series.mechanism !== undefined && isExcess(Math.min(context.asked, series.peak), justified);
  if (calledFor === undefined) return { ...series, overshot: excess && series.overshot };
  // Once a reading has confirmed it, the steps count as checked, since the pods that they added will raise the reading
  // again.
  const isConfirmedByReading = excess && isByStartup(series) && !series.stepsChecked;
  return isConfirmedByReading
    ? { ...series, justified, stepsChecked: true, overshot: true }
    : { ...series, overshot: excess };
}

function isByStartup({ mechanism }: ScaleUpSeries): boolean {
  return mechanism === "StartupCPU" || mechanism === "StartupMemory";
}

function cameDown(changes: readonly ReplicaChange[], { lastStepAt }: ScaleUpSeries): boolean {
  const last = changes.at(-1);
  return last !== undefined && !isUp(last) && Date.parse(last.time) > lastStepAt;
}

/** Memory that is not above target calls for nothing: it stays flat however many replicas there are. */
function presentDemand({ metrics, context, pods, demand }: Facts, spike: StartupSpike | undefined): number | undefined {
  if (demand === undefined) return undefined;
  const demands = metrics.map(({ metric, load }) => {
    const older = spike && isResource(metric, spike.resource) ? spike.olderRatio : undefined;
    if (isResource(metric, "memory") && !isAbove(context.tolerance, older ?? load?.ratio ?? 0)) return 0;
    if (older !== undefined) return older * pods.ready.length;
    // While pods come and go the demand is uncertain, and an excess must hold for the highest that it may be.
    return load ? Math.max(load.demand, load.ratio * load.pods) : 0;
  });
  return Math.max(...demands);
}

/** Whether the replicas exceed the demand by half or more, and by at least two. */
export function isExcess(replicas: number, calledFor: number): boolean {
  return replicas >= 1.5 * calledFor && replicas >= calledFor + 2;
}

function openMs({ context: { settings } }: Facts): number {
  return Math.max(settings.cpuInitializationPeriodMs, OPEN_SYNCS * settings.syncPeriodMs);
}

export function closesAt(facts: Facts, { lastStepAt }: ScaleUpSeries): number {
  return lastStepAt + openMs(facts);
}

export function fewestReadyInRollout({ pods, snapshot }: Facts): number | undefined {
  const fewest = snapshot.previous?.memory?.fewestReadyInRollout ?? Infinity;
  return pods.rolling ? Math.min(fewest, pods.ready.length) : undefined;
}

export function overshootOf(series: ScaleUpSeries | undefined): Overshoot | undefined {
  if (!series?.overshot || !series.mechanism) return undefined;
  return { before: series.before, justified: series.justified, peak: series.peak, mechanism: series.mechanism };
}
