// Whether the pods that were asked for serve, and how long those that do not may take.
import type { FindingReason } from "../../api/reasons.ts";
import type { Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { count } from "../../common/phrases.ts";
import { type Facts, isConfirmed, previousFinding } from "./facts.ts";
import { hasServed, unreadySince } from "./pods.ts";

/** The most that a startupProbe adds to the grace. Some allow hours, and a pod that hangs must not hide behind that. */
const LONGEST_STARTUP_MS = 15 * 60_000;

/** When the grace of a pod that does not serve begins: for one that is still starting, after its startupProbe's budget. */
export function graceStartOf(facts: Facts, pod: Pod): number {
  const stage = pod.unready?.stage;
  const probed = stage === "running" || stage === "initializing";
  const starting =
    probed && !pod.restarted && pod.waitingReason === undefined && !hasServed(pod, facts.snapshot.settings);
  return unreadySince(pod) + (starting ? Math.min(pod.spec.startupBudgetMs ?? 0, LONGEST_STARTUP_MS) : 0);
}

/**
 * Whether a lack of pods is only a warning. Between a change of the replicas and the next sync, the previous severity
 * is kept.
 */
export function isMildShortage(facts: Facts, reason: FindingReason, serving = facts.pods.ready.length): boolean {
  const { statusIsCurrent, demand, context } = facts;
  if (serving === 0) return false;
  if (!statusIsCurrent) return previousFinding(facts, reason)?.severity === "warning";
  return demand !== undefined && !isAbove(context.tolerance, demand / serving);
}

/** Whether this many pods carry the load or, without a reading, are nearly all of the requested pods. */
export function enoughServe(facts: Facts, reason: FindingReason, serving: number): boolean {
  const { demand, context } = facts;
  const nearlyAll = demand === undefined && serving > 0 && serving * (1 + context.tolerance.up) >= context.asked;
  return nearlyAll || isMildShortage(facts, reason, serving);
}

/** Whether pods that were asked for are refused, find no node, show an error, or have had their time to start. */
export function podsAreFailing(facts: Facts): boolean {
  const { pods, refusal, now, snapshot } = facts;
  const isFailing = (pod: Pod): boolean =>
    Boolean(pod.unscheduled ?? pod.waitingReason) ||
    pod.restarted ||
    now >= graceStartOf(facts, pod) + snapshot.settings.gracePeriodMs;
  const neverCame = pods.existing < facts.context.asked && isConfirmed(facts, "NoReadyPods");
  const failing = pods.looping.length > 0 || pods.live.some((pod) => !isReady(pod) && isFailing(pod));
  return refusal !== undefined || neverCame || failing;
}

/** The advice that replaces a fix which adds pods, while some of the requested pods do not serve. */
export function adviceInsteadOfMorePods(facts: Facts, change: string): string | undefined {
  const { pods, context, refusal } = facts;
  if (refusal || pods.live.some(({ unscheduled }) => unscheduled)) {
    return `${change} will not help while the pods already asked for are refused or cannot be scheduled: fix that first.`;
  }
  const serving = pods.serving.length;
  if (!pods.known || serving >= context.asked) return undefined;
  const share = `only ${serving} of the ${count(context.asked, "pod")} already asked for ${serving === 1 ? "serves" : "serve"}`;
  return podsAreFailing(facts)
    ? `${change} will not help while ${share}, and more pods may make that worse: fix that first.`
    : `Wait for the rest: ${share}. ${change} is safe only once they all do.`;
}
