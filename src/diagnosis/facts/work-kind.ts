import { triggerIndexOf } from "../../autoscaling/keda.ts";
import type { Metric } from "../../autoscaling/objects.ts";
import type { WorkKind } from "../../autoscaling/owners.ts";
import { isPerPod } from "../../autoscaling/pod-groups.ts";
import type { Facts } from "./facts.ts";

const RATE_NAME = /(^|[^a-z])(rps|qps|rate|per[-_]?(sec|second|minute)|requests?[-_]?count)($|[^a-z])/i;
const BACKLOG_NAME = /queue|backlog|pending|waiting|messages|(^|[^a-z])(lag|jobs|tasks)($|[^a-z])/i;

/** A weaker sign than those of `workKindOf`, since a service may scale on a queue that it only fills. */
export function isNamedAsBacklog(metric: Metric): boolean {
  return !isPerPod(metric) && BACKLOG_NAME.test(metric.name);
}

/** What an Object or External metric counts, where an annotation, its trigger or its name says so. */
export function workKindOf({ declared, owners }: Facts, metric: Metric): WorkKind | undefined {
  if (isPerPod(metric)) return undefined;
  if (declared.rates?.includes(metric.name)) return "rate";
  const ofTrigger = owners.scaledObject?.triggers[triggerIndexOf(metric.name)]?.reads;
  if (ofTrigger) return ofTrigger;
  if (declared.serviceMs !== undefined) return "backlog";
  return RATE_NAME.test(metric.name) ? "rate" : undefined;
}
