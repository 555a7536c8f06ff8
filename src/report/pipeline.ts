// The steps of one sync of the controller, each with what it found and whether a finding breaks it.
import type { Finding } from "../api/hpa-health.ts";
import type { FindingReason } from "../api/reasons.ts";
import { nextStep } from "../autoscaling/limits.ts";
import { combineProposals } from "../autoscaling/proposal.ts";
import { formatSelector } from "../autoscaling/selector.ts";
import { count, distinct, named } from "../common/phrases.ts";
import type { Facts } from "../diagnosis/facts/facts.ts";
import type { MetricFacts } from "../diagnosis/facts/metrics.ts";
import type { Working } from "./arithmetic.ts";

type StageName = "controller" | "target" | "metrics API" | "pods" | "requests" | "ratio" | "limits";

const STAGE_OF: Readonly<Record<string, StageName>> = {
  ControllerStalled: "controller",
  TargetNotFound: "target",
  TargetNotScalable: "target",
  ConflictingAutoscalers: "target",
  ScaleWriteRejected: "target",
  ReplicasOverwritten: "target",
  MetricsAPIMissing: "metrics API",
  MetricsAPIUnavailable: "metrics API",
  MetricsAPIForbidden: "metrics API",
  MetricNotFound: "metrics API",
  MetricFetchFailed: "metrics API",
  PodCreationRefused: "pods",
  PodsUnschedulable: "pods",
  NoReadyPods: "pods",
  ForeignPods: "pods",
  PodMetricsMissing: "pods",
  MissingRequest: "requests",
  ZeroRequest: "requests",
  ContainerNotFound: "requests",
  SidecarSkew: "requests",
  HeldByMemory: "ratio",
  Overshoot: "ratio",
  ThresholdUnreachable: "ratio",
  ScaleUpBlocked: "limits",
  CappedAtMax: "limits",
  Flapping: "limits",
} satisfies Record<FindingReason, StageName>;

/** `?`: what the stage needs could not be read. `-`: an earlier stage left it nothing to work on. */
export type Mark = "ok" | "BROKEN" | "WARN" | "info" | "?" | "-";

export interface Stage {
  readonly name: StageName;
  readonly mark: Mark;
  readonly text: string;
}

type Observation = readonly [Mark, string];

export function pipelineOf(facts: Facts, findings: readonly Finding[], workings: readonly Working[]): Stage[] {
  const proposal = combineProposals(
    workings.map((working) => working.proposal),
    facts.context.asked,
  );
  const observations: [StageName, Observation][] = [
    ["target", target(facts)],
    ["metrics API", metricsApis(facts)],
    ["pods", pods(facts)],
    ["requests", requests(facts, workings)],
    ["ratio", ratio(workings, proposal)],
    ["limits", limits(facts, proposal)],
  ];
  if (findings.some(({ reason }) => STAGE_OF[reason] === "controller")) {
    observations.unshift(["controller", ["-", "the HPA's status is not being kept up"]]);
  }
  return observations.map(([name, [mark, text]]) => {
    const faults = findings.filter(({ reason }) => STAGE_OF[reason] === name);
    const [worst] = faults;
    if (!worst) return { name, mark, text };
    const marks = { critical: "BROKEN", warning: "WARN", info: "info" } as const;
    return { name, mark: marks[worst.severity], text: `${faults.map(({ reason }) => reason).join(", ")}: ${text}` };
  });
}

function target({ snapshot: { target: lookup }, hpa }: Facts): Observation {
  if (lookup.state === "unreadable") return ["?", `could not read ${named(hpa.targetRef)}: ${lookup.cause}`];
  if (lookup.state === "not-scalable") return ["-", `${named(hpa.targetRef)} cannot be scaled`];
  if (lookup.state !== "found") return ["-", `${named(hpa.targetRef)} does not exist`];
  const { selector, asked } = lookup.value;
  const selects = typeof selector === "string" ? `a ${selector} selector` : `selector ${formatSelector(selector)}`;
  return ["ok", `${named(lookup.value)}, ${count(asked, "replica")}, ${selects}`];
}

function metricsApis({ metrics }: Facts): Observation {
  const stateOf = ({ api, apiDown, state }: MetricFacts): string | undefined =>
    apiDown ?? api?.state ?? (state === "working" ? "answering the controller" : undefined);
  const texts = metrics.map((metric) => `${metric.group ?? "an unknown API"} is ${stateOf(metric) ?? "not visible"}`);
  return [metrics.every(stateOf) ? "ok" : "?", distinct(texts).join("; ")];
}

function pods({ snapshot, pods: { known, selected, ready, foreign } }: Facts): Observation {
  if (snapshot.pods.state === "unreadable") return ["?", `could not read them: ${snapshot.pods.cause}`];
  if (snapshot.source === "manifest") return ["-", "a manifest has none yet"];
  if (!known) return ["-", "no selector to find them by"];
  const others = foreign.length > 0 ? `${foreign.length} not the target's, of the rest ` : "";
  return ["ok", `${selected.length} selected, ${others}${ready.length} Ready`];
}

function requests({ hpa }: Facts, workings: readonly Working[]): Observation {
  if (hpa.metrics.every((metric) => metric.target.type !== "Utilization")) return ["ok", "no metric needs them"];
  const accounts = workings.flatMap((working) => working.accounts);
  if (accounts.length === 0) return ["-", "no pods to read them from"];
  const all = new Set(accounts.map(({ pod }) => pod));
  const lacking = new Set(accounts.filter(({ request }) => request && request.state !== "found").map(({ pod }) => pod));
  return ["ok", `set in ${all.size - lacking.size} of ${count(all.size, "pod")}`];
}

function ratio(workings: readonly Working[], proposal: number | undefined): Observation {
  const each = workings.map(({ metric, proposal: own }) => `${metric.name} proposes ${own ?? "nothing"}`).join(", ");
  const blocked = proposal === undefined && workings.some((working) => working.proposal !== undefined);
  return [proposal === undefined ? "-" : "ok", blocked ? `${each}, which blocks a scale-down` : each];
}

function limits({ hpa, context, switchedOff, report }: Facts, proposal: number | undefined): Observation {
  const bounds = `min ${hpa.min}, max ${hpa.max}`;
  if (proposal === undefined || switchedOff) return ["-", bounds];
  const step = nextStep(hpa, context.asked, proposal);
  const held = report.ableToScale?.reason.endsWith("Stabilized") ? ", once the stabilization window has passed" : "";
  return ["ok", `${bounds} and the rate limit allow ${step} for a proposal of ${proposal}${held}`];
}
