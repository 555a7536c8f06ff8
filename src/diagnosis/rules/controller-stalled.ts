import { latest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import type { History } from "../history/history.ts";
import { cannotTell, fault, PASS, type Rule, type RuleResult } from "./rule.ts";

interface Subject {
  readonly case: "never-synced" | "out-of-bounds" | "behind";
}

type Numbers = Readonly<Record<"asked" | "reported" | "min" | "max", number>>;

const FIX =
  "Check that kube-controller-manager runs, holds its Lease and has the horizontalpodautoscaling controller enabled; " +
  "slow metrics adapters can also tie up all its workers. On a managed cluster, ask the provider.";

/** The status trails the target by up to a sync in normal operation. */
const SYNCS_BEHIND = 1.5;

export const controllerStalled: Rule<Subject, Numbers> = {
  check(facts, history) {
    const { report, deployed, hpa, metrics, context } = facts;
    if (!deployed) return PASS;
    const numbers = { asked: context.asked, reported: hpa.status.currentReplicas, min: hpa.min, max: hpa.max };
    if (report.outcome !== "never-synced") return contradictsTarget(facts, history, numbers);
    return fault({
      subject: { case: "never-synced" },
      numbers,
      blinds: indexesOf(metrics),
      began: hpa.createdAt,
      meanwhile: "WarmingUp",
    });
  },
  describe(subject, { asked, reported, min, max }) {
    if (subject.case === "never-synced") {
      const evidence = ["the HPA's status has no conditions"];
      return { message: "the HPA controller has not synced this HPA yet", fix: FIX, evidence };
    }
    return {
      message:
        subject.case === "out-of-bounds"
          ? `nothing syncs this HPA: the target has ${asked} replicas, outside ${min} to ${max}`
          : `nothing syncs this HPA: its status says ${reported} replicas, the target has ${asked}`,
      fix: FIX,
      evidence: ["the HPA's status is frozen, however healthy it looks"],
    };
  },
};

function contradictsTarget(facts: Facts, { changes }: History, numbers: Numbers): RuleResult<Subject, Numbers> {
  const { hpa, target, report, now, context, snapshot, watched } = facts;
  if (!target || report.outcome === "target-unreadable") return PASS;
  const { asked, reported, min, max } = numbers;
  const outOfBounds = asked !== 0 && (asked < min || asked > max) && report.ableToScale?.status !== "False";
  if (!outOfBounds && asked === reported) return PASS;

  const lastChange = changes.at(-1);
  const targetChangedAt = latest([target.changedAt, lastChange && Date.parse(lastChange.time)]);
  const changedAt = latest([hpa.changedAt, hpa.status.lastScaleAt, targetChangedAt]) ?? 0;
  const dated = hpa.changedAt !== undefined && targetChangedAt !== undefined;
  if (!dated && !watched) return cannotTell("nothing shows for how long the HPA's status has differed from its target");
  if (now - changedAt < SYNCS_BEHIND * context.settings.syncPeriodMs) return PASS;
  return fault({
    subject: { case: outOfBounds ? "out-of-bounds" : "behind" },
    numbers,
    // The grace counts from when the status began to differ, which is some syncs before the finding first appears.
    waitsOutGrace: !dated || now - changedAt < snapshot.settings.gracePeriodMs,
    began: dated ? changedAt : now,
  });
}
