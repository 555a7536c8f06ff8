import { latest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import type { Detection, Rule } from "./rule.ts";

const FIX =
  "Check that kube-controller-manager runs, holds its Lease and has the horizontalpodautoscaling controller enabled; " +
  "slow metrics adapters can also tie up all its workers. On a managed cluster, ask the provider.";

/** The status trails the target by up to a sync in normal operation. */
const SYNCS_BEHIND = 1.5;

export const controllerStalled: Rule = {
  reason: "ControllerStalled",
  check(facts) {
    const { report, snapshot, hpa, metrics } = facts;
    if (snapshot.source === "manifest") return undefined;
    if (report.outcome !== "never-synced") return leftBehind(facts);
    return {
      message: "the HPA controller has not synced this HPA yet",
      fix: FIX,
      evidence: ["the HPA's status has no conditions"],
      blinds: indexesOf(metrics),
      began: hpa.createdAt,
      meanwhile: "WarmingUp",
    };
  },
};

function leftBehind({ hpa, target, report, history, now, context, snapshot }: Facts): Detection | undefined {
  if (!target || report.outcome === "target-unreadable") return undefined;
  const { asked } = target;
  const outOfBounds = asked !== 0 && (asked < hpa.min || asked > hpa.max) && report.ableToScale?.status !== "False";
  if (!outOfBounds && asked === hpa.status.currentReplicas) return undefined;

  const lastChange = history.at(-1);
  const targetChangedAt = latest([target.changedAt, lastChange && Date.parse(lastChange.time)]);
  const changedAt = latest([hpa.changedAt, hpa.status.lastScaleAt, targetChangedAt]) ?? 0;
  // Without both times, a single look cannot tell a contradiction of two seconds from one of two days.
  const dated = hpa.changedAt !== undefined && targetChangedAt !== undefined;
  if (!dated && snapshot.source !== "watch") return undefined;
  if (now - changedAt < SYNCS_BEHIND * context.settings.syncPeriodMs) return undefined;
  return {
    message: outOfBounds
      ? `nothing syncs this HPA: the target has ${asked} replicas, outside ${hpa.min} to ${hpa.max}`
      : `nothing syncs this HPA: its status says ${hpa.status.currentReplicas} replicas, the target has ${asked}`,
    fix: FIX,
    evidence: ["the HPA's status is frozen, however healthy it looks"],
    // It is not reported from its very start, so the part of the grace that has passed by then is counted here.
    waitsOutGrace: !dated || now - changedAt < snapshot.settings.gracePeriodMs,
    began: dated ? changedAt : now,
  };
}
