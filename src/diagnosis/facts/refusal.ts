import { isTransientRefusal } from "../../autoscaling/messages.ts";
import type { Workload } from "../../autoscaling/objects.ts";
import { latest } from "../../common/times.ts";
import { type Snapshot, valueOf } from "../snapshot.ts";
import type { PodFacts } from "./pods.ts";

export interface Refusal {
  readonly message: string;
  readonly since?: number;
}

export function creationRefusal({ evidence }: Snapshot, target: Workload, pods: PodFacts): Refusal | undefined {
  if (pods.existing >= target.asked) return undefined;
  const replicaSets = [...(evidence.replicaSets?.values() ?? [])];
  const condition =
    target.group === "apps"
      ? target.creationFailure
      : replicaSets.map((read) => valueOf(read)?.creationFailure).find(Boolean);
  const refusal = condition && { message: condition.message, since: condition.changedAt };

  // A StatefulSet has only events, and those outlive their cause: a pod created since shows that the refusal is over.
  const lastCreation = latest(pods.own.map((pod) => pod.createdAt)) ?? 0;
  const event = (valueOf(evidence.targetEvents) ?? [])
    .filter(
      ({ reason, lastAt }) => target.kind === "StatefulSet" && reason === "FailedCreate" && lastAt >= lastCreation,
    )
    .sort((a, b) => b.lastAt - a.lastAt)[0];
  const found = refusal ?? (event && { message: event.message, since: event.firstAt });
  return found && !isTransientRefusal(found.message) ? found : undefined;
}
