import type { Settings } from "../settings.ts";
import type { Evidence, Fetched, Snapshot } from "../snapshot.ts";

/** Evidence that a verdict rests on, and how fresh it must be. */
export type Need = EvidenceRequest & {
  readonly maxAgeMs: number;
  /** The time of something that the evidence must have seen. */
  readonly notBefore?: number;
};

/** For evidence of a state that lasts. */
export const SLOW_REFRESH_MS = 60_000;

/** For evidence that is timing a grace period: a read that is out of date must never be what confirms a finding. */
export function quickRefreshMs({ gracePeriodMs, controller }: Settings): number {
  return Math.max(1000, Math.min(controller.syncPeriodMs, gracePeriodMs / 3));
}

/** A ReplicaSet's owner and template do not change, so one good read lasts. */
export function replicaSetNeed({ evidence }: Snapshot, name: string): Need {
  const maxAgeMs = evidence.replicaSets?.get(name)?.state === "found" ? Infinity : SLOW_REFRESH_MS;
  return { kind: "replicaSet", name, essential: true, maxAgeMs };
}

/** Splits needs into what must be read now, and the times at which the rest grow too old. */
export function settleNeeds(
  needs: readonly Need[],
  { evidence, now }: Snapshot,
): { wants: EvidenceRequest[]; expiries: number[] } {
  const wants = new Map<string, EvidenceRequest>();
  const expiries: number[] = [];
  for (const { maxAgeMs, notBefore = 0, ...want } of needs) {
    const readAt = held(evidence, want)?.readAt;
    // A server clock that runs ahead of ours would otherwise ask for the same read again and again.
    if (readAt !== undefined && now < readAt + maxAgeMs && (readAt >= notBefore || notBefore > now)) {
      expiries.push(readAt + maxAgeMs);
      continue;
    }
    const key = evidenceKey(want);
    if (!wants.get(key)?.essential) wants.set(key, want);
  }
  return { wants: [...wants.values()], expiries };
}

function held(evidence: Evidence, want: EvidenceRequest): Fetched<unknown> | undefined {
  return want.kind === "replicaSet" ? evidence.replicaSets?.get(want.name) : evidence[want.kind];
}

export type EvidenceRequest = { readonly essential: boolean } & (
  { readonly kind: "samples" | "hpaEvents" | "targetEvents" } | { readonly kind: "replicaSet"; readonly name: string }
);

/** Equal for wants that one read answers. */
export function evidenceKey(want: EvidenceRequest): string {
  return want.kind === "replicaSet" ? `${want.kind}/${want.name}` : want.kind;
}
