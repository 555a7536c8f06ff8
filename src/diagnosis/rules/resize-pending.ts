import type { ControllerFeatures } from "../../autoscaling/controller.ts";
import type { Metric, Pod, PodSpec } from "../../autoscaling/objects.ts";
import { limitOf, requestOrZero, sum } from "../../autoscaling/requests.ts";
import { isWithinTolerance } from "../../autoscaling/tolerance.ts";
import { commonest, count } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import { earliest, latest } from "../../common/times.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { specInForce } from "../facts/pods.ts";
import { isAtLimit } from "../facts/throttling.ts";
import { steadyLine } from "../quotation.ts";
import { quote, THROTTLED_NOTE } from "../wording.ts";
import { fault, LOAD_UNKNOWN, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

interface Subject {
  readonly resource: string;
  readonly state: string;
  /** What the node says, as a line of evidence. */
  readonly line?: string;
}

interface Numbers {
  readonly pods: number;
  readonly ready: number;
  readonly inSpec: string;
  readonly inForce: string;
  /** Absent where the HPA would ask for the same either way. */
  readonly wouldAsk?: number;
  readonly throttled: boolean;
  /** The reading is a share of an earlier request, so nothing follows from it. */
  readonly tooEarly: boolean;
}

export const resizePending: Rule<Subject, Numbers> = {
  check(facts) {
    const { pods, metrics, context, needed } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const resizing = pods.ready.filter(({ resize }) => resize);
    const waitingFor = ({ metric }: MetricFacts): Pod[] =>
      resizing.filter((pod) => isUngranted(pod, metric, context.features));
    const skewed = metrics.find((metric) => waitingFor(metric).length > 0);
    const waiting = skewed ? waitingFor(skewed) : [];
    const [first] = waiting;
    if (!skewed || !first) return PASS;
    if (needed === undefined) return LOAD_UNKNOWN;

    const { metric } = skewed;
    const [asks, wouldAsk] = [replicasBy(facts, ({ spec }) => spec), replicasBy(facts, specInForce)];
    const state = commonest(waiting.map(({ resize }) => resize?.state ?? "")) ?? "";
    const lead = "the node says";
    const said = waiting.flatMap(({ resize }) => (resize?.message ? { lead, words: resize.message } : []));
    const amount = (spec: PodSpec): string => formatMilli(requestOrZero(spec, metric, context.features), metric.name);
    const began = earliest(waiting.map(({ resize }) => resize?.since));
    const tooEarly = predatesResize(facts, skewed, waiting);
    return fault({
      subject: {
        resource: metric.name,
        state: quote(state),
        line: steadyLine(said, previousFinding(facts, "ResizePending")),
      },
      numbers: {
        pods: waiting.length,
        ready: pods.ready.length,
        inSpec: amount(first.spec),
        inForce: amount(specInForce(first)),
        wouldAsk: tooEarly || wouldAsk === asks ? undefined : wouldAsk,
        throttled: !tooEarly && isThrottled(facts, skewed),
        tooEarly,
      },
      severity: !tooEarly && wouldAsk === asks ? "info" : undefined,
      began,
      graceFrom: tooEarly ? facts.now : began,
      endsAt: tooEarly ? facts.now + context.settings.syncPeriodMs : undefined,
      meanwhile: "Pending",
    });
  },
  describe({ resource, state, line }, { pods, ready, inSpec, inForce, wouldAsk, throttled, tooEarly }) {
    const noNumber = tooEarly
      ? "the HPA's next sync will show what that does"
      : "at the present load that does not change the replicas";
    const effect =
      wouldAsk === undefined
        ? noNumber
        : `by the requests in force the load needs ${throttled ? "at least" : "about"} ${count(wouldAsk, "replica")}`;
    return {
      message: `the HPA divides by a ${resource} request of ${inSpec}, but ${pods} of ${count(ready, "pod")} still ${pods === 1 ? "has" : "have"} ${inForce} (resize ${state}); ${effect}`,
      fix: `${REMEDIES.get(state) ?? "Find why the kubelet does not finish the resize, or resize the pods back."} Or set the new request in the pod template, so that the pods are replaced on nodes that have the capacity.`,
      evidence: [
        "the controller reads a pod's spec, whether or not the node has applied it",
        line ?? [],
        throttled ? THROTTLED_NOTE : [],
      ].flat(),
    };
  },
};

const REMEDIES = new Map([
  ["Deferred", "Free up capacity on the pods' nodes, or resize the pods back to what they have."],
  ["Infeasible", "The pods' nodes can never grant this: resize the pods back to what they have."],
]);

/** Only a Utilization target divides by the request. */
function isUngranted(pod: Pod, metric: Metric, features: ControllerFeatures): boolean {
  const inForce = metric.target.type === "Utilization" ? requestOrZero(specInForce(pod), metric, features) : 0n;
  return inForce > 0n && inForce !== requestOrZero(pod.spec, metric, features);
}

/** The status has both the usage and the percentage, which reveals the request that the controller divided by. */
function predatesResize(facts: Facts, { metric, index }: MetricFacts, waiting: readonly Pod[]): boolean {
  const { hpa, report, pods, context, now } = facts;
  const resizedAt = latest(waiting.map(({ resize }) => resize?.since)) ?? -Infinity;
  // A status that a sync leaves as it was is not written again.
  if (resizedAt >= (hpa.changedAt ?? -Infinity) && now < resizedAt + 2 * context.settings.syncPeriodMs) return true;
  const reading = report.readings[index];
  if (typeof reading !== "object" || reading.averageValue === undefined || reading.utilization === undefined)
    return false;
  const usage = Number(reading.averageValue);
  const requests = pods.ready.map(({ spec }) => Number(requestOrZero(spec, metric, context.features)));
  // Both figures are rounded down.
  const [least, most] = [(100 * usage) / (reading.utilization + 1), (100 * (usage + 1)) / reading.utilization];
  return requests.every((request) => request > most) || requests.every((request) => request < least);
}

function totalRequest({ pods, context }: Facts, metric: Metric, specOf: (pod: Pod) => PodSpec): number {
  return Number(sum(pods.ready.map((pod) => requestOrZero(specOf(pod), metric, context.features))));
}

/** Both of the status's figures are rounded down. A share of a huge request is 0%, and only the average then tells. */
function totalUsage(facts: Facts, { metric, index }: MetricFacts): number {
  const reading = facts.report.readings[index];
  const { utilization = 0, averageValue = 0n } = typeof reading === "object" ? reading : {};
  const byShare = (utilization / 100) * totalRequest(facts, metric, ({ spec }) => spec);
  return Math.max(byShare, Number(averageValue) * facts.pods.ready.length);
}

/** What the readings call for with these requests. The maximum is left out, since a cap that they hide matters too. */
function replicasBy(facts: Facts, specOf: (pod: Pod) => PodSpec): number {
  const { metrics, context, hpa } = facts;
  const proposals = metrics.map((one) => {
    const { metric, load } = one;
    const divisor = totalRequest(facts, metric, specOf);
    if (!load || metric.target.type !== "Utilization" || divisor === 0) return load?.needed ?? 0;
    const ratio = Math.floor((100 * totalUsage(facts, one)) / divisor + 1e-9) / metric.target.percent;
    return isWithinTolerance(context.tolerance, ratio) ? context.asked : Math.ceil(ratio * load.pods);
  });
  return Math.max(hpa.min, ...proposals);
}

/** Whether the pods use all the CPU that the limits in force allow. */
function isThrottled(facts: Facts, skewed: MetricFacts): boolean {
  const { metric, load } = skewed;
  const limits = facts.pods.ready.map((pod) => limitOf(specInForce(pod), metric) ?? 0n);
  if (metric.name !== "cpu" || !load || limits.includes(0n)) return false;
  return isAtLimit(totalUsage(facts, skewed), Number(sum(limits)));
}
