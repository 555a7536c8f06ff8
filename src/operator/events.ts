import { type HpaHealthStatus, isFault, toTimestamp } from "../api/hpa-health.ts";
import { scopeOf } from "../api/reasons.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { referenceTo } from "../cluster/health-object.ts";
import { list } from "../common/phrases.ts";
import { plainText } from "../common/plain-text.ts";

const MESSAGE_LIMIT = 1000;
/** An object's name may have 253 characters, and the Event's needs room for a suffix. */
const NAME_PREFIX_LIMIT = 230;

/** The reason that deserves an Event on the HPA when it begins, if this status has one. */
export function alarmOf(status: HpaHealthStatus | undefined): string | undefined {
  // A fault of the cluster hits every HPA at once, and an Event on each would say nothing about any of them.
  return status && isFault(status) && scopeOf(status.reason) !== "cluster" ? status.reason : undefined;
}

export interface Notice {
  readonly type: "Warning" | "Normal";
  readonly reason: string;
  readonly message: string;
}

export function warningOf({ reason, message, findings }: HpaHealthStatus): Notice {
  const fix = findings[0]?.fix;
  return { type: "Warning", reason, message: fix ? `${message.replace(/\.$/, "")}. Fix: ${fix}` : message };
}

/** The reasons among these that are no longer a warning or worse. */
export function endedAmong(reasons: readonly string[], { findings }: HpaHealthStatus): string[] {
  return reasons.filter((ended) => !findings.some(({ reason, severity }) => reason === ended && severity !== "info"));
}

export function resolutionOf(ended: readonly string[], { state, reason }: HpaHealthStatus): Notice {
  return {
    type: "Normal",
    reason: "Resolved",
    message: `No longer reported: ${list(ended)}. The HPA is now ${state} (${reason}).`,
  };
}

export function eventOf(hpa: Hpa, { type, reason, message }: Notice, now: number): object {
  const { namespace, name, uid } = hpa;
  const prefix = name.slice(0, NAME_PREFIX_LIMIT).replace(/[.-]+$/, "");
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace, name: `${prefix}.${now.toString(16)}${uid.slice(0, 8)}${type === "Normal" ? "n" : ""}` },
    involvedObject: { ...referenceTo(hpa), namespace },
    type,
    reason,
    message: plainText(message, MESSAGE_LIMIT),
    source: { component: "hpa-health" },
    reportingComponent: "hpa-health",
    firstTimestamp: toTimestamp(now),
    lastTimestamp: toTimestamp(now),
    count: 1,
  };
}
