// A workload that processes a queue, as the flags, the annotations and KEDA's settings describe it.
import type { AdviceSettings } from "../../autoscaling/annotations.ts";
import type { Metric } from "../../autoscaling/objects.ts";
import type { ScaledObject } from "../../autoscaling/owners.ts";
import { isPerPod } from "../../autoscaling/pod-groups.ts";
import { activationOf, countsInFlight, isClipped, isEven, readsRate, triggerOf } from "../../autoscaling/triggers.ts";
import type { Autoscaled } from "../../changes/edit.ts";
import { mappingOf } from "../../common/mapping.ts";
import { quotedList } from "../../common/phrases.ts";
import type { Obstacle } from "../model/obstacle.ts";
import type { Worker } from "../model/worker.ts";

/** The metrics that may be a queue's length. */
export function possibleBacklogs(metrics: readonly Metric[], { rates = [] }: AdviceSettings): Metric[] {
  return metrics.filter((metric) => !isPerPod(metric) && !rates.includes(metric.name));
}

/** Undefined where nothing declares a service time, or no metric could be the backlog. */
export function workerOf(
  subject: Autoscaled,
  metrics: readonly Metric[],
  settings: AdviceSettings,
): Worker | Obstacle | undefined {
  const backlogs = possibleBacklogs(metrics, settings);
  const [backlog] = backlogs;
  if (!backlog) return undefined;
  const { serviceMs, maxWaitMs, partitions = Infinity } = settings;
  if (serviceMs === undefined) return undefined;
  if (backlogs.length > 1) {
    const names = quotedList(backlogs.map(({ name }) => name));
    return { cause: "several queues", reason: `${names} could each be the queue; pass --rate for all but one` };
  }

  const { scaledObject } = subject.owners;
  const trigger = triggerOf(scaledObject, backlog);
  if (trigger && readsRate(trigger)) {
    const reason = `the trigger behind "${backlog.name}" reads a rate, not a backlog; pass --rate ${backlog.name}`;
    return { cause: "a rate, not a backlog", reason };
  }
  if (trigger && isEven(trigger) && partitions === Infinity) {
    const reason = `under ensureEvenDistributionOfPartitions, KEDA asks for a number of pods that divides the topic's partitions; pass --partitions`;
    return { cause: "no partitions", reason };
  }
  return {
    metric: metrics.indexOf(backlog),
    queue: {
      serviceMs,
      partitions,
      hasValueTarget: backlog.target.type === "Value",
      countsInFlight: trigger !== undefined && countsInFlight(trigger),
      isClipped: trigger !== undefined && isClipped(trigger),
      isEven: trigger !== undefined && isEven(trigger),
    },
    maxWaitMs,
    keda:
      scaledObject && kedaSettings(scaledObject, trigger ? activationOf(trigger) : activationOfFormula(scaledObject)),
  };
}

/** With `scalingModifiers`, the HPA's one metric is the result of a formula, and belongs to no trigger. */
function activationOfFormula({ asWritten }: ScaledObject): number {
  return Number(mappingOf(mappingOf(asWritten?.spec.advanced).scalingModifiers).activationTarget) || 0;
}

function kedaSettings(scaledObject: ScaledObject, threshold: number): Worker["keda"] {
  const { minReplicas, idleReplicas, cooldownSeconds } = scaledObject;
  return {
    min: minReplicas,
    idleReplicas,
    threshold,
    pollingMs: 1000 * pollingSecondsOf(scaledObject),
    cooldownMs: 1000 * cooldownSeconds,
  };
}

export function pollingSecondsOf({ asWritten }: ScaledObject): number {
  const written = asWritten?.spec.pollingInterval;
  return typeof written === "number" ? written : 30;
}
