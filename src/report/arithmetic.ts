// Puts one metric's arithmetic into words.
import type { Metric } from "../autoscaling/objects.ts";
import type { Pass, ProposalFailure } from "../autoscaling/proposal.ts";
import { count } from "../common/phrases.ts";
import { formatMilli } from "../common/quantity.ts";
import type { MetricArithmetic, ReplicaDerivation, Passes } from "../diagnosis/verdict/metric-arithmetic.ts";

const FAILURES: Readonly<Record<ProposalFailure, string>> = {
  "no-samples": "the metrics API has no sample of these pods",
  "no-pods": "the selector matches no pod",
  "no-usable-samples": "no pod that counts has a sample",
  "missing-request": "a selected pod lacks the request, and one such pod fails the whole metric",
  "container-not-found": "a selected pod lacks the container",
  "zero-request": "the requests add up to zero",
};

export function arithmeticLines(arithmetic: MetricArithmetic): string[] {
  const { fromSamples } = arithmetic;
  const lastSync = lastSyncLine(arithmetic);
  if (!fromSamples) return [...unreadValues(arithmetic), lastSync ?? "The controller has no reading of it."];
  const lines =
    "failure" in fromSamples ? [`No proposal: ${FAILURES[fromSamples.failure]}.`] : passLines(arithmetic, fromSamples);
  return lastSync ? [...lines, lastSync] : lines;
}

function unreadValues({ metric, pods }: MetricArithmetic): string[] {
  if (metric.type !== "Pods" || pods.length === 0) return [];
  return [
    "Each pod's own value is in the custom metrics API, which is not read. The controller averages those that it gets.",
  ];
}

function passLines(arithmetic: MetricArithmetic, { first, second, outcome }: Passes): string[] {
  const { metric } = arithmetic;
  const result = outcomeText(arithmetic, outcome);
  const counted = `Over ${count(first.pods, "counted pod")}: ${levelText(metric, first)}`;
  if (!second) return [`${counted}; ${result}`];
  const assumed = `${count(second.pods - first.pods, "more pod")} taken as ${second.usage > first.usage ? "busy" : "idle"}`;
  return [counted, `With ${assumed}: ${levelText(metric, second)}; ${result}`];
}

/** Shows the averages for one pod, unless rounding them would make the division look wrong. */
function levelText({ name, target }: Metric, { pods, usage, requests, level }: Pass): string {
  if (target.type !== "Utilization") {
    return `${formatMilli(usage, name)} / ${pods} = ${formatMilli(BigInt(level), name)}`;
  }
  const [used, requested] = [usage / BigInt(Math.max(1, pods)), requests / BigInt(Math.max(1, pods))];
  return requested > 0n && Number((used * 100n) / requested) === level
    ? `${formatMilli(used, name)} / ${formatMilli(requested, name)} = ${level}%`
    : `in all ${formatMilli(usage, name)} / ${formatMilli(requests, name)} = ${level}%`;
}

function outcomeText({ metric: { name, target }, labels }: MetricArithmetic, outcome: ReplicaDerivation): string {
  switch (outcome.by) {
    case "tolerance":
      return `within the ${outcome.tolerance} tolerance of the target, ${labels.target}: stays at ${outcome.replicas}`;
    case "damping":
      return `no clear case for a change: stays at ${outcome.replicas}`;
    case "estimate":
      return `that calls for ${outcome.replicas}`;
    case "formula": {
      const ratio =
        target.type === "Utilization"
          ? `${outcome.level} / ${target.percent}`
          : `${formatMilli(BigInt(outcome.level), name)} / ${formatMilli(target.milli, name)}`;
      return `ceil(${outcome.pods} × ${ratio}) = ${outcome.replicas}`;
    }
  }
}

function lastSyncLine(arithmetic: MetricArithmetic): string | undefined {
  const { lastSync, fromSamples, metric } = arithmetic;
  if (!lastSync) return undefined;
  if ("failed" in lastSync)
    return `The controller's last sync failed on it${lastSync.error ? `: ${lastSync.error}` : "."}`;
  if ("atZero" in lastSync) return "At zero replicas the HPA's status shows no usable average.";
  const { level, outcome } = lastSync;
  const read = `The controller's last sync read ${typeof level === "number" ? `${level}%` : formatMilli(level, metric.name)}`;
  return outcome && !fromSamples ? `${read}; ${outcomeText(arithmetic, outcome)}` : `${read}.`;
}
