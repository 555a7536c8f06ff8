// From an HPA's diagnosis to what the forecast takes.
import { headroomEffectOf } from "../../api/reasons.ts";
import type { LimitRange } from "../../autoscaling/companions.ts";
import type { Pod, PodSpec } from "../../autoscaling/objects.ts";
import type { Placement } from "../../autoscaling/scheduling.ts";
import type { Demand } from "../../capacity/demand.ts";
import type { Workload } from "../../capacity/reach.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { existingOf } from "../../diagnosis/facts/next-pod.ts";
import { type Input, valueOf } from "../../diagnosis/snapshot.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import { withDefaults } from "../../sources/files/admission.ts";

/** What stands between an HPA and its new pods, as far as its source shows it. */
export interface Surroundings {
  readonly quotas: Input<Workload["quotas"]>;
  /** Absent for files, of which no answer on nodes is asked. */
  readonly placements?: Input<ReadonlyMap<Pod, Placement>>;
}

export function workloadOf(
  facts: Facts,
  verdict: Verdict,
  demand: Demand,
  { quotas, placements }: Surroundings,
): Workload {
  const { hpa, pods } = facts;
  const spec = nextSpecOf(facts);
  const placement = pods.newest && valueOf(placements)?.get(pods.newest);
  const stuck = verdict.status.findings.find(({ reason }) => headroomEffectOf(reason) === "stuck-pods");
  const unknowns = {
    "its quotas could not be read": quotas.state === "unreadable",
    "the nodes could not be read": placements?.state === "unreadable",
    "it has no pod that shows what it asks of a node": placements?.state === "found" && !placement,
    [`the pods of ${named(hpa.targetRef)} are not known`]: !spec && valueOf(quotas)?.length,
    "its quota also limits volume claims, which are left out":
      facts.target?.kind === "StatefulSet" && valueOf(quotas)?.some(limitsClaims),
  };
  return {
    namespace: hpa.namespace,
    name: hpa.name,
    min: hpa.min,
    max: hpa.max,
    freeze: freezeOf(facts, demand.asked),
    demand,
    pods: pods.live,
    existing: existingOf(facts),
    spec,
    model: pods.newest && placement && { pod: pods.newest, placement },
    quotas: valueOf(quotas) ?? [],
    unknowns: Object.entries(unknowns).flatMap(([what, isSo]) => (isSo ? what : [])),
    stuck: stuck && `its new pods do not come up today (${stuck.reason}): see hpa-health check`,
  };
}

/** A live pod has what admission injects. A LimitRange may have come since it was made. */
export function nextSpecOf(facts: Facts): PodSpec | undefined {
  const spec = facts.pods.newest?.spec ?? facts.target?.template?.spec;
  return spec && withDefaults(spec, defaultsOf(facts));
}

export function defaultsOf({ snapshot: { companions = [] } }: Facts): LimitRange["defaults"] {
  return companions.flatMap((companion) => (companion.kind === "LimitRange" ? companion.defaults : []));
}

function limitsClaims({ hard }: Workload["quotas"][number]): boolean {
  return Object.keys(hard).some((key) => /(^|\/)(persistentvolumeclaims|requests\.storage)$/.test(key));
}

function freezeOf({ hpa, owners }: Facts, at: number): Workload["freeze"] {
  if (owners.pausedBy) return { at, message: `it is paused by the annotation ${owners.pausedBy}` };
  if (hpa.standIn) return { at, message: "KEDA keeps no HPA for it, so nothing scales it" };
  if (hpa.behavior?.scaleUp.selectPolicy !== "Disabled") return undefined;
  return { at: Math.max(at, hpa.min), message: "behavior.scaleUp.selectPolicy is Disabled" };
}
