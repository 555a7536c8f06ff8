import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isPerPod, isReady, isResource, type PodGroup } from "../../autoscaling/pod-groups.ts";
import {
  type Pass,
  type PodAccount,
  type PodProposal,
  type ProposalFailure,
  proposeFromSamples,
} from "../../autoscaling/proposal.ts";
import { limitOf } from "../../autoscaling/requests.ts";
import { isWithinTolerance, toleranceText } from "../../autoscaling/tolerance.ts";
import { groupBy } from "../../common/group-by.ts";
import type { Facts } from "../facts/facts.ts";
import { levelOf } from "../facts/load.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { replicaSetOf, revisionOf, topOwnerOf } from "../facts/pods.ts";
import { isAtLimit } from "../facts/throttling.ts";
import { metricName, quote, targetText } from "../wording.ts";

export interface MetricArithmetic {
  readonly metric: Metric;
  /** The metric's name and target as the findings write them. */
  readonly labels: { readonly name: string; readonly target: string };
  /** Empty for a metric that is not averaged over pods. */
  readonly pods: readonly PodRow[];
  /** The model's result on samples that were read just now. Absent where there are none to read. */
  readonly fromSamples?: { readonly failure: ProposalFailure } | Passes;
  /** What the controller saw, which may differ from those samples. */
  readonly lastSync?: { readonly failed: true; readonly error?: string } | { readonly atZero: true } | LastReading;
  readonly proposal?: number;
}

export interface PodRow {
  readonly name: string;
  readonly owner?: { readonly kind: string; readonly name: string };
  readonly ready: boolean;
  /** For Utilization targets only. */
  readonly request?: bigint | "missing";
  readonly usage?: bigint;
  /** Present where some pod is at its limit. */
  readonly limit?: bigint | "none";
  /** Present where the pods are of several revisions. */
  readonly revision?: string;
  readonly group: PodGroup;
}

export interface Passes {
  readonly first: Pass;
  readonly second?: Pass;
  readonly outcome: ReplicaDerivation;
}

export interface LastReading {
  /** A percentage, or milli-units. */
  readonly level: number | bigint;
  readonly outcome?: ReplicaDerivation;
}

/** How a level became a replica count. */
export type ReplicaDerivation = { readonly replicas: number } & (
  | { readonly by: "tolerance"; readonly tolerance: string }
  | { readonly by: "damping" | "estimate" }
  | { readonly by: "formula"; readonly pods: number; readonly level: number | bigint }
);

export function metricArithmetic(facts: Facts, metricFacts: MetricFacts): MetricArithmetic {
  const { metric, load } = metricFacts;
  const { pods, context, snapshot } = facts;
  const { samples } = snapshot.evidence;
  const values = isResource(metric) && pods.known && samples?.state === "found" ? samples.value : undefined;
  const result = proposeFromSamples(metric, isPerPod(metric) ? pods.selected : [], values ?? [], context);
  const sampledProposal = result.failure || metricFacts.state === "failed" ? undefined : result.replicas;
  return {
    metric,
    labels: { name: metricName(metric), target: targetText(metric) },
    pods: rowsOf(facts, metric, result.accounts),
    fromSamples: values && passesOf(facts, result),
    lastSync: lastSyncOf(facts, metricFacts),
    proposal: values ? sampledProposal : load?.needed,
  };
}

function rowsOf(facts: Facts, metric: Metric, accounts: readonly PodAccount[]): PodRow[] {
  const limitsMatter = accounts.some(({ pod, usage = 0n }) =>
    isAtLimit(Number(usage), Number(limitOf(pod.spec, metric) ?? 0n)),
  );
  const byOwner = groupBy(accounts, ({ pod }) => ownerOf(facts, pod)?.name);
  const revisionsMatter = [...byOwner.values()].some((own) => new Set(own.map(({ pod }) => revisionOf(pod))).size > 1);
  return accounts.map(({ pod, request, usage, group }) => ({
    name: pod.name,
    owner: ownerOf(facts, pod),
    ready: isReady(pod),
    request: request && (request.state === "found" ? request.milli : "missing"),
    usage,
    limit: limitsMatter ? (limitOf(pod.spec, metric) ?? "none") : undefined,
    revision: revisionsMatter ? revisionOf(pod) : undefined,
    group,
  }));
}

/** A ReplicaSet's name only suggests its owner, so an owner that is not the target is named once it has been read. */
function ownerOf({ snapshot, target }: Facts, pod: Pod): PodRow["owner"] {
  const workload = topOwnerOf(snapshot, pod);
  const isTarget = workload?.kind === target?.kind && workload?.name === target?.name;
  return isTarget || replicaSetOf(snapshot, pod) ? workload : pod.owner;
}

function passesOf({ context }: Facts, result: PodProposal): MetricArithmetic["fromSamples"] {
  if (result.failure) return { failure: result.failure };
  const { first, second, replicas } = result;
  const { ratio, pods, level } = second ?? first;
  if (isWithinTolerance(context.tolerance, ratio)) {
    return {
      first,
      second,
      outcome: { by: "tolerance", tolerance: toleranceText(context.tolerance, ratio), replicas },
    };
  }
  const damped = second !== undefined && replicas === context.asked;
  return { first, second, outcome: damped ? { by: "damping", replicas } : { by: "formula", pods, level, replicas } };
}

function lastSyncOf(facts: Facts, { metric, index, state, error, load }: MetricFacts): MetricArithmetic["lastSync"] {
  const reading = facts.report.readings[index];
  if (state === "asleep") return { atZero: true };
  if (reading === "failed") return { failed: true, error: error && quote(error.text) };
  // The controller divides a total by zero replicas, and reports the overflow as its reading.
  if (reading && metric.target.type === "AverageValue" && facts.hpa.status.currentReplicas === 0)
    return { atZero: true };
  const level = reading && levelOf(metric, reading);
  if (level === undefined) return undefined;
  if (!load) return { level };

  const { tolerance, asked } = facts.context;
  const replicas = load.needed;
  const { pods, ratio, demand } = load;
  if (isWithinTolerance(tolerance, ratio) && replicas === asked) {
    return { level, outcome: { by: "tolerance", tolerance: toleranceText(tolerance, ratio), replicas } };
  }
  return {
    level,
    outcome: demand === ratio * pods ? { by: "formula", pods, level, replicas } : { by: "estimate", replicas },
  };
}
