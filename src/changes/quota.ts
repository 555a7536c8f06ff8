import type { Patch } from "../api/hpa-health.ts";
import { quantityOf } from "../capacity/amounts.ts";
import type { QuotaShortfall } from "../capacity/quota.ts";
import { type OtherEdit, reviseObject } from "./edit.ts";
import { patchOf } from "./patch.ts";

/** Raises each key of the named quota by what it lacks. */
export function raiseQuota(name: string, shortfalls: readonly QuotaShortfall[]): OtherEdit {
  const changes = shortfalls
    .filter(({ quota }) => quota === name)
    .map(({ resource, hard, short }) => ({
      field: ["spec", "hard", resource],
      from: quantityOf(hard, resource),
      to: quantityOf(hard + short, resource),
    }));
  return {
    field: "other",
    revision: changes.length > 0 ? reviseObject({ kind: "ResourceQuota", name }, changes) : undefined,
  };
}

/** Undefined where the quota lacks nothing. */
export function quotaPatch(name: string, shortfalls: readonly QuotaShortfall[]): Patch | undefined {
  const { revision } = raiseQuota(name, shortfalls);
  return revision && patchOf(revision);
}
