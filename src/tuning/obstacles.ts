// Why an HPA cannot be replayed or tuned. All of this is known before any history is read.
import { ADVICE_SETTINGS } from "../autoscaling/annotations.ts";
import type { Metric } from "../autoscaling/objects.ts";
import { isPerPod, isResource } from "../autoscaling/pod-groups.ts";
import { named } from "../common/phrases.ts";
import type { Obstacle } from "./model/obstacle.ts";
import { requestMilli } from "./model/pod-size.ts";
import { scheduleObstacle } from "./model/schedule.ts";
import type { Subject } from "./model/subject.ts";
import type { Worker } from "./model/worker.ts";
import type { Constraints, TuneOptions } from "./search/constraints.ts";

/** `isRate` says whether the user has declared that an Object or External metric is arriving work. */
export function replayObstacle(
  subject: Subject,
  worker: Worker | undefined,
  isRate: (metric: Metric) => boolean,
): Obstacle | undefined {
  const { metrics, crons, pod } = subject;
  if (subject.obstacle) return subject.obstacle;
  if (metrics.length === 0) return { cause: "no load", reason: "it has no metric that measures a load" };
  for (const metric of metrics.filter((_, index) => index !== worker?.metric)) {
    const { name, type, target } = metric;
    if (type === "Unrecognized") {
      return { cause: "unknown metric", reason: `the metric "${name}" is of a type that this version does not know` };
    }
    if (!isPerPod(metric) && !isRate(metric)) {
      const reason = `"${name}" may be a queue's length. If so, add the annotation ${ADVICE_SETTINGS.serviceMs.annotation} with the time that a pod takes for one message; if it is a rate of incoming work that does not depend on the replicas, pass --rate ${name}, or name it in ${ADVICE_SETTINGS.rates.annotation}`;
      return { kind: "NoServiceTime", cause: "no service time", reason };
    }
    if (target.type === "Value") {
      const reason = `"${name}" has a Value target, so more pods need not lower it; if it is a total that the pods share, make the target an AverageValue`;
      return { cause: "a Value target", reason };
    }
    if (target.type === "Utilization" && requestMilli(pod, metric) === undefined) {
      const reason = `the pods' ${name} request is missing or could not be read; hpa-health check says which`;
      return { cause: `no ${name} request`, reason };
    }
  }
  return scheduleObstacle(crons);
}

export function faultObstacle({ fault }: Subject): Obstacle | undefined {
  return (
    fault && {
      cause: fault.reason,
      reason: `it has a fault that must be fixed first, ${fault.reason}: ${fault.message}; hpa-health explain has the fix`,
    }
  );
}

export function tuneObstacle(
  { metrics, hpa }: Subject,
  worker: Worker | undefined,
  { fields }: Constraints,
  { only }: TuneOptions,
): Obstacle | undefined {
  if (metrics.every((metric) => isResource(metric, "memory"))) {
    const reason =
      "it scales on memory alone, and more pods do not lower each pod's memory, so the history cannot tell how many pods the load needs";
    return { cause: "memory alone", reason };
  }
  if ((worker?.keda?.min ?? hpa.min) === hpa.max) {
    return { cause: "pinned", reason: "minReplicas equals maxReplicas, so it is pinned on purpose" };
  }
  if (fields.length > 0 || only?.length === 0 || !hpa.owner) return undefined;
  const reason = `it is generated from ${named(hpa.owner)}, in which we cannot patch any setting that may be changed; tune the manifest that it comes from with -f, or try settings with replay`;
  return { cause: `made by ${hpa.owner.kind}`, reason };
}
