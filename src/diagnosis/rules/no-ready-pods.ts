import type { Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { commonest, count, named } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type Facts, hasEnoughReady, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { readySince } from "../facts/pods.ts";
import { creationRefusal } from "../facts/refusal.ts";
import { steadySince } from "../verdict/grace.ts";
import { quote } from "../wording.ts";
import type { Detection, Rule } from "./rule.ts";

export const noReadyPods: Rule = {
  reason: "NoReadyPods",
  check(facts) {
    const { pods, context, metrics } = facts;
    const serving = pods.ready.filter((pod) => !isBetweenCrashes(pod, facts));
    if (!pods.known || serving.length >= context.asked) return undefined;
    const unready = pods.live.filter((pod) => !pod.unscheduled && (!isReady(pod) || isBetweenCrashes(pod, facts)));
    const detection = unready.length > 0 ? notServing(facts, unready, serving.length) : notCreated(facts);
    if (!detection) return undefined;

    const enough = serving.length > 0 && (hasEnoughReady(facts) || nearlyAllServe(facts));
    const broken = unready.some(({ waitingReason }) => waitingReason !== undefined);
    return {
      ...detection,
      severity: enough ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, serving),
      // Pods that are merely starting, beside others that serve, are an ordinary scale-up.
      meanwhile: serving.length === 0 || (broken && !enough) ? "WarmingUp" : undefined,
    };
  },
};

/** A crash-looping pod is Ready for a moment after each restart. That must not start the grace again. */
function isBetweenCrashes(pod: Pod, facts: Facts): boolean {
  const justReady = facts.now < readySince(pod) + facts.context.settings.syncPeriodMs;
  return pod.restarted && justReady && previousFinding(facts, "NoReadyPods") !== undefined;
}

/** For want of a reading to judge the load by. */
function nearlyAllServe({ demand, pods, context }: Facts): boolean {
  return demand === undefined && pods.ready.length * (1 + context.tolerance.up) >= context.asked;
}

function notServing({ context, hpa }: Facts, unready: readonly Pod[], serving: number): Detection {
  const why = commonest(unready.flatMap(({ waitingReason }) => waitingReason ?? []));
  const hadServed = unready.some(
    (pod) => readySince(pod) > (pod.startedAt ?? Infinity) + context.settings.initialReadinessDelayMs,
  );
  const floor =
    serving === 0 && hadServed && hpa.min < hpa.max
      ? " Pods without traffic read as idle and the HPA scales them down, so raise minReplicas before the traffic returns."
      : "";
  return {
    message: `${serving} of ${count(context.asked, "pod")} Ready${why ? ` (${quote(why)})` : ""}`,
    fix: `${remedy(why)} The HPA is not the cause.${floor}`,
    evidence: [`${count(unready.length, "pod")} on a node or awaiting one, and not Ready`],
    graceFrom: earliest(unready.map((pod) => (pod.restarted && pod.waitingReason ? pod.createdAt : readySince(pod)))),
  };
}

function remedy(why = ""): string {
  if (why.includes("Image")) return "Correct the image name or its pull credentials, or roll back.";
  if (why === "CrashLoopBackOff") return "Fix the crash or roll back; kubectl logs --previous shows the last one.";
  return "Find why the pods do not turn Ready: kubectl describe pod shows their probes and events.";
}

function notCreated(facts: Facts): Detection | undefined {
  const { pods, context, target } = facts;
  if (!target || pods.live.length >= context.asked || creationRefusal(facts)) return undefined;
  // A StatefulSet waits for an unschedulable pod before it creates the next.
  if (pods.live.some(({ unscheduled }) => unscheduled)) return undefined;
  const selector = typeof target.selector === "string" ? "" : formatSelector(target.selector);
  const selectsNothing = pods.selected.length === 0 && target.group !== "apps";
  return {
    message: selectsNothing
      ? `no pod matches the selector that ${named(target)} publishes (${selector})`
      : `only ${pods.live.length} of ${count(context.asked, "pod")} exist`,
    fix: selectsNothing
      ? "Make the selector in its scale subresource match its pods, or find why its operator creates none."
      : `We cannot tell why the rest are not created: kubectl describe shows the events of ${named(target)}.`,
    evidence: [],
    // A write to /scale leaves no time behind, so one that the HPA has yet to report may be a moment old.
    graceFrom: facts.statusIsCurrent
      ? latest([steadySince(facts), target.changedAt, ...pods.own.map((pod) => pod.terminatingSince)])
      : facts.now,
  };
}
