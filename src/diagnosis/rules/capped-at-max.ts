import { isResource } from "../../autoscaling/pod-groups.ts";
import { requestOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { formatMilli } from "../../common/quantity.ts";
import { SLOW_REFRESH_MS } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { leadingMetric, type MetricFacts } from "../facts/metrics.ts";
import { metricName, needText, targetText, THROTTLED_NOTE } from "../wording.ts";
import { fault, LOAD_UNKNOWN, PASS, type Rule } from "./rule.ts";

type Remedy =
  | { readonly case: "raise" | "pods-blocked" | "memory" }
  | { readonly case: "tiny-request"; readonly resource: string; readonly request: string };

type Subject = Remedy & { readonly metric: string; readonly target: string; readonly max: number };

/** A request is tiny when pods use five times as much, or twice as much of a CPU request up to 50m. */
const TINY = { anyPercent: 500, smallPercent: 200, smallMilli: 50n };

export const cappedAtMax: Rule<Subject, { needed: number; throttled: boolean }> = {
  // The samples show whether a sidecar is the real cause, and whether the pods are throttled.
  requires({ report, metrics, hpa }) {
    const capped = report.scalingLimited?.reason === "TooManyReplicas" && hpa.min < hpa.max;
    const sampled = metrics.some(({ metric, load }) => isResource(metric) && load && load.needed > hpa.max);
    return capped && sampled ? [{ kind: "samples", essential: true, maxAgeMs: SLOW_REFRESH_MS }] : [];
  },
  check(facts, { scaleUps }) {
    const { needed, hpa, context, report, pods, throttled } = facts;
    if (context.asked < hpa.max) return PASS;
    const leading = leadingMetric(facts.metrics);
    if (needed === undefined || !leading?.load) return LOAD_UNKNOWN;
    // TooManyReplicas stays for the whole scale-down window after the load has fallen, and `needed` rests on an
    // estimate of how many pods were in the reading. So a cap is reported only where both show it.
    const limited = report.scalingLimited?.reason === "TooManyReplicas";
    if (needed <= hpa.max || !limited || !isAbove(context.tolerance, leading.load.ratio)) return PASS;
    const { metric } = leading;
    return fault({
      subject: { ...remedyFor(facts, leading), metric: metricName(metric), target: targetText(metric), max: hpa.max },
      numbers: { needed, throttled },
      // Until the pods that were asked for are in the reading, they may yet be refused, or be enough.
      // And where something other than load drove the replicas up, the reading may come down by itself.
      waitsOutGrace:
        (facts.watched ? pods.settled.length : pods.existing) < context.asked || scaleUps?.mechanism !== undefined,
      meanwhile: "Pending",
      edit: { field: "maxReplicas" },
    });
  },
  describe: (subject, { needed, throttled }) => ({
    message: `${needText(needed, throttled)}, maxReplicas is ${subject.max}`,
    fix: fixFor(subject, needed),
    evidence: [`${subject.metric} is above its target of ${subject.target}`, ...(throttled ? [THROTTLED_NOTE] : [])],
  }),
};

function remedyFor(facts: Facts, leading: MetricFacts): Remedy {
  if (facts.refusal || facts.pods.live.some(({ unscheduled }) => unscheduled)) return { case: "pods-blocked" };
  const request = tinyRequest(facts, leading);
  if (request) return { case: "tiny-request", resource: leading.metric.name, request };
  return { case: isResource(leading.metric, "memory") ? "memory" : "raise" };
}

function tinyRequest({ pods, context }: Facts, { metric, load }: MetricFacts): string | undefined {
  const request = pods.typical && requestOf(pods.typical.spec, metric, context.features);
  if (metric.target.type !== "Utilization" || request?.state !== "found" || !load) return undefined;
  const small = metric.name === "cpu" && request.milli <= TINY.smallMilli;
  const tiny = load.ratio * metric.target.percent >= (small ? TINY.smallPercent : TINY.anyPercent);
  return tiny ? formatMilli(request.milli, metric.name) : undefined;
}

function fixFor(remedy: Remedy, needed: number): string {
  switch (remedy.case) {
    case "pods-blocked":
      return "A higher maxReplicas will not help while the pods already asked for are refused or cannot be scheduled: fix that first.";
    case "tiny-request":
      return `Size the ${remedy.resource} request first: ${remedy.request} is far below what the pods use, so they read as overloaded at any replica count and a higher maxReplicas will not help.`;
    case "memory":
      return "Raise the memory request or remove the memory metric. A higher maxReplicas will not help unless each pod uses less memory as pods are added.";
    case "raise":
      return `Raise maxReplicas to ${needed} or more, after checking that quota, nodes and the workload's dependencies have room.`;
  }
}
