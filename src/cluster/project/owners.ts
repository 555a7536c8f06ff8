import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import {
  type Canary,
  KEDA_ANNOTATIONS,
  type Rollout,
  type ScaledObject,
  type TriggerSummary,
} from "../../autoscaling/owners.ts";
import { targetField, workKindOfTrigger } from "../../autoscaling/triggers.ts";
import type { KubeObject } from "../../kube/resource.ts";
import {
  apiGroupOf,
  findCondition,
  identityOf,
  lastChangeOf,
  projectCondition,
  projectMessage,
  projectName,
  projectQuantity,
  projectTime,
  type RawCondition,
} from "./common.ts";
import type { RawPodTemplate } from "./pod-spec.ts";

interface RawTrigger {
  readonly type?: string;
  readonly name?: string;
  readonly metadata?: Readonly<Record<string, string | undefined>>;
}

interface RawScaledObject extends KubeObject {
  readonly spec?: {
    readonly scaleTargetRef?: { readonly apiVersion?: string; readonly kind?: string; readonly name?: string };
    readonly minReplicaCount?: number;
    readonly maxReplicaCount?: number;
    readonly idleReplicaCount?: number;
    readonly cooldownPeriod?: number;
    readonly fallback?: object;
    readonly advanced?: {
      readonly horizontalPodAutoscalerConfig?: { readonly name?: string };
      readonly scalingModifiers?: { readonly formula?: string };
    };
    readonly triggers?: readonly RawTrigger[];
  };
  readonly status?: {
    readonly conditions?: readonly RawCondition[];
    readonly health?: Readonly<Record<string, { readonly status?: string } | undefined>>;
  };
}

interface RawRollout extends KubeObject {
  readonly spec?: {
    readonly paused?: boolean;
    readonly strategy?: { readonly blueGreen?: object };
    readonly workloadRef?: { readonly kind?: string; readonly name?: string };
    readonly template?: RawPodTemplate;
  };
  readonly status?: {
    readonly phase?: string;
    readonly message?: string;
    readonly pauseConditions?: readonly { readonly reason?: string }[];
  };
}

interface RawCanary extends KubeObject {
  readonly spec?: {
    readonly autoscalerRef?: {
      readonly name?: string;
      readonly primaryScalerReplicas?: { readonly minReplicas?: number; readonly maxReplicas?: number };
    };
  };
}

/** What Go's ParseBool takes for false. */
const FALSE = /^(0|f|F|false|False|FALSE)$/;

const KEDA_DEFAULT_MAX = 100;
const KEDA_DEFAULT_COOLDOWN_SECONDS = 300;

/** It leaves out what KEDA writes at each poll, such as `lastActiveTime`, so that a poll causes no diagnosis. */
export function projectScaledObject({ metadata, spec, status }: RawScaledObject): ScaledObject {
  const annotations = metadata?.annotations ?? {};
  const isInForce = (name: string): boolean =>
    annotations[name] !== undefined && (name === KEDA_ANNOTATIONS.pausedReplicas || !FALSE.test(annotations[name]));
  return {
    kind: "ScaledObject",
    ...identityOf(metadata),
    ignoreReasons: annotations[IGNORE_REASONS_ANNOTATION],
    ignoreUntil: annotations[IGNORE_UNTIL_ANNOTATION],
    pauses: Object.values(KEDA_ANNOTATIONS).filter(isInForce),
    createdAt: projectTime(metadata?.creationTimestamp) ?? 0,
    specChangedAt: lastChangeOf({
      managedFields: metadata?.managedFields?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]),
    }),
    deleting: Boolean(metadata?.deletionTimestamp),
    hpaName: hpaNameOf({ metadata, spec }),
    ...scalingOf(spec),
    triggers: (spec?.triggers ?? []).map(projectTrigger),
    hasFormula: Boolean(spec?.advanced?.scalingModifiers?.formula),
    failingMetrics: failingMetricsOf({ spec, status }),
    triggerContainers: spec?.triggers?.map((trigger) => trigger.metadata?.containerName) ?? [],
    ready: projectCondition(findCondition(status?.conditions, "Ready")),
    active: projectCondition(findCondition(status?.conditions, "Active")),
    fallback: projectCondition(findCondition(status?.conditions, "Fallback")),
  };
}

function projectTrigger({ type, name, metadata }: RawTrigger): TriggerSummary {
  const written = { type: projectName(type), metadata: metadata ?? {} };
  return {
    type: written.type,
    name: projectName(name) || undefined,
    targetMilli: projectQuantity(written.metadata[targetField(written) ?? ""]) || undefined,
    reads: workKindOfTrigger(written),
  };
}

/** KEDA leaves `status.health` as it was when the fallback is removed. */
function failingMetricsOf({ spec, status }: RawScaledObject): string[] {
  if (!spec?.fallback) return [];
  return Object.entries(status?.health ?? {}).flatMap(([name, health]) => (health?.status === "Failing" ? name : []));
}

const OBJECT_NAME = /^(?=.{1,253}$)[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/;

/** Neither an HPA nor an HpaHealth can have a name that Kubernetes refuses, so the default name is used then. */
function hpaNameOf({ metadata, spec }: RawScaledObject): string {
  const chosen = projectName(spec?.advanced?.horizontalPodAutoscalerConfig?.name);
  return OBJECT_NAME.test(chosen) ? chosen : `keda-hpa-${metadata?.name}`;
}

function scalingOf(
  spec: RawScaledObject["spec"],
): Pick<ScaledObject, "targetRef" | "minReplicas" | "maxReplicas" | "idleReplicas" | "cooldownSeconds"> {
  const { apiVersion, kind, name } = spec?.scaleTargetRef ?? {};
  return {
    targetRef: {
      group: apiGroupOf(projectName(apiVersion) || "apps/v1"),
      kind: projectName(kind) || "Deployment",
      name: projectName(name),
    },
    minReplicas: spec?.minReplicaCount ?? 0,
    maxReplicas: spec?.maxReplicaCount ?? KEDA_DEFAULT_MAX,
    idleReplicas: spec?.idleReplicaCount ?? undefined,
    cooldownSeconds: spec?.cooldownPeriod ?? KEDA_DEFAULT_COOLDOWN_SECONDS,
  };
}

export function projectRollout(raw: RawRollout): Rollout {
  const { metadata, spec, status } = raw;
  return {
    kind: "Rollout",
    ...identityOf(metadata),
    haltedBy: haltOf(raw),
    says: status?.phase === "Paused" || status?.phase === "Degraded" ? projectMessage(status.message) : undefined,
    workloadRef: spec?.workloadRef?.kind === "Deployment" ? spec.workloadRef.name : undefined,
    containers: (["initContainers", "containers"] as const).flatMap((list) =>
      (spec?.template?.spec?.[list] ?? []).map(({ name = "", resources }, index) => ({
        name,
        path: `/spec/template/spec/${list}/${index}`,
        resources,
      })),
    ),
  };
}

function haltOf({ spec, status }: RawRollout): Rollout["haltedBy"] {
  if (spec?.strategy?.blueGreen) return undefined;
  if (spec?.paused) return "spec.paused";
  const inconclusive = status?.pauseConditions?.some(({ reason }) => reason === "InconclusiveAnalysisRun");
  return inconclusive ? "InconclusiveAnalysisRun" : undefined;
}

export function projectCanary({ metadata, spec }: RawCanary): Canary {
  const { minReplicas, maxReplicas } = spec?.autoscalerRef?.primaryScalerReplicas ?? {};
  return {
    kind: "Canary",
    ...identityOf(metadata),
    autoscalerName: spec?.autoscalerRef?.name,
    overrides: { minReplicas: typeof minReplicas === "number", maxReplicas: typeof maxReplicas === "number" },
  };
}
