// Puts the model's working into words. Every result shown here is the model's own.
import type { Metric, MetricReading } from "../autoscaling/objects.ts";
import { isPerPod, isResource } from "../autoscaling/pod-groups.ts";
import {
  type Pass,
  type PodAccount,
  type PodProposal,
  type ProposalFailure,
  proposeFromSamples,
} from "../autoscaling/proposal.ts";
import { isWithin } from "../autoscaling/tolerance.ts";
import { count } from "../common/phrases.ts";
import { formatMilli } from "../common/quantity.ts";
import type { Facts } from "../diagnosis/facts/facts.ts";
import type { MetricFacts } from "../diagnosis/facts/metrics.ts";
import { quote, targetText } from "../diagnosis/wording.ts";

export interface Working {
  readonly metric: Metric;
  /** Empty for a metric that is not averaged over pods. */
  readonly accounts: readonly PodAccount[];
  /** Whether the accounts have each pod's usage. If not, a pod without one may well have a sample. */
  readonly sampled: boolean;
  readonly lines: readonly string[];
  readonly proposal?: number;
}

const FAILURES: Readonly<Record<ProposalFailure, string>> = {
  "no-samples": "the metrics API has no sample of these pods",
  "no-pods": "the selector matches no pod",
  "no-usable-samples": "no pod that counts has a sample",
  "missing-request": "a selected pod lacks the request, and one is enough",
  "container-not-found": "a selected pod lacks the container",
  "zero-request": "the requests add up to zero",
};

export function workingOf(facts: Facts, metricFacts: MetricFacts): Working {
  const { metric } = metricFacts;
  const { pods, context, snapshot, report } = facts;
  const samples = isResource(metric) && pods.known ? snapshot.evidence.samples : undefined;
  const reading = report.readings[metricFacts.index];
  if (samples?.state !== "found") {
    const { accounts } = proposeFromSamples(metric, isPerPod(metric) ? pods.selected : [], [], context);
    const lines = [fromReading(facts, metricFacts, reading)];
    return { metric, accounts, sampled: false, lines, proposal: metricFacts.load?.needed };
  }
  const proposal = proposeFromSamples(metric, pods.selected, samples.value, context);
  const lines = [...fromSamples(facts, metric, proposal), ...lastSync(metricFacts, reading)];
  const replicas = proposal.failure || reading === "failed" ? undefined : proposal.replicas;
  return { metric, accounts: proposal.accounts, sampled: true, lines, proposal: replicas };
}

function fromSamples({ context }: Facts, metric: Metric, proposal: PodProposal): string[] {
  if (proposal.failure) return [`No proposal: ${FAILURES[proposal.failure]}.`];
  const { first, second, replicas } = proposal;
  const last = second ?? first;
  const outcome = isWithin(context.tolerance, last.ratio)
    ? withinTolerance(metric, replicas)
    : second && replicas === context.asked
      ? `no clear case for a change: stays at ${replicas}`
      : formula(metric, last.pods, last.level, replicas);
  const counted = `Over ${count(first.pods, "counted pod")}: ${levelText(metric, first)}`;
  if (!second) return [`${counted}; ${outcome}`];
  const assumed = `${count(second.pods - first.pods, "more pod")} taken as ${second.usage > first.usage ? "busy" : "idle"}`;
  return [counted, `With ${assumed}: ${levelText(metric, second)}; ${outcome}`];
}

/** By the pod, unless rounding the averages would make the division look wrong. */
function levelText({ name, target }: Metric, { pods, usage, requests, level }: Pass): string {
  if (target.type !== "Utilization")
    return `${formatMilli(usage, name)} / ${pods} = ${formatMilli(BigInt(level), name)}`;
  const [used, requested] = [usage / BigInt(Math.max(1, pods)), requests / BigInt(Math.max(1, pods))];
  return requested > 0n && Number((used * 100n) / requested) === level
    ? `${formatMilli(used, name)} / ${formatMilli(requested, name)} = ${level}%`
    : `in all ${formatMilli(usage, name)} / ${formatMilli(requests, name)} = ${level}%`;
}

function formula({ name, target }: Metric, pods: number, level: number | bigint, replicas: number): string {
  const ratio =
    target.type === "Utilization"
      ? `${level} / ${target.percent}`
      : `${formatMilli(BigInt(level), name)} / ${formatMilli(target.milli, name)}`;
  return `ceil(${pods} × ${ratio}) = ${replicas}`;
}

function withinTolerance(metric: Metric, replicas: number): string {
  return `within tolerance of ${targetText(metric)}: stays at ${replicas}`;
}

type Reading = MetricReading | "failed" | undefined;

/** Samples are read now, so they may differ from what the controller last saw. */
function lastSync({ metric, error }: MetricFacts, reading: Reading): string[] {
  if (reading === "failed") return [`The controller's last sync failed on it${error ? `: ${quote(error.text)}` : "."}`];
  const level = reading && levelOf(metric, reading);
  return level === undefined ? [] : [`The controller's last sync read ${readingText(metric, level)}.`];
}

function fromReading({ context }: Facts, metricFacts: MetricFacts, reading: Reading): string {
  const { metric, load } = metricFacts;
  const level = typeof reading === "object" ? levelOf(metric, reading) : undefined;
  if (level === undefined || !load) return lastSync(metricFacts, reading)[0] ?? "The controller has no reading of it.";
  const pods = Number((load.demand / load.ratio).toFixed(6));
  const outcome =
    isWithin(context.tolerance, load.ratio) && load.needed === context.asked
      ? withinTolerance(metric, load.needed)
      : Number.isInteger(pods)
        ? formula(metric, pods, level, load.needed)
        : `that calls for ${load.needed}`;
  return `The controller's last sync read ${readingText(metric, level)}; ${outcome}`;
}

function levelOf({ target }: Metric, reading: MetricReading): number | bigint | undefined {
  return { Utilization: reading.utilization, AverageValue: reading.averageValue, Value: reading.value }[target.type];
}

function readingText({ name }: Metric, level: number | bigint): string {
  return typeof level === "number" ? `${level}%` : formatMilli(level, name);
}
