// A diagnosis does no I/O. It says which evidence it lacks, and its caller reads that and diagnoses again.
import type { ApiService } from "../../autoscaling/objects.ts";
import type { Facts } from "../facts/facts.ts";
import type { Settings } from "../settings.ts";
import type { Evidence, Fetched } from "../snapshot.ts";

export type EvidenceRequest = {
  /** Whether the verdict must not be shown without it. */
  readonly essential: boolean;
} & (
  | { readonly kind: "samples" | "hpaEvents" | "targetEvents" | "ownerEvents" | "nodeAnnouncements" | "evictions" }
  | { readonly kind: "podEvents"; readonly uids: readonly string[] }
  | { readonly kind: "metricListings"; readonly metrics: readonly SoughtMetric[] }
  | { readonly kind: "replicaSet"; readonly name: string }
);

export interface SoughtMetric extends Pick<ApiService, "group" | "version"> {
  readonly name: string;
}

/** Evidence that a verdict rests on, and how fresh it must be. */
export type EvidenceRequirement = EvidenceRequest & {
  readonly maxAgeMs: number;
  /** It must have been read at or after this time. */
  readonly notBefore?: number;
};

/** Equal for requests that one read answers. */
export function evidenceKey(request: EvidenceRequest): string {
  return request.kind === "replicaSet" ? `${request.kind}/${request.name}` : request.kind;
}

/** For samples of an HPA about which nothing is suspect. */
export const ROUTINE_REFRESH_MS = 10 * 60_000;

/** For evidence of a state that lasts. */
export const SLOW_REFRESH_MS = 60_000;

/** For evidence of a finding in its grace period, which an outdated read must never confirm. */
export function quickRefreshMs({ gracePeriodMs, controller }: Settings): number {
  return Math.max(1000, Math.min(controller.syncPeriodMs, gracePeriodMs / 3));
}

/** A ReplicaSet's owner and template do not change, so one good read lasts. */
export function replicaSetRequirement({ snapshot }: Facts, name: string): EvidenceRequirement {
  const maxAgeMs = snapshot.evidence.replicaSets?.get(name)?.state === "found" ? Infinity : SLOW_REFRESH_MS;
  return { kind: "replicaSet", name, essential: true, maxAgeMs };
}

interface Expiry extends Pick<EvidenceRequest, "kind" | "essential"> {
  readonly at: number;
}

/** Splits the requirements into what must be read now, and the times at which the rest grow too old. */
export function checkFreshness(
  { snapshot, now, deployed }: Facts,
  requirements: readonly EvidenceRequirement[],
): { missing: EvidenceRequest[]; expiries: Expiry[] } {
  const missing = new Map<string, EvidenceRequest>();
  const expiries: Expiry[] = [];
  for (const { maxAgeMs, notBefore = 0, ...request } of deployed ? requirements : []) {
    const { readAt, state } = held(snapshot.evidence, request) ?? {};
    // A server clock that runs ahead of ours would otherwise ask for the same read again and again.
    if (readAt !== undefined && now < readAt + maxAgeMs && (readAt >= notBefore || notBefore > now)) {
      expiries.push({ ...request, at: readAt + maxAgeMs });
      continue;
    }
    const key = evidenceKey(request);
    // A read that has failed once may hang again, and the verdict does not wait for it a second time.
    if (!missing.get(key)?.essential)
      missing.set(key, { ...request, essential: request.essential && state !== "unreadable" });
  }
  return { missing: [...missing.values()], expiries };
}

function held(evidence: Evidence, request: EvidenceRequest): Fetched<unknown> | undefined {
  return request.kind === "replicaSet" ? evidence.replicaSets?.get(request.name) : evidence[request.kind];
}
