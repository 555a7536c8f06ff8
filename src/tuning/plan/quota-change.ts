// How many of the workload's pods the quotas admit, before and after.
import type { PodSpec } from "../../autoscaling/objects.ts";
import type { ResourceQuota } from "../../autoscaling/quota.ts";
import { quantityOf } from "../../capacity/amounts.ts";
import { chargeTo, freedOf, freeQuotaFor } from "../../capacity/quota.ts";
import { distinct } from "../../common/phrases.ts";
import type { Side } from "./side.ts";

export interface QuotaChange {
  readonly changes: readonly string[];
  /** Without the charge of the workload's own pods. */
  readonly quotas: { readonly before: readonly ResourceQuota[]; readonly after: readonly ResourceQuota[] };
  /** Infinity where no quota limits the pods. */
  readonly admitted: { readonly before: number; readonly after: number };
}

/** `nextPod` is the one after the change. */
export function quotaChangeOf(before: Side, after: Side, nextPod: PodSpec | undefined): QuotaChange {
  const old = freed(before);
  const now = before.isLive ? appliedTo(old, freed(after)) : freed(after);
  const [from, to] = [limitsOf(old, before.nextPod), limitsOf(now, nextPod)];
  const admitted = { before: admittedBy(old, before.nextPod), after: admittedBy(now, nextPod) };
  const ofLimits = distinct([...from.keys(), ...to.keys()]).flatMap((key) =>
    from.get(key) === to.get(key) ? [] : `${key} ${from.get(key) ?? "none"} → ${to.get(key) ?? "none"}`,
  );
  // Another workload may take more of a quota that stays as it is.
  const isTighter = admitted.after < Math.min(admitted.before, after.hpa.max);
  const ofCapacity =
    isTighter && ofLimits.length === 0 ? [`pods that the quota admits ${admitted.before} → ${admitted.after}`] : [];
  return { changes: [...ofLimits, ...ofCapacity], quotas: { before: old, after: now }, admitted };
}

function freed({ quotas, nextPod, existing }: Side): readonly ResourceQuota[] {
  return nextPod ? freedOf({ quotas, spec: nextPod, existing }) : quotas;
}

/** A cluster keeps the quotas that the files leave out, and knows best what is used of the others. */
function appliedTo(live: readonly ResourceQuota[], written: readonly ResourceQuota[]): ResourceQuota[] {
  return [
    ...live.filter(({ name }) => !written.some((one) => one.name === name)),
    ...written.map((one) => ({ ...one, used: { ...one.used, ...live.find(({ name }) => name === one.name)?.used } })),
  ];
}

/** Of the keys that this pod is charged to. */
function limitsOf(quotas: readonly ResourceQuota[], pod: PodSpec | undefined): Map<string, string> {
  return new Map(
    quotas.flatMap((quota) =>
      Object.keys(pod ? chargeTo(quota, pod) : {}).map(
        (key) => [`quota "${quota.name}" ${key}`, quantityOf(quota.hard[key] ?? 0n, key)] as const,
      ),
    ),
  );
}

function admittedBy(quotas: readonly ResourceQuota[], pod: PodSpec | undefined): number {
  return (pod && freeQuotaFor(quotas, pod)?.more) ?? Infinity;
}
