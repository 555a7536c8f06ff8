// What an HPA with no fault is doing. A message predicts something only if the controller will really do it.
import type { QuietReason } from "../../api/reasons.ts";
import { DEFAULT_CONTROLLER_SETTINGS } from "../../autoscaling/controller.ts";
import { restsAtZero } from "../../autoscaling/keda.ts";
import { isKeda } from "../../autoscaling/owners.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { isAbove, isBelow, isWithinTolerance, toleranceText } from "../../autoscaling/tolerance.ts";
import { commonest, count, quotedList } from "../../common/phrases.ts";
import { highestLimitUse, unwatchedLimits } from "../facts/cpu-limit.ts";
import { recentOomKills } from "../facts/crash-loops.ts";
import { type Facts, hasUnreadablePodValues, isAboveTarget, CLEARLY_ABOVE_TARGET } from "../facts/facts.ts";
import { leadingMetric } from "../facts/metrics.ts";
import { directionPause } from "../facts/owners.ts";
import { lostNodesText } from "../facts/pod-failures.ts";
import { hasServed } from "../facts/pods.ts";
import { forecastOf } from "../history/forecasts.ts";
import type { History } from "../history/history.ts";
import { lastWakeFailed } from "../history/wakes.ts";
import { LONGEST_SCALE_UP_SECONDS } from "../settings.ts";
import { metricName, policiesText, quote } from "../wording.ts";

export type Activity = readonly [reason: QuietReason, message: string];

export function activityOf(facts: Facts, history: History): Activity {
  const [reason, message] = activityByMetrics(facts, history);
  return [reason, [message, ...caveats(facts)].join("; ")];
}

/** Signs of strain on the pods that the metrics do not show. */
function caveats(facts: Facts): string[] {
  const { snapshot, pods } = facts;
  const killed = recentOomKills(snapshot, pods.live).map(({ container }) => container);
  const unseen = snapshot.evidence.samples?.state === "unreadable" && unwatchedLimits(facts).length > 0;
  return [
    killed.length > 0
      ? `${quotedList(killed)} was OOMKilled recently, which no average shows: check its memory limit`
      : [],
    unseen ? "without the pods' samples we cannot tell whether they run at their cpu limit" : [],
  ].flat();
}

function activityByMetrics(facts: Facts, history: History): Activity {
  const { hpa, context, pods, demand, report, deployed } = facts;
  const { asked, tolerance } = context;
  if (hpa.min === hpa.max && !restsAtZero(facts.owners.scaledObject)) {
    const busy = demand !== undefined && isAbove(tolerance, demand / asked) ? ", and the load is above target" : "";
    return ["Pinned", `pinned at ${count(hpa.min, "replica")}: minReplicas equals maxReplicas${busy}`];
  }
  if (!deployed) return ["NoFaultInManifest", "the manifests show no fault"];
  if (pods.known && pods.ready.length < asked) return ["ScalingUp", awaitingPods(facts)];
  if (report.ableToScale?.reason === "ScaleUpStabilized") return ["Stabilizing", "waiting out the scale-up window"];
  if (asked === 0) return asleep(facts, history);
  return dampedBeyondGrace(facts, history) ?? inMotion(facts, history) ?? atRest(facts);
}

/** For a target that is meant to rest at zero. */
export function asleep(facts: Facts, { wakes, noneReady }: History): Activity {
  if (wakes.length > 1 && lastWakeFailed(wakes, noneReady)) {
    const why =
      "its pods failed, and were scaled back to zero before one was Ready; keep one replica running to see why";
    return ["InputUnreadable", `cannot tell whether it serves when woken: ${why}`];
  }
  const lastWake = wakes.length > 0 ? "; its last activation ended before a pod was Ready" : "";
  return ["IdleAtZero", `idle at zero replicas${whatWakes(facts)}${lastWake}`];
}

function whatWakes({ hpa, owners }: Facts): string {
  if (owners.scaledObject) return "; KEDA wakes it when a trigger turns active";
  if (isKeda(hpa)) return "; we cannot read the ScaledObject to tell whether its triggers work";
  return hpa.behavior?.scaleUp.selectPolicy === "Disabled"
    ? "; behavior disables scale-up, so the HPA will not wake it"
    : "; the HPA wakes it when its metric rises";
}

function inMotion(facts: Facts, history: History): Activity | undefined {
  const { hpa, pods, needed } = facts;
  const { asked } = facts.context;
  if (trailsSamples(facts)) return ["WarmingUp", "waiting for the HPA controller's next sync"];
  if (needed !== undefined && Math.min(needed, hpa.max) > asked) return aboveTarget(facts);
  if (needed !== undefined && Math.max(needed, hpa.min) < asked) {
    const obstacle = scaleDownObstacle(facts, history, Math.max(needed, hpa.min));
    return ["Stabilizing", `the load needs fewer replicas; ${obstacle}`];
  }
  const unsettled = pods.settled.length < pods.ready.length && isAboveTarget(facts);
  return unsettled ? ["ScalingUp", "the new pods are Ready, and do not show in the reading yet"] : undefined;
}

function atRest(facts: Facts): Activity {
  const { hpa, needed, demand } = facts;
  const { asked, tolerance } = facts.context;
  const held = heldByTolerance(facts);
  if (asked >= hpa.max) return ["AtMax", `at maxReplicas, with no room to grow${held ? `; ${held}` : ""}`];
  if (asked <= hpa.min && demand !== undefined && isBelow(tolerance, demand / asked)) {
    return isStrained(facts) ? ["OnTarget", "below target at minReplicas"] : ["IdleAtMin", "idle at minReplicas"];
  }
  return ["OnTarget", held ?? (needed === undefined ? "no fault is reported" : "following its load")];
}

/**
 * Pods that are throttled or were OOM-killed are not idle, whatever their average says. A queue's workers may be at
 * their limit and still be healthy.
 */
function isStrained(facts: Facts): boolean {
  return recentOomKills(facts.snapshot, facts.pods.live).length > 0 || (highestLimitUse(facts)?.share ?? 0) >= AT_LIMIT;
}

/** This is reported only beyond the default tolerance, within which the load of every healthy HPA moves. */
function heldByTolerance({ hpa, demand, context: { asked, tolerance } }: Facts): string | undefined {
  if (demand === undefined) return undefined;
  const ratio = demand / asked;
  const usual = DEFAULT_CONTROLLER_SETTINGS.tolerance;
  const wouldMove = Math.min(hpa.max, Math.max(hpa.min, Math.ceil(demand))) !== asked;
  if (
    !wouldMove ||
    !isWithinTolerance(tolerance, ratio) ||
    isWithinTolerance({ ...tolerance, up: usual, down: usual }, ratio)
  )
    return undefined;
  const [side, direction] = ratio > 1 ? ["above", "scale-up"] : ["below", "scale-down"];
  return `the load is ${side} target, and only the ${direction} tolerance of ${toleranceText(tolerance, ratio)} holds the count`;
}

const NO_MORE_ASKED = "the reading is above target, yet the controller's last sync asked for no more replicas";

/**
 * New pods and a lagging status resolve within the grace period. Whatever holds the controller back for longer is not a
 * warm-up.
 */
function dampedBeyondGrace(facts: Facts, { dampedSince = Infinity }: History): Activity | undefined {
  const { now, snapshot, metrics, pods, needed = 0, context, hpa } = facts;
  const leading = leadingMetric(metrics);
  if (now < dampedSince + snapshot.settings.gracePeriodMs || !leading?.load || needed <= context.asked)
    return undefined;
  const plainly = leading.load.ratio >= CLEARLY_ABOVE_TARGET;
  if (!plainly && context.asked >= hpa.max) return atRest(facts);
  // Pods that do not serve, or are not the target's, are already covered by findings.
  const counted = pods.selected.filter(
    ({ phase, terminatingSince }) => phase !== "Failed" && terminatingSince === undefined,
  );
  if (pods.ready.length < counted.length) return ["OnTarget", NO_MORE_ASKED];

  const wider = `its tolerance is wider than ${toleranceText(context.tolerance, leading.load.ratio)}, which you can set with --tolerance`;
  const hidden = hasUnreadablePodValues(snapshot, leading);
  if (!hidden && !plainly) return ["OnTarget", `${NO_MORE_ASKED}; perhaps ${wider}`];
  const other = hidden ? "a Ready pod has no value for it" : "it misses samples that we see";
  return [
    "InputUnreadable",
    `cannot tell why the controller asks for no more replicas while ${metricName(leading.metric)} is above target: either ${other}, or ${wider}`,
  ];
}

function awaitingPods(facts: Facts): string {
  const { pods, context, damped } = facts;
  const damping = damped ? "; unready pods count as idle, which damps further scale-up" : "";
  return `${pods.ready.length} of ${count(context.asked, "pod")} Ready, ${unreadyText(facts)}${damping}`;
}

function unreadyText({ pods, snapshot }: Facts): string {
  const unready = pods.live.filter((pod) => !isReady(pod));
  const lost = unready.filter((pod) => pod.unready?.stage === "node-lost");
  if (lost.length > 0) return `others have lost their node: ${lostNodesText(lost)}`;
  const waitingReason = commonest(unready.flatMap((pod) => pod.waitingReason ?? []));
  if (waitingReason) return `others are in ${quote(waitingReason)}`;
  return unready.some((pod) => hasServed(pod, snapshot.settings)) ? "others no longer are" : "the rest are starting";
}

/** When missing samples return, we may read them before the controller does. */
function trailsSamples({ damped, needed = 0, context, pods }: Facts): boolean {
  return damped && needed >= CLEARLY_ABOVE_TARGET * context.asked && pods.settled.length === pods.selected.length;
}

function aboveTarget({ report, pods }: Facts): Activity {
  if (report.rescale || report.scalingLimited?.reason === "ScaleUpLimit") {
    return ["ScalingUp", "the load is above target and more replicas will follow"];
  }
  return pods.settled.length < pods.live.length
    ? ["WarmingUp", "the load is above target; new pods count as idle for now, which holds back a scale-up"]
    : ["OnTarget", NO_MORE_ASKED];
}

function scaleDownObstacle(facts: Facts, { changes }: History, goal: number): string {
  const { hpa, report } = facts;
  const rules = hpa.behavior?.scaleDown;
  const annotation = directionPause(facts.owners, "scaleDown");
  if (annotation) return `the annotation ${annotation} on its ScaledObject blocks scale-down`;
  if (rules?.selectPolicy === "Disabled") return "behavior disables scale-down";
  const policy = rules && `behavior allows a scale-down of only ${policiesText(rules)}`;
  if (policy && report.scalingLimited?.reason === "ScaleDownLimit") return policy;
  if (report.ableToScale?.reason !== "ScaleDownStabilized" && !report.rescale) {
    return "the controller's last sync proposed no fewer, as it does while a pod is new or has no sample";
  }
  const slow = policy && forecastOf(facts, changes, goal).takesMs > LONGEST_SCALE_UP_SECONDS * 1000;
  return slow ? `waiting out the scale-down window, and then ${policy}` : "waiting out the scale-down window";
}
