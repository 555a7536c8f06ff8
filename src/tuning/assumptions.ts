// What a replay takes for granted, as whole sentences.
import type { Metric } from "../autoscaling/objects.ts";
import { isResource } from "../autoscaling/pod-groups.ts";
import { isKafka, triggerOf } from "../autoscaling/triggers.ts";
import { list } from "../common/phrases.ts";
import { formatMilli } from "../common/quantity.ts";
import { targetOf } from "./model/candidate.ts";
import { replayedMetric, type TuningInput } from "./model/input.ts";
import { implausibleLoad } from "./model/plausible-load.ts";
import { requestMilli } from "./model/pod-size.ts";
import type { Subject } from "./model/subject.ts";
import type { Worker } from "./model/worker.ts";

/** `given` says which of them the user has set. */
export function assumptionsOf(
  subject: Subject,
  input: TuningInput,
  given: Record<"startup" | "ceiling", boolean>,
): string[] {
  const { hpa, history, startupMs, sampleWindowMs, worker } = input;
  const measured = subject.startupMs === undefined ? "which is assumed (--startup)" : "as measured from the pods";
  const memory = hpa.metrics.findIndex((metric) => isResource(metric, "memory"));
  const ofMemory = history.loads[memory]?.every(Number.isNaN)
    ? "The history has no memory, so that metric is taken never to hold the count."
    : "Memory does not divide over pods: each is taken to use what one did at that time, whatever their number.";
  const { scaledObject } = subject.owners;
  const mayRest = scaledObject?.minReplicas === 0 && hpa.metrics.some((one) => !isResource(one));
  return [
    `A pod's start-up takes ${startupMs / 1000}s, ${given.startup ? "as given" : measured}, and its sample counts ${sampleWindowMs / 1000}s later.`,
    ...(worker ? ofWorker(subject, input, worker) : ofCeilings(input, given.ceiling)),
    ...(memory < 0 ? [] : [ofMemory]),
    ...(input.scheduled ? ["Cron triggers count as a floor, by today's schedule."] : []),
    ...(mayRest && !worker
      ? ["KEDA's scaling to zero is replayed only for a queue, so this has at least one pod."]
      : []),
  ];
}

function ofCeilings(input: TuningInput, isGiven: boolean): string[] {
  const bearable = input.hpa.metrics.flatMap((metric, index) => {
    const { ceiling, request = 100 } = replayedMetric(input, metric, index, new Float64Array());
    if (ceiling === Infinity) return [];
    const [amount, { name, target }] = [Math.round((100 * ceiling) / request), metric];
    const text =
      target.type === "Utilization"
        ? `${amount}% of its ${name} request`
        : `${formatMilli(BigInt(amount), name)} of ${name}`;
    return amount < Math.round(input.ceilings[index] ?? 0) ? `${text}, where a container meets its limit` : text;
  });
  const sentence = `A pod's ceiling is ${isGiven ? "" : "assumed to be "}${list(bearable)} (--ceiling), and the Ready pods share the load evenly.`;
  return bearable.length > 0 ? [sentence] : [];
}

function ofWorker({ owners }: Subject, { hpa, history }: TuningInput, { metric, queue, maxWaitMs }: Worker): string[] {
  const backlog = hpa.metrics[metric];
  const trigger = backlog && triggerOf(owners.scaledObject, backlog);
  const lacksCpu = hpa.metrics.some(
    (one, index) => isResource(one, "cpu") && history.loads[index]?.every(Number.isNaN),
  );
  const limit =
    maxWaitMs === undefined ? "longer than 95% do under today's settings (--max-wait)" : `over ${maxWaitMs / 1000}s`;
  return [
    `A Ready pod works off one message in ${queue.serviceMs / 1000}s, first in and first out, and a wait includes a cold start. A message is late once it has waited ${limit}.`,
    ...(queue.partitions < Infinity ? [`Pods beyond the ${queue.partitions} partitions do no work.`] : []),
    ...(queue.partitions === Infinity && trigger && isKafka(trigger)
      ? [
          "The topic is taken to have a partition for every pod. If it has fewer, pass --partitions: the waits are then longer.",
        ]
      : []),
    ...(lacksCpu ? ["The history has no CPU, so a busy pod is taken to use what it requests."] : []),
  ];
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
