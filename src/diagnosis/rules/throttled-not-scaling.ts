import { isCronTrigger } from "../../autoscaling/messages.ts";
import { isPerPod, isResource } from "../../autoscaling/pod-groups.ts";
import { proposeFromSamples } from "../../autoscaling/proposal.ts";
import { AT_LIMIT } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { list } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import { quickRefreshMs, ROUTINE_REFRESH_MS, SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { highestLimitUse, type LimitUse, metricsOver, unwatchedLimits } from "../facts/cpu-limit.ts";
import { type Facts, isAboveTarget, previousFinding } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { isNamedAsBacklog, workKindOf } from "../facts/work-kind.ts";
import { valueOf } from "../snapshot.ts";
import { metricName } from "../wording.ts";
import { cannotTell, fault, LOAD_UNKNOWN, NO_SAMPLES, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Subject {
  /**
   * `unmeasured`: no metric has that cpu in it. `diluted`: one has, in an average that stays low.
   * `may-be-workers`: the metric that holds the count may be a backlog, whose workers are meant to run flat out.
   */
  readonly case: "unmeasured" | "diluted" | "may-be-workers";
  readonly container?: string;
  readonly ofProxy?: boolean;
  readonly limit: string;
  readonly metrics: readonly string[];
  /** One of them may be a backlog. */
  readonly hasTotal: boolean;
  readonly atMax: boolean;
}

/** On a busy node a pod does not get all of its limit, so a finding that has begun stays down to this share of it. */
const STILL_AT_LIMIT = 0.8;

/** Pods that use less of their limit than this are sampled a third as often. */
const FAR_FROM_LIMIT = 0.25;

export const throttledNotScaling: Rule<Subject> = {
  requires(facts) {
    if (hasBacklog(facts) || isAboveTarget(facts)) return [];
    const { settings, previous } = facts.snapshot;
    const use = highestLimitUse(facts);
    if (isAtLimit(facts, use) && !mayBeWorkers(facts)) {
      // If another fault explains it, no grace period starts, and the frequent reads would never end.
      const hasFault = previous?.status.findings.some(({ severity }) => severity !== "info");
      const maxAgeMs = hasFault ? SLOW_REFRESH_MS : quickRefreshMs(settings);
      return [{ kind: "samples", essential: true, maxAgeMs }];
    }
    if (unwatchedLimits(facts).length === 0) return [];
    const graces = (use?.share ?? 0) < FAR_FROM_LIMIT ? 3 : 1;
    const intervalMs = graces * Math.max(settings.gracePeriodMs, settings.controller.syncPeriodMs);
    const maxAgeMs = Math.min(intervalMs, ROUTINE_REFRESH_MS);
    // After a restart, a stored finding must not be cleared only because the samples have not been read yet.
    const essential = !use && previousFinding(facts, "ThrottledNotScaling") !== undefined;
    // A busy operator may postpone a routine read indefinitely, and Healthy must not rest on old samples.
    const overdue = { kind: "samples", essential: true, maxAgeMs: 2 * maxAgeMs } as const;
    return [{ kind: "samples", essential, maxAgeMs }, ...(use ? [overdue] : [])];
  },

  check(facts) {
    const { pods, hpa, metrics, needed, context, deployed } = facts;
    if (!deployed || hasBacklog(facts)) return PASS;
    if (!pods.known) return PODS_UNKNOWN;
    const use = highestLimitUse(facts);
    if (!use) return unwatchedLimits(facts).length > 0 ? NO_SAMPLES : PASS;
    if (!isAtLimit(facts, use) || isAboveTarget(facts) || samplesAskForMore(facts)) return PASS;
    if (needed === undefined) return LOAD_UNKNOWN;
    if (needed > context.asked) return PASS;
    if (pods.serving.length < context.asked) return cannotTell("some of the pods that were asked for do not serve");

    const cause = metricsOver(facts, use).length > 0 ? "diluted" : "unmeasured";
    const workers = mayBeWorkers(facts);
    return fault({
      subject: {
        case: workers ? "may-be-workers" : cause,
        container: use.container,
        ofProxy: use.ofProxy,
        limit: formatMilli(use.milli, "cpu"),
        metrics: metrics.map(({ metric }) => metricName(metric)),
        hasTotal: metrics.some((metric) => mayBeBacklog(facts, metric)),
        atMax: context.asked >= hpa.max,
      },
      numbers: {},
      edit: { field: "metrics" },
      severity: workers ? "info" : undefined,
      inconclusive: workers && !hpa.metrics.some(isNamedAsBacklog),
      meanwhile: "Pending",
    });
  },

  describe(subject) {
    const { container, limit, metrics } = subject;
    const who = container === undefined ? "most pods run at their" : `in most pods "${container}" runs at its`;
    const why = {
      unmeasured: `no metric asks for more pods: the HPA scales on ${list(metrics)}`,
      diluted: "no metric asks for more pods: the average that the HPA scales on stays under its threshold",
      "may-be-workers": "a metric is on target, which is normal if that metric is a backlog",
    }[subject.case];
    return {
      message: `${who} cpu limit of ${limit}, and ${why}`,
      fix: fixFor(subject),
      evidence: ["a pod at its cpu limit is throttled, and cannot show how much more it would use"],
    };
  },
};

function isAtLimit(facts: Facts, use: LimitUse | undefined): use is LimitUse {
  const least = previousFinding(facts, "ThrottledNotScaling") ? STILL_AT_LIMIT : AT_LIMIT;
  return use !== undefined && use.share >= least && facts.hpa.min < facts.hpa.max;
}

/** The status trails the samples by up to a sync. */
function samplesAskForMore({ hpa, pods, snapshot, context }: Facts): boolean {
  const samples = valueOf(snapshot.evidence.samples) ?? [];
  return hpa.metrics.some((metric) => {
    const proposal = isResource(metric, "cpu") && proposeFromSamples(metric, pods.selected, samples, context);
    return proposal && !proposal.failure && isAbove(context.tolerance, proposal.first.ratio);
  });
}

/** A queue's workers are meant to run flat out. If they did not cope, their backlog would ask for more of them. */
function hasBacklog(facts: Facts): boolean {
  return facts.hpa.metrics.some((metric) => workKindOf(facts, metric) === "backlog");
}

function mayBeBacklog(facts: Facts, { metric }: MetricFacts): boolean {
  return !isPerPod(metric) && !isCronTrigger(facts.hpa, metric) && workKindOf(facts, metric) === undefined;
}

/** A backlog fluctuates, so it counts as on target from half its target up. */
function mayBeWorkers(facts: Facts): boolean {
  const holdsCount = ({ load }: MetricFacts): boolean =>
    load !== undefined && load.ratio > 0 && (load.ratio >= 0.5 || load.needed >= facts.context.asked);
  return facts.metrics.some((metric) => mayBeBacklog(facts, metric) && holdsCount(metric));
}

function fixFor({ case: cause, container, ofProxy, hasTotal, atMax }: Subject): string {
  if (ofProxy) return `Raise or remove the cpu limit of "${container}": the workload's traffic passes through it.`;
  const metric = container === undefined ? "a cpu metric" : `a ContainerResource metric on the cpu of "${container}"`;
  const scale = `${cause === "diluted" ? "Scale on" : "Add"} ${metric}, with a target well under the limit`;
  const fix = `${scale}${atMax ? ", and raise maxReplicas, which the HPA has reached" : ""}. Or raise or remove the cpu limit.`;
  return hasTotal
    ? `${fix} If these are a queue's workers, change nothing: say so with the annotation hpahealth.dev/service-time.`
    : fix;
}
