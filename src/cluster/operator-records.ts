// What the operator has stored, and how far a single check can trust it.
import { type HpaHealthStatus, LEASE_NAME } from "../api/hpa-health.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import type { ScaledObject } from "../autoscaling/owners.ts";
import { projectTime } from "./project/common.ts";
import { projectStoredStatus, type RawHpaHealth, statusFor, type StoredStatus } from "./project/stored-status.ts";
import { formatDuration } from "../common/duration.ts";
import { keyOf } from "../common/object-key.ts";
import { count } from "../common/phrases.ts";
import type { Input, Snapshot } from "../diagnosis/snapshot.ts";
import type { Verdict } from "../diagnosis/verdict/verdict.ts";
import type { Lease } from "../kube/lease.ts";

export interface OperatorRecords {
  /** By `keyOf`. */
  readonly statuses: Input<ReadonlyMap<string, StoredStatus>>;
  /** Those named LEASE_NAME, in any namespace. */
  readonly leases: Input<readonly Lease[]>;
  /** When the Leases were read. */
  readonly readAt: number;
}

export function statusEntry(health: RawHpaHealth): [string, StoredStatus] {
  return [keyOf(health.metadata ?? {}), projectStoredStatus(health)];
}

export function previousOf(records: OperatorRecords, hpa: Hpa, scaledObject?: ScaledObject): Snapshot["previous"] {
  const stored = records.statuses.state === "found" ? records.statuses.value.get(keyOf(hpa)) : undefined;
  const status = statusFor(stored, hpa, scaledObject);
  return status && { status: isStale(records) ? historyAlone(status) : status };
}

/** The history stays valid, but a finding may have ended and begun again since the operator last ran. */
function historyAlone(status: HpaHealthStatus): HpaHealthStatus {
  return { ...status, reason: "", findings: [], metrics: [], conditions: [], overshoot: undefined };
}

function isStale({ leases, readAt }: OperatorRecords): boolean {
  const isHeld = (lease: Lease): boolean =>
    Boolean(lease.spec?.holderIdentity) && renewedAt(lease) + (lease.spec?.leaseDurationSeconds ?? 0) * 1000 >= readAt;
  return leases.state === "found" && leases.value.length > 0 && !leases.value.some(isHeld);
}

function renewedAt({ spec }: Lease): number {
  return projectTime(spec?.renewTime) ?? 0;
}

export function historyNotes(
  records: OperatorRecords,
  results: readonly { snapshot: Snapshot; verdict: Verdict }[],
): string[] {
  const live = results.filter(({ verdict }) => verdict.deployed);
  const without = live.filter(({ snapshot }) => !snapshot.previous).length;
  const notes = without < live.length ? leaseNotes(records) : [];
  if (without > 0) {
    const which = without < live.length ? ` for ${count(without, "HPA")}` : "";
    const cause = records.statuses.state === "unreadable" ? `HpaHealths: ${records.statuses.cause}` : "no HpaHealth";
    notes.push(
      `Flapping cannot be judged${which}, nor overshoot or overwritten replicas: they need the history that the operator keeps (${cause}).`,
    );
  }
  return notes;
}

function leaseNotes(records: OperatorRecords): string[] {
  const { leases, readAt } = records;
  const doubt = "so the operator's history may be out of date.";
  if (leases.state === "unreadable") return [`Could not read Lease "${LEASE_NAME}" (${leases.cause}), ${doubt}`];
  if (leases.value.length === 0) return [`There is no Lease "${LEASE_NAME}", ${doubt}`];
  if (!isStale(records)) return [];
  const last = formatDuration(readAt - Math.max(...leases.value.map(renewedAt)));
  return [
    `The operator's Lease is stale, last renewed ${last} ago: its history ends there, and its HpaHealths are out of date. Check that the operator is running.`,
  ];
}
