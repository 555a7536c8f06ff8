import type { PodSample } from "../autoscaling/objects.ts";
import { keyOf } from "../common/object-key.ts";
import type { EvidenceRequest } from "../diagnosis/evidence/requests.ts";
import type { Evidence, Snapshot } from "../diagnosis/snapshot.ts";

export type EvidenceReader = (snapshot: Snapshot, request: EvidenceRequest) => Promise<Evidence> | Evidence;

/** The samples of the selected pods, out of many by `keyOf`. */
export function samplesOf({ pods }: Snapshot, all: ReadonlyMap<string, PodSample>): PodSample[] {
  return pods.state === "found" ? pods.value.flatMap((pod) => all.get(keyOf(pod)) ?? []) : [];
}
