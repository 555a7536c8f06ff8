// From an HPA's diagnosis to what the forecast takes.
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

/** What stands between an HPA and its new pods, as far as its source shows it. */
export interface Surroundings {
  readonly quotas: Input<GrowingWorkload["quotas"]>;
  /** Absent for files, of which no answer on nodes is asked. */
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

/** These apply their manifests again and again. Helm does so only in an upgrade. */
const GITOPS_MANAGER = /^(argocd-(application-)?controller|kustomize-controller)$/;

/** Where it is told to leave the count alone, the field passes to the HPA with the first scaling and stays there. */
function resetByGitOps({ target }: Facts): string | undefined {
  const manager = target?.asWritten?.replicasManagers.find((name) => GITOPS_MANAGER.test(name));
  // Whoever creates an object also owns the count that it got by default.
  if (!target || !manager || target.replicasInLastApplied === false) return undefined;
  return `${manager} sets spec.replicas of ${named(target)}, and may undo a scale-up; remove that field from the manifest`;
}

/** A request or a limit that moves by less, as under a VPA, leaves the count of pods about the same. */
const ALIKE_WITHIN = 1.25;

/** The demand is counted in pods like those that are measured. */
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

/** Only admission turns a template's PriorityClass into a priority, so that is the live pod's. */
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
  // Quotas are the last to be asked, and for a full one that was read the forecast can also say how much it lacks.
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
