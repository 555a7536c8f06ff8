// Follows a run of scale-ups step by step, and keeps apart what the load called for and what something else added.
// Only the moment of a step can tell the two apart: afterwards a real burst and an overshoot look the same.
import type { Overshoot } from "../../api/hpa-health.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import type { Need } from "../evidence/requests.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { leadingMetric } from "../facts/metrics.ts";
import { establishedPods, startupHeat, type StartupHeat } from "./startup.ts";
import { isUp } from "./swings.ts";

type Step = NonNullable<ControllerReport["rescale"]>;

export interface Climb extends Omit<Overshoot, "mechanism"> {
  /** Absent until something other than load has been seen at work. */
  readonly mechanism?: Overshoot["mechanism"];
  readonly startedAt: number;
  readonly lastStepAt: number;
  /** Whether there was a way to tell, at its steps, what the load called for. */
  readonly witnessed: boolean;
  /** Whether replicas stand in excess now, for a known mechanism. */
  readonly overshot: boolean;
}

/** A climb stays open for this many syncs after its last step: the controller's five minutes, by default. */
const OPEN_SYNCS = 20;

export function advanceClimb(facts: Facts): Climb | undefined {
  const before = previousClimb(facts);
  const step = newStep(facts, before);
  if (!step) return before && review(facts, before);
  // Replicas that went down in between end one climb, unless its excess still stands.
  const continued = before && (before.overshot || step.from >= before.peak);
  return review(facts, takeStep(facts, continued ? before : begin(facts, step), step));
}

function previousClimb({ snapshot: { previous }, hpa, now }: Facts): Climb | undefined {
  if (previous?.memory || !previous?.status.overshoot) return previous?.memory?.climb;
  const lastStepAt = hpa.status.lastScaleAt ?? now;
  return { ...previous.status.overshoot, startedAt: lastStepAt, lastStepAt, witnessed: true, overshot: true };
}

function newStep({ report: { rescale }, snapshot, pods }: Facts, climb: Climb | undefined): Step | undefined {
  if (snapshot.source !== "watch" || !pods.known || !rescale || !isUp(rescale) || rescale.from === 0) return undefined;
  return !climb || rescale.at > climb.lastStepAt || rescale.to > climb.peak ? rescale : undefined;
}

function begin(facts: Facts, { from, at }: Step): Climb {
  // Climbing back to where another writer found the replicas is repair, not overshoot.
  const cut = facts.history.findLast((change) => change.by !== "Autoscaler" || !isUp(change));
  const repairs = cut && cut.by !== "Autoscaler" && at - Date.parse(cut.time) < openMs(facts);
  const before = Math.max(from, repairs ? cut.from : 0);
  const witnessed = !isHot(facts) || establishedPods(facts, at).size > 0;
  return { before, justified: before, peak: from, startedAt: at, lastStepAt: at, witnessed, overshot: false };
}

function takeStep(facts: Facts, climb: Climb, step: Step): Climb {
  const { calledFor, mechanism, unproven } = explainStep(facts, climb, step);
  return {
    ...climb,
    justified: Math.max(climb.justified, Math.min(step.to, Math.ceil(calledFor))),
    peak: Math.max(climb.peak, step.to),
    lastStepAt: step.at,
    mechanism: climb.mechanism ?? mechanism,
    witnessed: climb.witnessed && !unproven,
  };
}

interface Explanation {
  readonly calledFor: number;
  readonly mechanism?: Climb["mechanism"];
  /** Real growth would look the same at this moment, so the outcome has to confirm it. */
  readonly unproven?: true;
}

function explainStep(facts: Facts, climb: Climb, step: Step): Explanation {
  const { pods, hpa, context, snapshot } = facts;
  const load = leadingMetric(facts.metrics)?.load;
  const cannotTell = { calledFor: step.to };
  if (!load || pods.foreign.length > 0) return cannotTell;

  if (!isHot(facts)) {
    if (pods.rolling) return { calledFor: 0, mechanism: "Rollout" };
    return !hpa.behavior && load.needed < step.to ? { calledFor: load.needed, mechanism: "ReplayedSpike" } : cannotTell;
  }
  const established = establishedPods(facts, climb.startedAt);
  const heat = startupHeat(facts, established);
  if (heat) return { calledFor: isAbove(context.tolerance, heat.olderRatio) ? heat.olderRatio * pods.ready.length : 0 };

  // The reading is as high as the pods that the rollout took away would make it, and no higher.
  const fewest = snapshot.previous?.memory?.fewestReadyInRollout ?? Infinity;
  const noGrowthYet = climb.justified === climb.before;
  if (noGrowthYet && fewest < climb.before && !isAbove(context.tolerance, (load.ratio * fewest) / climb.before)) {
    return { calledFor: 0, mechanism: "Rollout", unproven: true };
  }
  // Where every pod is young, all may be starting, and only their cooling will tell.
  return established.size > 0 ? cannotTell : { calledFor: 0 };
}

function review(facts: Facts, climb: Climb): Climb | undefined {
  const { now, context, history } = facts;
  const open = now < closesAt(facts, climb);
  const heat = open ? startupHeat(facts, establishedPods(facts, climb.startedAt)) : undefined;
  const mechanism = heat ? (heat.resource === "memory" ? "StartupMemory" : "StartupCPU") : climb.mechanism;

  // While a witnessed climb is open, real load would show as further steps. Later it shows only in the reading.
  const calledFor = open && climb.witnessed ? 0 : presentDemand(facts, heat);
  const standing = Math.min(context.asked, climb.peak);
  const excess = isExcess(standing, Math.max(climb.justified, Math.ceil(calledFor ?? 0)));
  const overshot = mechanism !== undefined && excess && (calledFor !== undefined || climb.overshot);

  const last = history.at(-1);
  const cameDown = last !== undefined && !isUp(last) && Date.parse(last.time) > climb.lastStepAt;
  return overshot || (open && !cameDown) ? { ...climb, mechanism, overshot } : undefined;
}

/** Memory that is not above target calls for nothing: it stays flat however many replicas there are. */
function presentDemand({ metrics, context, pods, demand }: Facts, heat: StartupHeat | undefined): number | undefined {
  if (demand === undefined) return undefined;
  const demands = metrics.map(({ metric, load }) => {
    const older = heat && isResource(metric, heat.resource) ? heat.olderRatio : undefined;
    if (isResource(metric, "memory") && !isAbove(context.tolerance, older ?? load?.ratio ?? 0)) return 0;
    return older === undefined ? (load?.demand ?? 0) : older * pods.ready.length;
  });
  return Math.max(...demands);
}

/** By half or more, and by at least two. */
function isExcess(replicas: number, calledFor: number): boolean {
  return replicas >= 1.5 * calledFor && replicas >= calledFor + 2;
}

function isHot({ metrics, context }: Facts): boolean {
  return metrics.some(({ load }) => load && isAbove(context.tolerance, load.ratio));
}

function openMs({ context: { settings } }: Facts): number {
  return Math.max(settings.cpuInitializationPeriodMs, OPEN_SYNCS * settings.syncPeriodMs);
}

export function closesAt(facts: Facts, { lastStepAt }: Climb): number {
  return lastStepAt + openMs(facts);
}

export function fewestReadyInRollout({ pods, snapshot }: Facts): number | undefined {
  const fewest = snapshot.previous?.memory?.fewestReadyInRollout ?? Infinity;
  return pods.rolling ? Math.min(fewest, pods.ready.length) : undefined;
}

export function climbNeeds(facts: Facts, climb: Climb | undefined): Need[] {
  if (!climb || !facts.metrics.some(({ metric, load }) => load && isResource(metric))) return [];
  const maxAgeMs = facts.context.settings.syncPeriodMs;
  const step = newStep(facts, previousClimb(facts));
  if (step) return [{ kind: "samples", essential: true, maxAgeMs, notBefore: step.at }];
  const undecided = !previousFinding(facts, "Overshoot") && isExcess(climb.peak, climb.justified);
  return undecided && facts.now < closesAt(facts, climb) ? [{ kind: "samples", essential: false, maxAgeMs }] : [];
}

export function overshootOf(climb: Climb | undefined): Overshoot | undefined {
  if (!climb?.overshot || !climb.mechanism) return undefined;
  return { before: climb.before, justified: climb.justified, peak: climb.peak, mechanism: climb.mechanism };
}
