// One sync of the controller as the model works it out, stage by stage and pod by pod, for `explain` to show.
import { type FindingReason, type Severity, type Stage, traitsOf } from "../../api/reasons.ts";
import { combineProposals } from "../../autoscaling/proposal.ts";
import { formatSelector } from "../../autoscaling/selector.ts";
import { decide, EMPTY_MEMORY } from "../../autoscaling/sync.ts";
import type { Facts } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import type { RankedFinding } from "./findings.ts";
import { metricArithmetic, type MetricArithmetic } from "./metric-arithmetic.ts";
import type { RuleResults } from "./run-rules.ts";

export interface Arithmetic {
  /** The findings, worst first, each with the stage that it breaks. */
  readonly faults: readonly { readonly reason: FindingReason; readonly severity: Severity; readonly stage: Stage }[];
  /** The causes that could be neither found nor ruled out. */
  readonly unchecked: readonly { readonly reason: FindingReason; readonly because: string }[];
  /** In its text form, where the target has a usable one. */
  readonly selector?: string;
  /** A state is absent where neither an APIService nor the HPA's status shows it. */
  readonly apis: readonly { readonly group?: string; readonly state?: ApiState }[];
  /** Absent where the pods are not known. */
  readonly pods?: { readonly selected: number; readonly ready: number; readonly foreign: number };
  /** Absent where no metric needs requests. */
  readonly requests?: { readonly pods: number; readonly set: number };
  readonly metrics: readonly MetricArithmetic[];
  /** Of all metrics together. Absent where the controller would make none. */
  readonly proposal?: number;
  /** What the limits make of the proposal. Absent where the HPA does not scale. */
  readonly next?: { readonly replicas: number; readonly afterWindow: boolean };
}

export type ApiState = "absent" | "unavailable" | "available" | "answering";

export function arithmeticOf(facts: Facts, results: RuleResults, findings: readonly RankedFinding[]): Arithmetic {
  const { hpa, target, pods, context, report } = facts;
  const metrics = facts.metrics.map((metric) => metricArithmetic(facts, metric));
  const proposal = combineProposals(
    metrics.map((metric) => metric.proposal),
    context.asked,
  );
  const afterWindow = report.ableToScale?.reason.endsWith("Stabilized") ?? false;
  return {
    faults: findings.map(({ reason, severity }) => ({ reason, severity, stage: traitsOf(reason).stage })),
    unchecked: [...results].flatMap(([reason, result]) =>
      result.outcome === "cannot-tell" ? { reason, because: result.because } : [],
    ),
    selector: typeof target?.selector === "object" ? formatSelector(target.selector) : undefined,
    apis: facts.metrics.map((metric) => ({ group: metric.group, state: apiStateOf(metric) })),
    pods: pods.known
      ? { selected: pods.selected.length, ready: pods.ready.length, foreign: pods.foreign.length }
      : undefined,
    requests: hpa.metrics.some((metric) => metric.target.type === "Utilization") ? countRequests(metrics) : undefined,
    metrics,
    proposal,
    next:
      proposal === undefined || facts.switchedOff
        ? undefined
        : { replicas: decide(hpa, { ...context, memory: EMPTY_MEMORY }, proposal).replicas, afterWindow },
  };
}

function apiStateOf({ api, apiDown, state }: MetricFacts): ApiState | undefined {
  return apiDown ?? api?.state ?? (state === "working" ? "answering" : undefined);
}

function countRequests(metrics: readonly MetricArithmetic[]): Arithmetic["requests"] {
  const rows = metrics.flatMap(({ pods }) => pods);
  const all = new Set(rows.map(({ name }) => name));
  const lacking = new Set(rows.filter(({ request }) => request === "missing").map(({ name }) => name));
  return { pods: all.size, set: all.size - lacking.size };
}
