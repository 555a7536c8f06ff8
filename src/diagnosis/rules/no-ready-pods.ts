import type { Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { commonest, count, named } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type Facts, hasEnoughReady, podHoldingUp, previousFinding } from "../facts/facts.ts";
import { blindedByNoPods } from "../facts/metrics.ts";
import { failingSince, readySince } from "../facts/pods.ts";
import { holdsUpText, quote } from "../wording.ts";
import { fault, type Fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

type Subject =
  | {
      readonly case: "not-ready";
      readonly waitingReason?: string;
      /** No pod serves, after some did: the HPA will take that for idleness. */
      readonly readsAsIdle: boolean;
      /** The pod that a StatefulSet waits for before it creates the rest. */
      readonly holdsUp?: string;
    }
  | {
      readonly case: "not-created";
      readonly target: string;
      /** A custom resource's selector, where it matches no pod at all. */
      readonly emptySelector?: string;
      readonly pausedRollout: boolean;
    };

type Numbers = Readonly<Record<"serving" | "unready" | "existing" | "asked", number>>;
type Cause = Pick<Fault<Subject>, "subject" | "graceFrom">;

export const noReadyPods: Rule<Subject, Numbers> = {
  check(facts) {
    const { pods, context, metrics } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const serving = pods.ready.filter((pod) => !isBetweenCrashes(pod, facts));
    if (serving.length >= context.asked) return PASS;
    const unready = pods.live.filter((pod) => !pod.unscheduled && (!isReady(pod) || isBetweenCrashes(pod, facts)));
    const cause = unready.length > 0 ? notReady(facts, unready, serving.length) : notCreated(facts);
    if (!cause) return PASS;

    const enough = serving.length > 0 && (hasEnoughReady(facts) || nearlyAllServe(facts));
    const broken = unready.some(({ waitingReason }) => waitingReason !== undefined);
    return fault({
      ...cause,
      numbers: { serving: serving.length, unready: unready.length, existing: pods.existing, asked: context.asked },
      severity: enough ? "warning" : undefined,
      blinds: blindedByNoPods(metrics, serving),
      // Pods that are merely starting, beside others that serve, are an ordinary scale-up.
      meanwhile: serving.length === 0 || (broken && !enough) ? "WarmingUp" : undefined,
    });
  },
  describe(subject, { serving, unready, existing, asked }) {
    if (subject.case === "not-ready") {
      const { waitingReason, readsAsIdle, holdsUp } = subject;
      const floor = readsAsIdle
        ? " Pods without traffic read as idle and the HPA scales them down, so raise minReplicas before the traffic returns."
        : "";
      return {
        message: `${serving} of ${count(asked, "pod")} Ready${waitingReason ? ` (${waitingReason})` : ""}${holdsUpText(holdsUp)}`,
        fix: `${remedy(waitingReason)} The HPA is not the cause.${floor}`,
        evidence: [`${count(unready, "pod")} on a node or awaiting one, and not Ready`],
      };
    }
    if (subject.pausedRollout) {
      return {
        message: `only ${existing} of ${count(asked, "pod")} exist: ${subject.target} is paused, and creates none`,
        fix: "Resume the Rollout, with kubectl argo rollouts promote or by removing spec.paused. That also carries on any release that is under way.",
        evidence: ["a canary Rollout takes no notice of its replicas while spec.paused is true"],
      };
    }
    if (subject.emptySelector !== undefined) {
      return {
        message: `no pod matches the selector that ${subject.target} publishes (${subject.emptySelector})`,
        fix: "Make the selector in its scale subresource match its pods, or find why its operator creates none.",
        evidence: [],
      };
    }
    return {
      message: `only ${existing} of ${count(asked, "pod")} exist`,
      fix: `We cannot tell why the rest are not created: kubectl describe shows the events of ${subject.target}.`,
      evidence: [],
    };
  },
};

/** A crash-looping pod is Ready for a moment after each restart. That must not start the grace again. */
function isBetweenCrashes(pod: Pod, facts: Facts): boolean {
  const justReady = facts.now < readySince(pod) + facts.context.settings.syncPeriodMs;
  return pod.restarted && justReady && previousFinding(facts, "NoReadyPods") !== undefined;
}

/** Stands in for `hasEnoughReady` where there is no reading to judge the load by. */
function nearlyAllServe({ demand, pods, context }: Facts): boolean {
  return demand === undefined && pods.ready.length * (1 + context.tolerance.up) >= context.asked;
}

function notReady(facts: Facts, unready: readonly Pod[], serving: number): Cause {
  const { context, hpa } = facts;
  const why = commonest(unready.flatMap(({ waitingReason }) => waitingReason ?? []));
  const hadServed = unready.some(
    (pod) => readySince(pod) > (pod.startedAt ?? Infinity) + context.settings.initialReadinessDelayMs,
  );
  const readsAsIdle = serving === 0 && hadServed && hpa.min < hpa.max;
  return {
    subject: { case: "not-ready", waitingReason: why && quote(why), readsAsIdle, holdsUp: podHoldingUp(facts)?.name },
    graceFrom: earliest(unready.map(failingSince)),
  };
}

function notCreated({ pods, context, target, statusIsCurrent, steadySince, now, owners }: Facts): Cause | undefined {
  if (!target || typeof target.selector === "string" || pods.existing >= context.asked) return undefined;
  const selectsNothing = pods.selected.length === 0 && target.group !== "apps";
  const emptySelector = selectsNothing ? formatSelector(target.selector) : undefined;
  return {
    subject: {
      case: "not-created",
      target: named(target),
      emptySelector,
      pausedRollout: owners.rollout?.ignoresReplicas ?? false,
    },
    // A write to /scale records no time, so one that the HPA has yet to report may be only a moment old.
    graceFrom: statusIsCurrent
      ? latest([steadySince, target.changedAt, ...pods.own.map((pod) => pod.terminatingSince)])
      : now,
  };
}

function remedy(waitingReason = ""): string {
  if (waitingReason.includes("Image")) return "Correct the image name or its pull credentials, or roll back.";
  if (waitingReason === "CrashLoopBackOff")
    return "Fix the crash or roll back; kubectl logs --previous shows the last one.";
  return "Find why the pods do not turn Ready: kubectl describe pod shows their probes and events.";
}
