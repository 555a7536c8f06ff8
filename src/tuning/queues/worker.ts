// A workload that works off a queue, as the flags, the annotations and KEDA's settings describe it.
import type { Metric } from "../../autoscaling/objects.ts";
import type { ScaledObject } from "../../autoscaling/owners.ts";
import { isPerPod } from "../../autoscaling/pod-groups.ts";
import { activationOf, countsInFlight, isClipped, readsRate, triggerOf } from "../../autoscaling/triggers.ts";
import type { Autoscaled } from "../../changes/edit.ts";
import { parseExactDuration } from "../../common/duration.ts";
import { quotedList } from "../../common/phrases.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Obstacle } from "../model/obstacle.ts";
import type { Worker } from "../model/worker.ts";

export const SERVICE_TIME_ANNOTATION = "hpahealth.dev/service-time";
const MAX_WAIT_ANNOTATION = "hpahealth.dev/max-wait";
const PARTITIONS_ANNOTATION = "hpahealth.dev/partitions";

/** What the user has said of the Object and External metrics. It counts over the annotations. */
export interface Declared {
  /** The names of those that are arriving work, and no backlog. */
  readonly rates: readonly string[];
  readonly serviceMs?: number;
  readonly maxWaitMs?: number;
  readonly partitions?: number;
}

/** Those that may be a queue's length. */
export function possibleBacklogs(metrics: readonly Metric[], { rates }: Declared): Metric[] {
  return metrics.filter((metric) => !isPerPod(metric) && !rates.includes(metric.name));
}

/** Undefined where nothing declares a service time, or no metric could be the backlog. */
export function workerOf(
  subject: Autoscaled,
  metrics: readonly Metric[],
  declared: Declared,
): Worker | Obstacle | undefined {
  const backlogs = possibleBacklogs(metrics, declared);
  const [backlog] = backlogs;
  if (!backlog) return undefined;
  const settings = withAnnotations(subject, declared);
  if ("cause" in settings) return settings;
  const { serviceMs, maxWaitMs, partitions = Infinity } = settings;
  if (serviceMs === undefined) return undefined;
  if (backlogs.length > 1) {
    const names = quotedList(backlogs.map(({ name }) => name));
    return { cause: "several queues", reason: `${names} could each be the queue; pass --rate for all but one` };
  }

  const { scaledObject } = subject.owners;
  const trigger = triggerOf(scaledObject, backlog);
  if (trigger && readsRate(trigger)) {
    const reason = `the trigger behind "${backlog.name}" reads a rate, and no backlog; pass --rate ${backlog.name}`;
    return { cause: "a rate, not a backlog", reason };
  }
  return {
    metric: metrics.indexOf(backlog),
    queue: {
      serviceMs,
      partitions,
      hasValueTarget: backlog.target.type === "Value",
      countsInFlight: trigger !== undefined && countsInFlight(trigger),
      isClipped: trigger !== undefined && isClipped(trigger),
    },
    maxWaitMs,
    keda: scaledObject && kedaSettings(scaledObject, trigger ? activationOf(trigger) : 0),
  };
}

/** KEDA rewrites the annotations of its HPA, so those of the ScaledObject count over them. */
function withAnnotations({ hpa, owners }: Autoscaled, declared: Declared): Declared | Obstacle {
  const written = { ...hpa.asWritten?.annotations, ...owners.scaledObject?.asWritten?.annotations };
  const parseCount = (text: string): number | undefined => (/^\d{1,9}$/.test(text) ? Number(text) : undefined);
  const fields = [
    ["serviceMs", SERVICE_TIME_ANNOTATION, parseExactDuration, "a duration above zero, such as 200ms"],
    ["maxWaitMs", MAX_WAIT_ANNOTATION, parseExactDuration, "a duration above zero, such as 2m"],
    ["partitions", PARTITIONS_ANNOTATION, parseCount, "a whole number above zero"],
  ] as const;
  let settings = declared;
  for (const [field, annotation, parse, expected] of fields) {
    const text = written[annotation];
    if (text === undefined || declared[field] !== undefined) continue;
    const value = parse(String(text));
    if (!value) {
      const reason = `its annotation ${annotation} is "${plainText(String(text), 40)}", and must be ${expected}`;
      return { cause: "a wrong annotation", reason, isMistake: true };
    }
    settings = { ...settings, [field]: value };
  }
  return settings;
}

function kedaSettings({ asWritten, minReplicas, idleReplicas }: ScaledObject, threshold: number): Worker["keda"] {
  const spec: Readonly<Record<string, unknown>> = asWritten?.spec ?? {};
  const number = (field: string): number | undefined => (typeof spec[field] === "number" ? spec[field] : undefined);
  return {
    min: minReplicas,
    idleReplicas,
    threshold,
    pollingMs: 1000 * (number("pollingInterval") ?? 30),
    cooldownMs: 1000 * (number("cooldownPeriod") ?? 300),
  };
}
