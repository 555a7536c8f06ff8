// Turns an HPA's diagnosis into the input of the forecast.
import { headroomEffectOf } from "../../api/reasons.ts";
import type { Pod, PodSpec } from "../../autoscaling/objects.ts";
import { WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import { limitOf, requestOrZero } from "../../autoscaling/requests.ts";
import type { Placement } from "../../autoscaling/scheduling.ts";
import type { Demand } from "../../capacity/demand.ts";
import { limitRangeRefusal } from "../../capacity/limit-range.ts";
import { freeQuotaFor } from "../../capacity/quota.ts";
import type { Cap, GrowingWorkload } from "../../capacity/reach.ts";
import { named } from "../../common/phrases.ts";
import type { Facts } from "../../diagnosis/facts/facts.ts";
import { existingOf, limitRangesOf, measuredPodSpec, nextPodSpec } from "../../diagnosis/facts/next-pod.ts";
import { type Input, valueOf } from "../../diagnosis/snapshot.ts";
import type { Verdict } from "../../diagnosis/verdict/verdict.ts";
import type { Admission } from "./admission.ts";
import type { ScaleUpResponse } from "./closed-loop.ts";

/**
 * The quotas, scheduling constraints and admission results that apply to an HPA's new pods, as far as they were read.
 */
export interface Surroundings {
  readonly quotas: Input<GrowingWorkload["quotas"]>;
  /** Absent for files, which have no nodes. */
  readonly placements?: Input<ReadonlyMap<Pod, Placement>>;
  /** Absent for files, and for an HPA that will get no new pod. */
  readonly admission?: Admission;
}

export function workloadOf(
  facts: Facts,
  verdict: Verdict,
  demand: Demand,
  { stalls, tooSlow }: ScaleUpResponse,
  surroundings: Surroundings,
): GrowingWorkload {
  const { hpa, pods } = facts;
  const { quotas, admission } = surroundings;
  const admitted = admission?.pod.state === "admitted" ? admission.pod.value : undefined;
  const spec = admitted?.pod.spec ?? nextPodSpec(facts);
  const model = admitted ?? liveModel(facts, surroundings);
  return {
    namespace: hpa.namespace,
    name: hpa.name,
    min: hpa.min,
    max: hpa.max,
    freeze: freezeOf(facts, demand.asked) ?? stalls,
    tooSlow,
    podRefusal: spec && podRefusalOf(facts, spec, surroundings),
    scaleRefusal: admission && scaleRefusalOf(admission),
    demand,
    pods: pods.live,
    existing: existingOf(facts),
    spec,
    model,
    quotas: valueOf(quotas) ?? [],
    unknowns: unknownsOf(facts, { spec, model }, surroundings),
    newPodsDoubt: stuckPodsOf(verdict) ?? resetByGitOps(facts) ?? (spec && unlikeMeasured(facts, spec)),
  };
}

function unknownsOf(
  facts: Facts,
  { spec, model }: Pick<GrowingWorkload, "spec" | "model">,
  { quotas, placements, admission }: Surroundings,
): string[] {
  const unknowns = {
    "its quotas could not be read": quotas.state === "unreadable",
    "the nodes could not be read": placements?.state === "unreadable",
    "it has no pod from which to read its scheduling constraints": placements?.state === "found" && !model,
    [`the pods of ${named(facts.hpa.targetRef)} are not known`]: !spec && valueOf(quotas)?.length,
    "its quota also limits volume claims, which the forecast does not count":
      facts.target?.kind === "StatefulSet" && valueOf(quotas)?.some(limitsClaims),
  };
  return [...Object.entries(unknowns).flatMap(([what, isSo]) => (isSo ? what : [])), ...(admission?.doubts ?? [])];
}

function stuckPodsOf({ status }: Verdict): string | undefined {
  const stuck = status.findings.find(({ reason }) => headroomEffectOf(reason) === "stuck-pods");
  return stuck && `its new pods do not come up today (${stuck.reason}): see hpa-health check`;
}

/** These field managers reapply their manifests continuously. Helm does so only in an upgrade. */
const GITOPS_MANAGER = /^(argocd-(application-)?controller|kustomize-controller)$/;

/** If the tool is set to ignore the replicas, the HPA takes that field over at its first scaling and keeps it. */
function resetByGitOps({ target }: Facts): string | undefined {
  const manager = target?.asWritten?.replicasManagers.find((name) => GITOPS_MANAGER.test(name));
  // Whoever creates an object also owns the count that it got by default.
  if (!target || !manager || target.replicasInLastApplied === false) return undefined;
  return `${manager} sets spec.replicas of ${named(target)}, and may undo a scale-up; remove that field from the manifest`;
}

/**
 * A request or limit that changes by less than this factor, as under a VPA, leaves the number of pods about the same.
 */
const ALIKE_WITHIN = 1.25;

/** The demand is counted in pods of the measured size, so it does not hold if the next pod's size differs. */
function unlikeMeasured(facts: Facts, next: PodSpec): string | undefined {
  const measured = measuredPodSpec(facts);
  const sizesOf = (spec: PodSpec): number[] => [
    Number(limitOf(spec, WHOLE_POD_CPU) ?? Infinity),
    ...facts.hpa.metrics
      .filter(({ target }) => target.type === "Utilization")
      .map((metric) => Number(requestOrZero(spec, metric, facts.context.features))),
  ];
  const [before, after] = [sizesOf(measured ?? next), sizesOf(next)];
  const differs = before.some((one, index) => {
    const other = after[index] ?? one;
    return Math.max(one, other) > ALIKE_WITHIN * Math.min(one, other);
  });
  return differs
    ? "its next pod has other requests or another cpu limit than the pods that its load was measured on"
    : undefined;
}

/** Only admission resolves a PriorityClass to a priority, so the priority is taken from the live pod. */
function liveModel({ pods: { newest } }: Facts, { placements, admission }: Surroundings): GrowingWorkload["model"] {
  const live = newest && valueOf(placements)?.get(newest);
  if (!newest || !live) return undefined;
  const { priority, preempts } = live;
  return {
    pod: newest,
    placement: admission?.templatePlacement ? { ...admission.templatePlacement, priority, preempts } : live,
  };
}

function podRefusalOf(facts: Facts, spec: PodSpec, { admission, quotas }: Surroundings): GrowingWorkload["podRefusal"] {
  const outcome = admission?.pod;
  if (outcome?.state === "admitted") return undefined;
  const isRefused = outcome?.state === "refused";
  const message = isRefused ? outcome.message : limitRangeRefusal(limitRangesOf(facts), spec);
  const isFullQuota = isRefused && outcome.message.includes("exceeded quota:");
  // Quota admission runs last, so all other checks passed. If the full quota was read, the forecast reports it with the
  // amount that it lacks.
  if (!message || (isFullQuota && freeQuotaFor(valueOf(quotas) ?? [], spec)?.more === 0)) return undefined;
  return { limit: { kind: "Admission", name: "pod", message }, isFullQuota };
}

function scaleRefusalOf({ scale }: Admission): Cap | undefined {
  if (scale.state !== "refused" || scale.most === undefined) return undefined;
  return { replicas: scale.most, limit: { kind: "Admission", name: "scale", message: scale.message } };
}

function limitsClaims({ hard }: GrowingWorkload["quotas"][number]): boolean {
  return Object.keys(hard).some((key) => /(^|\/)(persistentvolumeclaims|requests\.storage)$/.test(key));
}

function freezeOf({ hpa, owners, target }: Facts, replicas: number): Cap | undefined {
  const causes = [
    target?.deleting && `${named(target)} is being deleted, and gets no more pods`,
    owners.pausedBy && `it is paused by the annotation ${owners.pausedBy}`,
    hpa.standIn && "KEDA has no HPA for it, so nothing scales it",
  ];
  const message = causes.find(Boolean);
  return message ? { replicas, limit: { kind: "MaxReplicas", name: hpa.name, message } } : undefined;
}
