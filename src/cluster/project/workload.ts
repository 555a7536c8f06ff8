import type {
  V1Deployment,
  V1DeploymentCondition,
  V1LabelSelector,
  V1RollingUpdateDeployment,
  V1Scale,
  V1StatefulSet,
} from "@kubernetes/client-node";
import type { ObjectCondition, ReplicaSet, Requirement, Workload } from "../../autoscaling/objects.ts";
import { parseSelector } from "../../autoscaling/selector.ts";
import type { KubeObject } from "../../kube/resource.ts";
import {
  findCondition,
  lastChangeOf,
  namespaceOf,
  projectCondition,
  projectName,
  projectOwner,
  projectTime,
  type RawCondition,
} from "./common.ts";
import { projectTemplate, type RawPodTemplate } from "./pod-spec.ts";
import { Pool, internText } from "./pool.ts";
import type { Raw } from "../../kube/raw.ts";

export type RawLabelSelector = Raw<V1LabelSelector>;

/** A Deployment, StatefulSet or ReplicaSet, or a custom resource of the same shape. */
export type RawWorkload = Raw<V1Deployment> & Raw<V1StatefulSet>;

export type RawScale = Raw<V1Scale>;

type GroupKind = Pick<Workload, "group" | "kind">;

export function projectWorkload(raw: RawWorkload, { group, kind }: GroupKind): Workload {
  const { metadata } = raw;
  const spec = raw.spec ?? {};
  const status = raw.status ?? {};
  const progressing = findCondition(status.conditions, "Progressing");
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    uid: metadata?.uid ?? "",
    group,
    kind,
    owner: projectOwner(metadata),
    generation: metadata?.generation,
    asked: spec.replicas ?? 1,
    statusReplicas: status.replicas ?? 0,
    selector: projectSelector(spec.selector),
    template: spec.template ? projectTemplate(spec.template) : undefined,
    claims: claimsOf(spec.template),
    changedAt: lastChangeOf(metadata),
    paused: spec.paused === true,
    rolloutStuck: progressing?.reason === "ProgressDeadlineExceeded",
    rolledOutAt: rolledOutAt(status.conditions),
    notProgressing: notProgressingOf(progressing),
    creationFailure: creationFailureOf(status.conditions),
    updateRevision: status.updateRevision,
    orderedReady: kind === "StatefulSet" && spec.podManagementPolicy !== "Parallel",
    rollingUpdate: spec.strategy?.rollingUpdate && projectRollingUpdate(spec.strategy.rollingUpdate),
    replicasInLastApplied: setsReplicas(metadata?.annotations?.["kubectl.kubernetes.io/last-applied-configuration"]),
    ...rareTraitsOf(raw, kind),
  };
}

/** Few workloads have these fields, and even an undefined field takes memory. */
function rareTraitsOf({ metadata, spec, status }: RawWorkload, kind: string): Partial<Workload> {
  const { replicas = 1, minReadySeconds, updateStrategy } = spec ?? {};
  const isUpdating = status?.currentRevision !== status?.updateRevision;
  return {
    ...(metadata?.deletionTimestamp && { deleting: true }),
    ...(kind === "StatefulSet" && minReadySeconds && { minReadyMs: minReadySeconds * 1000 }),
    ...(isUpdating && replicas < (updateStrategy?.rollingUpdate?.partition ?? 0) && { belowPartition: true }),
  };
}

export function projectScale({ metadata, spec, status }: RawScale, { group, kind }: GroupKind): Workload {
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    uid: metadata?.uid ?? "",
    group,
    kind,
    // A Scale leaves a zero out.
    asked: spec?.replicas ?? 0,
    statusReplicas: status?.replicas ?? 0,
    selector: parseSelector(status?.selector ?? ""),
  };
}

export function projectReplicaSet({ metadata, spec, status }: RawWorkload): ReplicaSet {
  return {
    name: metadata?.name ?? "",
    owner: projectOwner(metadata),
    template: projectTemplate(spec?.template),
    creationFailure: creationFailureOf(status?.conditions),
  };
}

/** Who last set `spec.replicas`. Several managers share a field when they apply the same value; the latest counts. */
export function replicasWriterOf({ metadata }: KubeObject): { manager?: string; viaScale: boolean } {
  const entry = metadata?.managedFields
    ?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:replicas"] !== undefined)
    .toSorted((a, b) => (a.time ?? "").localeCompare(b.time ?? ""))
    .at(-1);
  return { manager: entry?.manager, viaScale: entry?.subresource === "scale" };
}

const SET_OPERATORS: readonly Requirement["operator"][] = ["In", "NotIn", "Exists", "DoesNotExist"];

export function projectSelector(raw: RawLabelSelector | undefined): Workload["selector"] {
  const requirements = Object.entries(raw?.matchLabels ?? {}).map(([key, value]): Requirement => ({
    key,
    operator: "In",
    values: [value],
  }));
  for (const { key, operator: written, values } of raw?.matchExpressions ?? []) {
    const operator = SET_OPERATORS.find((known) => known === written);
    if (!key || !operator) return "malformed";
    requirements.push({ key: internText(key), operator, values: values ?? [] });
  }
  return requirements.length > 0 ? requirements : "missing";
}

const rollingUpdates = new Pool<Workload["rollingUpdate"]>();

function projectRollingUpdate({
  maxSurge = "25%",
  maxUnavailable = "25%",
}: Raw<V1RollingUpdateDeployment>): Workload["rollingUpdate"] {
  return rollingUpdates.share(`${maxSurge} ${maxUnavailable}`, () => ({
    maxSurge: String(maxSurge),
    maxUnavailable: String(maxUnavailable),
  }));
}

function claimsOf(template: RawPodTemplate | undefined): string[] | undefined {
  const volumes = template?.spec?.volumes;
  // A custom resource may mean something else by `volumes`.
  const listed: typeof volumes = Array.isArray(volumes) ? volumes : [];
  const claims = listed.flatMap((volume) => volume?.persistentVolumeClaim?.claimName ?? []);
  return claims.length > 0 ? claims.map(projectName) : undefined;
}

/** Scaling does not touch this condition, so its time stays that of the rollout. */
function rolledOutAt(conditions: readonly Raw<V1DeploymentCondition>[] | undefined): number | undefined {
  return projectTime(conditions?.find(({ reason }) => reason === "NewReplicaSetAvailable")?.lastUpdateTime);
}

function notProgressingOf(progressing: RawCondition | undefined): ObjectCondition | undefined {
  return progressing?.status === "False" ? projectCondition(progressing) : undefined;
}

function creationFailureOf(conditions: readonly RawCondition[] | undefined): ObjectCondition | undefined {
  const failure = findCondition(conditions, "ReplicaFailure");
  return failure?.status === "True" && failure.reason === "FailedCreate" ? projectCondition(failure) : undefined;
}

function setsReplicas(lastApplied: string | undefined): boolean | undefined {
  if (lastApplied === undefined) return undefined;
  if (!lastApplied.includes('"replicas"')) return false;
  try {
    return typeof (JSON.parse(lastApplied) as RawWorkload).spec?.replicas === "number";
  } catch {
    // Anyone may write anything into an annotation.
    return false;
  }
}
