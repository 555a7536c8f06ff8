// What a replay takes for granted.
import type { Metric } from "../autoscaling/objects.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { isKafka, triggerOf } from "../autoscaling/triggers.ts";
import { targetOf } from "./model/candidate.ts";
import { type Ceiling, ceilingOf } from "./model/ceiling.ts";
import type { TuningInput } from "./model/input.ts";
import { implausibleLoad } from "./model/plausible-load.ts";
import { requestMilli } from "./model/pod-size.ts";
import type { Burn } from "./model/profile.ts";
import type { Subject } from "./model/subject.ts";

export interface Assumptions {
  readonly startup: { readonly ms: number; readonly source: "given" | "measured" | "assumed" };
  readonly sampleWindowMs: number;
  /** Of a service's shared metrics. `amount` is in the unit of the metric's target. */
  readonly ceilings: readonly {
    readonly metric: Metric;
    readonly amount: number;
    readonly source: Ceiling["source"];
  }[];
  readonly burn?: Burn;
  /** Where it has a memory metric. */
  readonly memory?: "recorded" | "lacking";
  readonly hasSchedule: boolean;
  /** KEDA may take it to zero, and the replay does not. */
  readonly ignoresZero: boolean;
  readonly queue?: {
    readonly serviceMs: number;
    readonly maxWaitMs?: number;
    readonly partitions: number;
    readonly isKafka: boolean;
    readonly lacksCpu: boolean;
  };
}

export function assumptionsOf(subject: Subject, input: TuningInput, isStartupGiven: boolean): Assumptions {
  const { hpa, history, startupMs, sampleWindowMs, worker, profile } = input;
  const { scaledObject } = subject.owners;
  const measured = subject.startupMs === undefined ? "assumed" : "measured";
  const lacks = (resource: string): boolean =>
    hpa.metrics.some((one, index) => isResource(one, resource) && history.loads[index]?.every(Number.isNaN));
  const ofMemory = lacks("memory") ? "lacking" : "recorded";
  const backlog = worker && hpa.metrics[worker.metric];
  const trigger = backlog && triggerOf(scaledObject, backlog);
  return {
    startup: { ms: startupMs, source: isStartupGiven ? "given" : measured },
    sampleWindowMs,
    ceilings: worker ? [] : ceilingsOf(input),
    burn: profile?.burn?.ms ? profile.burn : undefined,
    memory: hpa.metrics.some((one) => isResource(one, "memory")) ? ofMemory : undefined,
    hasSchedule: input.scheduled !== undefined,
    ignoresZero: !worker && scaledObject?.minReplicas === 0 && hpa.metrics.some((one) => !isResource(one)),
    queue: worker && {
      ...worker.queue,
      maxWaitMs: worker.maxWaitMs,
      isKafka: trigger !== undefined && isKafka(trigger),
      lacksCpu: lacks("cpu"),
    },
  };
}

function ceilingsOf(input: TuningInput): Assumptions["ceilings"] {
  return input.hpa.metrics.flatMap((metric, index) => {
    if (isResource(metric, "memory")) return [];
    const { milli, source } = ceilingOf(input, metric, input.ceilings[index]);
    const request = (metric.target.type === "Utilization" && requestMilli(input.pod, metric)) || 100;
    return { metric, amount: Math.round((100 * milli) / request), source };
  });
}

export function loadWarnings({ hpa, pod, history, worker }: TuningInput): string[] {
  const perPodOf = (metric: Metric, index: number): number | undefined => {
    if (index === worker?.metric) return 1e6 / worker.queue.serviceMs;
    const request = metric.target.type === "Utilization" ? requestMilli(pod, metric) : 100;
    return request && (request * targetOf(metric)) / 100;
  };
  const loads = hpa.metrics.map((metric, index) => ({
    name: metric.name,
    perPod: perPodOf(metric, index),
    load: history.loads[index] ?? new Float64Array(),
  }));
  return [implausibleLoad(hpa, loads) ?? []].flat();
}
