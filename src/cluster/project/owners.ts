import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import { type Canary, KEDA_ANNOTATIONS, type Rollout, type ScaledObject } from "../../autoscaling/owners.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { findCondition, identityOf, projectCondition, type RawCondition } from "./common.ts";
import type { RawPodTemplate } from "./pod.ts";

interface RawScaledObject extends KubeObject {
  readonly spec?: { readonly triggers?: readonly { readonly metadata?: { readonly containerName?: string } }[] };
  readonly status?: { readonly conditions?: readonly RawCondition[] };
}

interface RawRollout extends KubeObject {
  readonly spec?: {
    readonly paused?: boolean;
    readonly strategy?: { readonly blueGreen?: object };
    readonly workloadRef?: { readonly kind?: string; readonly name?: string };
    readonly template?: RawPodTemplate;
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
    triggerContainers: spec?.triggers?.map((trigger) => trigger.metadata?.containerName) ?? [],
    ready: projectCondition(findCondition(status?.conditions, "Ready")),
    fallback: projectCondition(findCondition(status?.conditions, "Fallback")),
  };
}

export function projectRollout({ metadata, spec }: RawRollout): Rollout {
  return {
    kind: "Rollout",
    ...identityOf(metadata),
    ignoresReplicas: spec?.paused === true && !spec.strategy?.blueGreen,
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

export function projectCanary({ metadata, spec }: RawCanary): Canary {
  const { minReplicas, maxReplicas } = spec?.autoscalerRef?.primaryScalerReplicas ?? {};
  return {
    kind: "Canary",
    ...identityOf(metadata),
    autoscalerName: spec?.autoscalerRef?.name,
    overrides: { minReplicas: typeof minReplicas === "number", maxReplicas: typeof maxReplicas === "number" },
  };
}
