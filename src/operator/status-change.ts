import type { HpaHealthStatus } from "../api/hpa-health.ts";
import { isSameData } from "../common/same-data.ts";

/** `activity` is what a Healthy HPA does between two rescales, such as going from OnTarget to Stabilizing and back. */
export type StatusChange = "none" | "activity" | "numbers" | "substance";

/** Those that follow the load of a Healthy HPA from sync to sync. */
const ACTIVITY_CONDITIONS = new Set(["Healthy", "AbleToScale", "ScalingLimited"]);

/** How a status differs from the stored one. A changed sentence with the same subject differs only in its numbers. */
export function compareStatus(
  stored: HpaHealthStatus | undefined,
  status: HpaHealthStatus,
  sameSubjects = true,
): StatusChange {
  if (!stored) return "substance";
  if (isSameData(stored, status)) return "none";
  if (!sameSubjects) return "substance";
  if (status.state !== "Healthy") return isSameData(outline(stored), outline(status)) ? "numbers" : "substance";
  return isSameData(outline(withoutActivity(stored)), outline(withoutActivity(status))) ? "activity" : "substance";
}

function withoutActivity(status: HpaHealthStatus): HpaHealthStatus {
  const conditions = status.conditions.filter(({ type }) => !ACTIVITY_CONDITIONS.has(type));
  return { ...status, reason: "", since: "", conditions };
}

/** Without sentences and measurements. Times and the history stay, since they record events. */
function outline(status: HpaHealthStatus): unknown {
  return {
    ...status,
    message: undefined,
    replicas: { min: status.replicas.min, max: status.replicas.max },
    findings: status.findings.map(({ reason, severity, since, patch }) => ({
      reason,
      severity,
      since,
      patch: patch?.kind,
    })),
    conditions: status.conditions.map((condition) => ({ ...condition, message: undefined })),
    overshoot: status.overshoot?.mechanism,
  };
}
