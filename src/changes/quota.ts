import type { Patch } from "../api/hpa-health.ts";
import { quantityOf } from "../capacity/amounts.ts";
import type { QuotaShortfall } from "../capacity/quota.ts";

/** Raises each key of the named quota by what it lacks. Undefined where it lacks nothing. */
export function quotaPatch(name: string, shortfalls: readonly QuotaShortfall[]): Patch | undefined {
  const raised = shortfalls
    .filter(({ quota }) => quota === name)
    .map(({ resource, hard, short }) => [resource, quantityOf(hard + short, resource)] as const);
  if (raised.length === 0) return undefined;
  const body = JSON.stringify({ spec: { hard: Object.fromEntries(raised) } });
  return { apiVersion: "v1", kind: "ResourceQuota", name, type: "merge", body };
}
