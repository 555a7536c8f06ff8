import { type HpaHealthStatus, toTimestamp } from "../api/hpa-health.ts";
import { scopeOf } from "../api/reasons.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { plainText } from "../common/plain-text.ts";

const MESSAGE_LIMIT = 1000;
/** An object's name may have 253 characters, and the Event's needs room for a suffix. */
const NAME_PREFIX_LIMIT = 230;

/** The reason that deserves an Event on the HPA when it begins, if this status has one. */
export function alarmOf(status: HpaHealthStatus | undefined): string | undefined {
  const isFault = status?.state === "Degraded" || status?.state === "Failing";
  // A fault of the cluster hits every HPA at once, and an Event on each would say nothing about any of them.
  return isFault && scopeOf(status.reason) !== "cluster" ? status.reason : undefined;
}

export function warningEvent({ namespace, name, uid }: Hpa, status: HpaHealthStatus, now: number): object {
  const prefix = name.slice(0, NAME_PREFIX_LIMIT).replace(/[.-]+$/, "");
  const fix = status.findings[0]?.fix;
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace, name: `${prefix}.${now.toString(16)}${uid.slice(0, 8)}` },
    involvedObject: { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", namespace, name, uid },
    type: "Warning",
    reason: status.reason,
    message: plainText(fix ? `${status.message.replace(/\.$/, "")}. Fix: ${fix}` : status.message, MESSAGE_LIMIT),
    source: { component: "hpa-health" },
    reportingComponent: "hpa-health",
    firstTimestamp: toTimestamp(now),
    lastTimestamp: toTimestamp(now),
    count: 1,
  };
}
