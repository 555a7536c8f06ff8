import type { Pod } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";
import { count, distinct } from "../../common/phrases.ts";
import { earliest, latest } from "../../common/times.ts";
import { type Facts, isConfirmed } from "../facts/facts.ts";
import { indexesOf, isApiJustBack, type MetricFacts } from "../facts/metrics.ts";
import { isTooNewForSample, readySince } from "../facts/pods.ts";
import { lacksContainer } from "../facts/spec-faults.ts";
import { fault, type Fault, PASS, PODS_UNKNOWN, type Rule } from "./rule.ts";

type Subject =
  { readonly case: "inferred" } | { readonly case: "too-new" } | { readonly case: "seen"; readonly node?: string };
type Numbers = Readonly<Record<"unsampled" | "ready", number>>;

export const podMetricsMissing: Rule<Subject, Numbers> = {
  check(facts) {
    const { metrics, pods } = facts;
    if (!pods.known) return PODS_UNKNOWN;
    const blind = metrics.filter((metric) => hasNoSampleAtAll(facts, metric));
    if (blind.length > 0) {
      const failingSince = earliest(blind.map((metric) => metric.failingSince));
      const found = seen(facts, pods.ready);
      return fault({
        ...found,
        blinds: indexesOf(blind),
        began: failingSince && latest([failingSince, found.graceFrom]),
      });
    }
    const unsampled = [...new Set(metrics.flatMap((metric) => metric.unsampled))];
    // Nothing records when some pods' samples stopped, so a check without the operator leaves this case Pending.
    if (unsampled.length > 0) return fault({ ...seen(facts, unsampled), severity: "warning" });
    if (!facts.samplesSeemMissing) return PASS;
    return fault({
      subject: { case: "inferred" },
      numbers: { unsampled: 0, ready: pods.ready.length },
      severity: "warning",
      graceFrom: latest(pods.ready.map(readySince)),
      meanwhile: pods.ready.some((pod) => isTooNewForSample(facts.snapshot, pod)) ? "WarmingUp" : "Pending",
      // The status may only trail the samples.
      warmUp: true,
    });
  },
  describe(subject, { unsampled, ready }) {
    if (subject.case === "inferred") {
      return {
        message:
          "some Ready pods seem to have no sample: the metric is above target, yet the controller asks for no more",
        fix: "Check that the metrics API has a value for every Ready pod; the controller counts the others as idle.",
        evidence: ["inferred from the HPA's status, since the samples could not be read"],
      };
    }
    if (subject.case === "too-new") {
      const message = `${unsampled} of ${count(ready, "Ready pod")} ${unsampled === 1 ? "is" : "are"} too new to have a sample`;
      return { message, fix: "Nothing to do yet: a first sample takes about a minute.", evidence: [] };
    }
    const { node } = subject;
    return {
      message: `no metrics for ${unsampled} of ${count(ready, "Ready pod")}${node ? `, on node "${node}"` : ""}`,
      fix: `Check that metrics-server can reach and trust the kubelet${node ? ` of node "${node}"` : "s of these pods"}; its log names each node that it fails to scrape.`,
      evidence: [
        "the metrics API answers, and leaves these pods out",
        "a pod without a sample holds back scaling in either direction",
      ],
    };
  },
};

function hasNoSampleAtAll({ pods }: Facts, { metric, error, apiDown }: MetricFacts): boolean {
  const served = isResource(metric, "cpu") || isResource(metric, "memory");
  const unsampled = error?.kind === "no-samples" || (error?.kind === "no-usable-samples" && served);
  return unsampled && !apiDown && pods.ready.some(({ spec }) => !lacksContainer(spec, metric));
}

function seen(facts: Facts, unsampled: readonly Pod[]): Fault<Subject, Numbers> {
  const { pods, snapshot } = facts;
  const areNew = unsampled.every((pod) => isTooNewForSample(snapshot, pod));
  const tooNew = areNew && !isConfirmed(facts, "PodMetricsMissing");
  const [node, otherNode] = distinct(unsampled.map((pod) => pod.node ?? ""));
  return {
    subject: tooNew ? { case: "too-new" } : { case: "seen", node: node && otherNode === undefined ? node : undefined },
    numbers: { unsampled: unsampled.length, ready: pods.ready.length },
    graceFrom: earliest(unsampled.map(readySince)),
    meanwhile: areNew ? "WarmingUp" : "Pending",
    warmUp: facts.metrics.some((metric) => isApiJustBack(facts, metric)),
  };
}
