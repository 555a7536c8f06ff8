import type { Pod, Workload } from "../../autoscaling/objects.ts";
import { type Override, requestOverrides } from "../../changes/overrides.ts";
import type { Snapshot } from "../snapshot.ts";
import { type PodFacts, revisionOf } from "./pods.ts";

export function overridesOf({ companions = [] }: Snapshot, target: Workload | undefined, pods: PodFacts): Override[] {
  const newestFirst = pods.newest ? [pods.newest, ...pods.live] : [];
  const current = newestFirst.filter((pod) => target && isOfPresentTemplate(pod, target, pods));
  // The pods of one revision share their spec.
  const specs = [...new Set(current.map(({ spec }) => spec))];
  return requestOverrides({ target, companions, pod: pods.newest?.spec, current: specs });
}

/** Pods of an earlier template differ from the current one without any override, so they are left out. */
function isOfPresentTemplate(
  pod: Pod,
  { updateRevision, rolledOutAt, paused }: Workload,
  { rolling }: PodFacts,
): boolean {
  if (updateRevision !== undefined) return revisionOf(pod) === updateRevision;
  return rolledOutAt !== undefined && !paused && !rolling;
}
