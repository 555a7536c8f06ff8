// What `replay` and `tune` take from a diagnosis.
import type { Finding, HpaHealthStatus } from "../../api/hpa-health.ts";
import { tuningEffectOf } from "../../api/reasons.ts";
import type { Companion } from "../../autoscaling/companions.ts";
import type { Metric, PodSpec } from "../../autoscaling/objects.ts";
import type { ResourceQuota } from "../../autoscaling/quota.ts";
import { type Trigger, triggerOf } from "../../autoscaling/triggers.ts";
import type { Destination } from "../../changes/destination.ts";
import type { Autoscaled } from "../../changes/edit.ts";
import { named } from "../../common/phrases.ts";
import { mainContainer } from "../../diagnosis/facts/containers.ts";
import { factsOf } from "../../diagnosis/facts/facts.ts";
import { existingOf, measuredPodSpec, nextPodSpec } from "../../diagnosis/facts/next-pod.ts";
import { type Snapshot, valueOf } from "../../diagnosis/snapshot.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import type { Obstacle } from "./obstacle.ts";
import { startupOf } from "./startup.ts";

export interface Subject extends Autoscaled {
  /** The HPA's metrics, without those that KEDA made for the cron triggers in `crons`. */
  readonly metrics: readonly Metric[];
  readonly crons: readonly Trigger[];
  /** The spec of the pods that are measured, and that of the next pod, which a quota will be asked to admit. */
  readonly pod?: PodSpec;
  readonly nextPod?: PodSpec;
  /** The container that does the workload's job, where that can be told. */
  readonly main?: string;
  /** The median time from a pod's creation to Ready. */
  readonly startupMs?: number;
  readonly serverMinor?: number;
  readonly health: Pick<HpaHealthStatus, "state" | "reason">;
  /** A finding that must be fixed before other settings mean anything. */
  readonly fault?: Finding;
  /** Why not even its past can be replayed. */
  readonly obstacle?: Obstacle;
  readonly companions: readonly Companion[];
  readonly quotas: readonly ResourceQuota[];
  /** How many of its pods the quotas already count. */
  readonly existing: number;
  readonly destination: Destination;
}

export function subjectOf(snapshot: Snapshot, { status }: Verdict, destination: Destination): Subject {
  const facts = factsOf(snapshot);
  const { target, owners, pods, overrides } = facts;
  const { hpa, serverMinor, companions = [] } = snapshot;
  const pod = measuredPodSpec(facts);
  const triggers = hpa.metrics.map((metric) => triggerOf(owners.scaledObject, metric));
  return {
    hpa,
    target,
    owners,
    overrides,
    metrics: hpa.metrics.filter((_, index) => triggers[index]?.type !== "cron"),
    crons: triggers.flatMap((trigger) => (trigger?.type === "cron" ? trigger : [])),
    pod,
    nextPod: nextPodSpec(facts),
    main: pod && mainContainer(pod, hpa.targetRef.name)?.name,
    startupMs: startupOf(pods.ready, target?.rolledOutAt),
    serverMinor,
    health: { state: status.state, reason: status.reason },
    fault: status.findings.find(({ reason, severity }) => severity !== "info" && tuningEffectOf(reason) === "blocks"),
    obstacle: obstacleOf(snapshot, status),
    companions,
    quotas: valueOf(snapshot.quotas) ?? [],
    existing: existingOf(facts),
    destination,
  };
}

/** Files may leave the target out, and only a metric with a Utilization target needs it. */
function obstacleOf({ unjudged, target, hpa, source }: Snapshot, status: HpaHealthStatus): Obstacle | undefined {
  if (unjudged)
    return { cause: unjudged.reason, reason: `hpa-health check reports ${unjudged.reason} (${unjudged.message})` };
  if (hpa.standIn) return { cause: "KEDA made no HPA", reason: `KEDA has made no HPA for it: ${status.message}` };
  if (target.state === "found" || source === "manifest") return undefined;
  return target.state === "unreadable"
    ? { cause: "unreadable target", reason: `could not read ${named(hpa.targetRef)}: ${target.cause}` }
    : { cause: "no target", reason: `there is no ${named(hpa.targetRef)} that can be scaled` };
}
