import { isCronTrigger } from "../../autoscaling/messages.ts";
import type { Metric } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { measuredContainers, requestOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { advisedMaximum, type PeakNeed } from "../../capacity/maximum.ts";
import { quotaNote, freeQuotaFor } from "../../capacity/quota.ts";
import type { Edit, SizedRequest } from "../../changes/edit.ts";
import { formatMilli } from "../../common/quantity.ts";
import { SLOW_REFRESH_MS } from "../evidence/requests.ts";
import { mainContainer } from "../facts/containers.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import { leadingMetric, type MetricFacts } from "../facts/metrics.ts";
import { nextPodSpec } from "../facts/next-pod.ts";
import { adviceInsteadOfMorePods } from "../facts/serving.ts";
import { sizedText, sizeRequests } from "../facts/sizing.ts";
import { demandKind, type DemandKind, measuredNeed } from "../history/demand.ts";
import { forecastOf } from "../history/forecasts.ts";
import type { History } from "../history/history.ts";
import { isTotal } from "../history/trends.ts";
import { valueOf } from "../snapshot.ts";
import { metricName, needText, targetText, THROTTLED_NOTE } from "../wording.ts";
import { fault, LOAD_UNKNOWN, PASS, type Rule } from "./rule.ts";

type Cause =
  | { readonly case: "raise" | "raise-value" | "schedule" | "behavior-blocks" | "memory" }
  | { readonly case: "stuck" | "backlog" | "flat" | "flat-value" | "saturated" }
  | { readonly case: "small-request"; readonly resource: string; readonly request: string };

type Subject = Cause & { readonly metric: string; readonly target: string; readonly max: number };

interface Numbers {
  /** Absent if the reading does not measure the needed replicas. */
  readonly needed?: number;
  readonly throttled: boolean;
  readonly newMax: number;
  /** Present if the max-cap annotation keeps `newMax` below the need. */
  readonly capNote?: string;
  readonly requests?: readonly SizedRequest[];
  /** Absent where the quotas could not be read. The sentence is empty where none limits these pods. */
  readonly quota?: string;
}

/** A request is tiny when pods use five times as much, or twice as much of a CPU request up to 50m. */
const TINY = { anyPercent: 500, smallPercent: 200, smallMilli: 50n };

const RAISING: readonly Cause["case"][] = ["raise", "raise-value", "schedule"];

export const cappedAtMax: Rule<Subject, Numbers> = {
  // The samples show whether a sidecar is the real cause, whether the pods are throttled, and whether they are idle.
  requires({ report, metrics, hpa }, { trends }) {
    const capped = report.scalingLimited?.reason === "TooManyReplicas" && hpa.min < hpa.max;
    const sampled = metrics.some(({ metric, index, load }) =>
      isResource(metric) ? load && load.needed > hpa.max : isTotal(metric) && trends[index]?.shape === "Flat",
    );
    return capped && sampled ? [{ kind: "samples", essential: true, maxAgeMs: SLOW_REFRESH_MS }] : [];
  },

  check(facts, history) {
    const { needed, hpa, context, report, pods, throttled } = facts;
    if (context.asked < hpa.max) return PASS;
    const leading = leadingMetric(facts.metrics);
    if (needed === undefined || !leading?.load) return LOAD_UNKNOWN;
    // TooManyReplicas stays for the whole scale-down window after the load has fallen, and `needed` rests on an
    // estimate of how many pods were in the reading. So a cap is reported only where both show it.
    const limited = report.scalingLimited?.reason === "TooManyReplicas";
    if (needed <= hpa.max || !limited || !isAbove(context.tolerance, leading.load.ratio)) return PASS;

    const { metric } = leading;
    const need = { needed, certainty: certaintyOf(facts, metric), max: hpa.max, maxCap: facts.declared.maxCap };
    const { replicas: newMax, capNote } = advisedMaximum(need);
    const cause = causeOf(facts, history, leading, Math.max(needed, newMax));
    const raises = (cause.case === "raise" || cause.case === "schedule") && newMax > hpa.max;
    const edit: Edit =
      cause.case === "small-request"
        ? requestEdit(facts, metric)
        : { field: "maxReplicas", to: raises ? newMax : undefined };
    const requests = edit.field === "resources" ? edit.requests : undefined;
    // Until the pods that were asked for are in the reading, they may yet be refused, or be enough.
    const tooEarly = (facts.watched ? pods.settled.length : pods.existing) < context.asked;
    return fault({
      subject: { ...cause, metric: metricName(metric), target: targetText(metric), max: hpa.max },
      numbers: {
        needed: cause.case === "schedule" ? needed : measuredNeed(facts, history),
        throttled,
        newMax,
        capNote,
        requests,
        quota: quotaText(facts, newMax),
      },
      // Where something other than load drove the replicas up, the reading may come down by itself.
      waitsOutGrace: tooEarly || history.scaleUps?.mechanism !== undefined,
      meanwhile: "Pending",
      edit,
    });
  },

  withholds: (facts) => adviceInsteadOfMorePods(facts, "A higher maxReplicas") ?? untilPodsShow(facts),

  describe(subject, numbers) {
    const { metric, target, max } = subject;
    const { needed, throttled } = numbers;
    const unmeasured =
      subject.case === "backlog" ? `${metric} is far above target` : `more pods did not lower ${metric}`;
    if (subject.case === "schedule") {
      const message = `its cron trigger asks for ${needed} replicas, maxReplicas is ${max}`;
      return { message, fix: fixFor(subject, numbers), evidence: [`${metric} is the schedule's desiredReplicas`] };
    }
    return {
      message: `${needed === undefined ? unmeasured : needText(needed, throttled)}, maxReplicas is ${max}`,
      fix: fixFor(subject, numbers),
      evidence: [`${metric} is above its target of ${target}`, ...(throttled ? [THROTTLED_NOTE] : [])],
    };
  },
};

function certaintyOf({ hpa, throttled }: Facts, metric: Metric): PeakNeed["certainty"] {
  if (isCronTrigger(hpa, metric)) return "exact";
  return throttled ? "lowerBound" : undefined;
}

function untilPodsShow(facts: Facts): string | undefined {
  const { watched, pods, context } = facts;
  return watched && pods.settled.length < context.asked && !isConfirmed(facts, "CappedAtMax")
    ? "Wait for the new pods to show in the reading, which then tells whether more pods help."
    : undefined;
}

function quotaText(facts: Facts, max: number): string | undefined {
  const quotas = valueOf(facts.snapshot.quotas);
  const spec = nextPodSpec(facts);
  if (!quotas || !spec) return undefined;
  const lacking = quotaNote(quotas, spec, { existing: facts.pods.existing, max });
  if (lacking) return ` ${lacking} Raise the quota first.`;
  return freeQuotaFor(quotas, spec) ? " The quota allows that many." : "";
}

function causeOf(facts: Facts, history: History, leading: MetricFacts, newMax: number): Cause {
  const { metric } = leading;
  if (isCronTrigger(facts.hpa, metric)) return { case: "schedule" };
  const demand = demandKind(facts, history, leading);
  const request = smallRequest(facts, leading, demand);
  if (request) return { case: "small-request", resource: metric.name, request };
  if (isResource(metric, "memory")) return { case: "memory" };
  const isValue = metric.target.type === "Value";
  if (demand !== "measured") return { case: isValue ? "flat-value" : demand };
  if (history.trends[leading.index]?.flatAtLimit) return { case: "saturated" };
  const { reachedAt } = forecastOf(facts, history.changes, facts.needed ?? newMax, { max: newMax });
  if (reachedAt === Infinity) return { case: "behavior-blocks" };
  return { case: isValue ? "raise-value" : "raise" };
}

function smallRequest(
  { pods, context, throttled }: Facts,
  { metric, load }: MetricFacts,
  demand: DemandKind,
): string | undefined {
  const request = pods.typical && requestOf(pods.typical.spec, metric, context.features);
  if (metric.target.type !== "Utilization" || request?.state !== "found" || !load || throttled) return undefined;
  const isCpu = metric.name === "cpu";
  const tinyPercent = isCpu && request.milli <= TINY.smallMilli ? TINY.smallPercent : TINY.anyPercent;
  const small = load.ratio * metric.target.percent >= tinyPercent || (isCpu && demand === "flat");
  return small ? formatMilli(request.milli, metric.name) : undefined;
}

/** Sizes the one container that the metric measures, or the main one, where that brings the pod down to its target. */
function requestEdit(facts: Facts, metric: Metric): Edit {
  const spec = facts.pods.typical?.spec;
  const measured = spec && !spec.podRequests ? measuredContainers(spec, metric) : [];
  const container = measured.length > 1 ? spec && mainContainer(spec, facts.target?.name ?? "") : measured[0];
  const requests = container && sizeRequests(facts, [{ resource: metric.name, container }], { mustRelieve: true });
  return { field: "resources", containers: container ? [container.name] : [], requests };
}

function fixFor(subject: Subject, { newMax, capNote, throttled, requests, quota }: Numbers): string {
  if (capNote && newMax === subject.max && RAISING.includes(subject.case))
    return `${capNote} Raise the annotation and maxReplicas, or reduce the load or the resources that it takes.`;
  const afterChecking = `after checking that ${quota === undefined ? "quota, " : ""}nodes and the workload's dependencies have the capacity`;
  const raise = `maxReplicas to ${newMax}, ${afterChecking}.${capNote ? ` ${capNote}` : ""}${quota ?? ""}`;
  switch (subject.case) {
    case "raise": {
      const why = throttled
        ? "That includes a large margin, since pods at their cpu limit show only part of the demand."
        : `That assumes that more pods lower ${subject.metric} per pod, as they do when they share the work.`;
      return `Raise ${raise} ${why}`;
    }
    case "raise-value":
      return `If ${subject.metric} falls as pods are added, raise ${raise} A Value target assumes that it does; a total does not.`;
    case "schedule":
      return `Raise ${raise} Or lower the trigger's desiredReplicas.`;
    case "behavior-blocks":
      return "A higher maxReplicas will not help alone: behavior.scaleUp would not let the replicas get there. Change both.";
    case "small-request":
      return `Size the ${subject.resource} request first: ${subject.request} is too small for what each pod uses, so the pods read as overloaded at any replica count and a higher maxReplicas will not help.${sizedText(requests)}`;
    case "memory":
      return "Raise the memory request or remove the memory metric. A higher maxReplicas will not help unless each pod uses less memory as pods are added.";
    case "stuck":
      return "More pods did not help: look at the consumer. It may be stuck on one message, cut off from its source, or have more pods than there are partitions.";
    case "saturated":
      return "More pods did not help: several times as many still use all the cpu that they can. A busy loop does that at any count, so look at what they compute. If it is real work, raise maxReplicas in steps until the reading falls.";
    case "backlog":
      return `A backlog is not a rate: its size does not say how many pods would drain it. If the pods are working it off, raise maxReplicas in steps until it shrinks, ${afterChecking}. If they are not, look at the consumer.`;
    case "flat-value":
      return "Pods do not lower this reading, so a higher maxReplicas will not help. If it is a total that the pods share, use an AverageValue target. Do not for a latency or an age: divided by the replicas, it would scale the service down to nothing.";
    case "flat":
      return "Each pod reads the same at any replica count, so a higher maxReplicas will not help. Raise the target, or scale on a metric that the pods share.";
  }
}
