import type { HpaHealthStatus } from "../api/hpa-health.ts";

export type StatusChange = "none" | "numbers" | "substance";

/**
 * How a status differs from the stored one. Key order and undefined fields make no difference. A sentence that has
 * changed differs only in its numbers, unless its subject has changed too.
 */
export function compareStatus(
  stored: HpaHealthStatus | undefined,
  status: HpaHealthStatus,
  sameSubjects = true,
): StatusChange {
  if (!stored) return "substance";
  if (sameJson(stored, status)) return "none";
  return sameSubjects && sameJson(outline(stored), outline(status)) ? "numbers" : "substance";
}

/** Without sentences and measurements. Times and the history stay, since they record events. */
function outline(status: HpaHealthStatus): unknown {
  return {
    ...status,
    message: undefined,
    replicas: { min: status.replicas.min, max: status.replicas.max },
    findings: status.findings.map(({ reason, severity, since }) => ({ reason, severity, since })),
    conditions: status.conditions.map((condition) => ({ ...condition, message: undefined })),
    overshoot: status.overshoot?.mechanism,
  };
}

function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  for (const key in left) if (!sameJson(left[key], right[key])) return false;
  for (const key in right) if (left[key] === undefined && right[key] !== undefined) return false;
  return true;
}

/** The paths of the fields that were sent and that the API server dropped, because the CRD does not declare them. */
export function prunedFields(sent: unknown, stored: unknown, path = "status"): string[] {
  if (sent === undefined) return [];
  if (stored === undefined) return [path];
  if (typeof sent !== "object" || sent === null) return [];
  return Object.entries(sent).flatMap(([key, value]) =>
    prunedFields(value, (stored as Record<string, unknown>)[key], Array.isArray(sent) ? `${path}[]` : `${path}.${key}`),
  );
}
