import type { Metric } from "../../autoscaling/objects.ts";
import { isResource, usageByPod } from "../../autoscaling/pod-groups.ts";
import { distinct, list, quotedList } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import { quickRefreshMs } from "../evidence/requests.ts";
import type { Facts } from "../facts/facts.ts";
import { isImplausibleUsage } from "../facts/plausibility.ts";
import { metricName } from "../wording.ts";
import { fault, PASS, type Rule } from "./rule.ts";

interface Subject {
  readonly metrics: readonly string[];
  /** The pods whose samples are at fault, where those show it. */
  readonly pods: readonly string[];
  readonly fromKubelet: boolean;
}

export const implausibleReading: Rule<Subject, { readings: readonly string[] }> = {
  requires({ metrics, snapshot }) {
    const sampled = metrics.some(({ metric, implausibleReading: reading }) => reading && isResource(metric));
    return sampled ? [{ kind: "samples", essential: true, maxAgeMs: quickRefreshMs(snapshot.settings) }] : [];
  },

  check(facts) {
    const faulty = facts.metrics.filter((metric) => metric.implausibleReading);
    if (faulty.length === 0) return PASS;
    const samples = faulty.flatMap(({ metric }) => implausibleSamples(facts, metric));
    const readings = faulty.map(({ implausibleReading: reading }) => reading?.value ?? reading?.averageValue ?? 0n);
    return fault({
      subject: {
        metrics: faulty.map(({ metric }) => metricName(metric)),
        pods: distinct(samples.map(({ pod }) => pod)),
        fromKubelet: faulty.every(({ metric }) => isResource(metric)),
      },
      // A total reads like this for a sync when the target's status still says that it has no pods.
      waitsOutGrace: readings.every((milli) => milli === -(2n ** 63n) || milli === 2n ** 63n - 1n),
      numbers: {
        readings:
          samples.length > 0
            ? [`the sample reads ${list(samples.map(({ milli }) => formatMilli(milli)))}`]
            : [`the HPA's status reads ${list(readings.map((milli) => formatMilli(milli)))}`],
      },
    });
  },

  describe: ({ metrics, pods, fromKubelet }, { readings }) => ({
    message: `${list(metrics)}${pods.length > 0 ? ` of ${pods.length === 1 ? "pod" : "pods"} ${quotedList(pods)}` : ""} has a reading that is negative, overflows or is larger than any machine could give, and the controller scales on it`,
    fix: `${
      fromKubelet
        ? "Replace the pod whose sample it is, and check the kubelet and the container runtime of its node: a counter that went backwards reads like this."
        : "Correct the adapter's query or the series behind it: infinity, a placeholder for a missing value, or a difference below zero reads like this."
    } Leave maxReplicas as it is: it is what holds the replicas back.`,
    evidence: readings,
  }),
};

function implausibleSamples({ snapshot }: Facts, metric: Metric): { pod: string; milli: bigint }[] {
  const { samples } = snapshot.evidence;
  const byPod = usageByPod(isResource(metric) && samples?.state === "found" ? samples.value : [], metric);
  return [...byPod].flatMap(([pod, { milli }]) => (isImplausibleUsage(metric.name, milli) ? { pod, milli } : []));
}
