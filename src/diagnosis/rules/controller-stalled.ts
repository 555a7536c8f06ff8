import { isResource } from "../../autoscaling/pod-groups.ts";
import { formatMilli } from "../../common/quantity.ts";
import { latest } from "../../common/times.ts";
import { quickRefreshMs, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { statusLagMs } from "../facts/contradiction.ts";
import { type Facts, isConfirmed, previousFinding } from "../facts/facts.ts";
import { indexesOf } from "../facts/metrics.ts";
import type { History } from "../history/history.ts";
import { metricName } from "../wording.ts";
import { cannotTell, fault, PASS, type Rule, type RuleResult } from "./rule.ts";

type Subject =
  | { readonly case: "never-synced" | "out-of-bounds" | "behind" | "old-metrics" }
  | {
      readonly case: "old-reading";
      readonly metric: string;
      readonly reported: string;
      readonly samplesAre: "higher" | "lower";
      readonly unproven: boolean;
    };

type Numbers = Readonly<Record<"asked" | "reported" | "min" | "max", number>>;
type Result = RuleResult<Subject, Numbers>;

const FIX =
  "Check that kube-controller-manager runs, holds its Lease and has the horizontalpodautoscaling controller enabled; " +
  "slow metrics adapters can also tie up all its workers. On a managed cluster, ask the provider.";

export const controllerStalled: Rule<Subject, Numbers> = {
  // The suspicion comes from samples that other rules asked for, so this rule reads nothing while all is well.
  requires(facts) {
    const { contradiction, snapshot, hpa } = facts;
    const forgotten = !snapshot.previous?.memory && previousFinding(facts, "ControllerStalled") !== undefined;
    if (!contradiction && !(forgotten && hpa.metrics.some((metric) => isResource(metric)))) return [];
    const maxAgeMs = isConfirmed(facts, "ControllerStalled") ? SLOW_REFRESH_MS : quickRefreshMs(snapshot.settings);
    return [{ kind: "samples", essential: contradiction?.outlastedSync ?? true, maxAgeMs }];
  },
  check(facts, history) {
    const { report, deployed, hpa, metrics, context } = facts;
    if (!deployed) return PASS;
    const numbers = { asked: context.asked, reported: hpa.status.currentReplicas, min: hpa.min, max: hpa.max };
    if (report.outcome === "never-synced") {
      const blinds = indexesOf(metrics);
      return fault({
        subject: { case: "never-synced" },
        numbers,
        blinds,
        began: hpa.createdAt,
        meanwhile: "WarmingUp",
      });
    }
    const results = [
      contradictsTarget(facts, history, numbers),
      contradictsSpec(facts, numbers),
      contradictsSamples(facts, numbers),
    ];
    return results.find(({ outcome }) => outcome === "fault") ?? results.find((result) => result !== PASS) ?? PASS;
  },
  describe: (subject, numbers) => ({
    message: messageOf(subject, numbers),
    fix: "unproven" in subject && subject.unproven ? `Check again in a minute. If it says the same: ${FIX}` : FIX,
    evidence: [
      subject.case === "never-synced"
        ? "the HPA's status has no conditions"
        : "the HPA's status is frozen, however healthy it looks",
    ],
  }),
};

function messageOf(subject: Subject, { asked, reported, min, max }: Numbers): string {
  switch (subject.case) {
    case "never-synced":
      return "the HPA controller has not synced this HPA yet";
    case "out-of-bounds":
      return `nothing syncs this HPA: the target has ${asked} replicas, outside ${min} to ${max}`;
    case "behind":
      return `nothing syncs this HPA: its status says ${reported} replicas, the target has ${asked}`;
    case "old-metrics":
      return "nothing syncs this HPA: its status is about other metrics than its spec has";
    case "old-reading": {
      const gap = `status still says ${subject.reported} for ${subject.metric}, and the pods' samples are ${subject.samplesAre}`;
      return subject.unproven
        ? `the HPA's ${gap}; one check cannot tell whether the next sync will catch up`
        : `nothing syncs this HPA: its ${gap}`;
    }
  }
}

function contradictsTarget(facts: Facts, { changes }: History, numbers: Numbers): Result {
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
  if (now - changedAt < statusLagMs(context)) return PASS;
  return fault({
    subject: { case: outOfBounds ? "out-of-bounds" : "behind" },
    numbers,
    // The grace counts from when the status began to differ, which is some syncs before the finding first appears.
    waitsOutGrace: !dated || now - changedAt < snapshot.settings.gracePeriodMs,
    began: dated ? changedAt : now,
  });
}

function contradictsSpec({ hpa, report, metrics, now, context }: Facts, numbers: Numbers): Result {
  const { changedAt = now } = hpa;
  // A metric type that we do not know can never be matched with its reading.
  const unread = metrics.some(({ state, metric }) => state === "unreported" && metric.type !== "Unrecognized");
  const triedMetrics = report.outcome === "decided" || report.outcome === "metrics-failed";
  const hasOtherReadings = unread && triedMetrics && hpa.status.readings.length > 0;
  if (!hasOtherReadings || now - changedAt < statusLagMs(context)) return PASS;
  return fault({ subject: { case: "old-metrics" }, numbers, began: changedAt, meanwhile: "WarmingUp" });
}

function contradictsSamples({ contradiction, watched, now }: Facts, numbers: Numbers): Result {
  if (!contradiction) return PASS;
  const { metric, reported, samplesAre, since, outlastedSync } = contradiction;
  if (watched && !outlastedSync) return cannotTell("the samples differ from the HPA's status, but not for long yet");
  return fault({
    subject: {
      case: "old-reading",
      metric: metricName(metric),
      reported: typeof reported === "number" ? `${reported}%` : formatMilli(reported, metric.name),
      samplesAre,
      unproven: !outlastedSync,
    },
    numbers,
    observedSince: since,
    began: outlastedSync ? since : now,
    meanwhile: "Pending",
  });
}
