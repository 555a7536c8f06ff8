// The faults that a change introduces, and those that it fixes. They show without any history.
import type { LimitRange } from "../../autoscaling/companions.ts";
import type { PodSpec } from "../../autoscaling/objects.ts";
import type { ResourceQuota } from "../../autoscaling/quota.ts";
import { limitRangeRefusal } from "../../capacity/limit-range.ts";
import { unspecifiedKey } from "../../capacity/quota.ts";
import { isSameData } from "../../common/same-data.ts";
import { requestOf } from "../../autoscaling/requests.ts";
import { featuresOf } from "../../autoscaling/controller.ts";
import type { PodChange } from "./pod-change.ts";
import type { QuotaChange } from "./quota-change.ts";
import type { Side } from "./side.ts";
import { harmful, type PlanReason } from "./verdict.ts";

/** Without `before`, every fault is new. `pod` is the one after the change. */
export function newFaults(before: Side | undefined, after: Side, pod: PodSpec | undefined): PlanReason[] {
  return after.faults
    .filter(({ reason }) => !before?.faults.some((old) => old.reason === reason))
    .filter(({ reason }) => !(before?.isLive && isSuppliedByCluster(reason, before, after, pod)))
    .map(({ reason, message }) => harmful(`It introduces a fault, ${reason}: ${message.replace(/\.$/, "")}.`));
}

/** Files may lack a workload or a LimitRange that the cluster has. */
function isSuppliedByCluster(reason: string, live: Side, { hpa, metrics }: Side, pod: PodSpec | undefined): boolean {
  if (reason === "TargetNotFound") return live.target !== undefined && isSameData(live.hpa.targetRef, hpa.targetRef);
  return (
    reason === "MissingRequest" &&
    pod !== undefined &&
    metrics.every((one) => one.target.type !== "Utilization" || requestOf(pod, one, featuresOf()).state === "found")
  );
}

/** Where admission accepts the pod before the change, and refuses it afterwards. */
export function newRefusal(
  before: Side | undefined,
  after: Side,
  { nextPod }: PodChange,
  { quotas }: QuotaChange,
): PlanReason[] {
  const kept = before?.isLive
    ? before.limitRanges.filter(({ name }) => !after.limitRanges.some((one) => one.name === name))
    : [];
  const refusal = nextPod && refusalOf(nextPod, [...kept, ...after.limitRanges], quotas.after);
  const wasRefused = before?.nextPod && refusalOf(before.nextPod, before.limitRanges, quotas.before);
  return refusal && !wasRefused ? [harmful(`No new pod could be created: ${refusal}.`)] : [];
}

function refusalOf(pod: PodSpec, ranges: readonly LimitRange[], quotas: readonly ResourceQuota[]): string | undefined {
  const aboveLimit = pod.containers.flatMap(({ name, requests, limits }) =>
    Object.entries(limits).flatMap(([resource, limit]) =>
      (requests[resource] ?? 0n) > limit ? `the ${resource} request of "${name}" is above its limit` : [],
    ),
  );
  const unspecified = quotas.flatMap((quota) => {
    const key = unspecifiedKey(quota, pod);
    return key ? `ResourceQuota "${quota.name}" admits only pods that set ${key} in every container` : [];
  });
  return aboveLimit[0] ?? limitRangeRefusal(ranges, pod) ?? unspecified[0];
}

/** Files show no fault of a running cluster, so against one nothing is known to have ended. */
export function endedFaults(before: Side, after: Side): string[] {
  if (before.isLive || after.unjudged) return [];
  return before.faults.flatMap(({ reason }) => (after.faults.some((one) => one.reason === reason) ? [] : reason));
}
