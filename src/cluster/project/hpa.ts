import type {
  V2HorizontalPodAutoscaler,
  V2HorizontalPodAutoscalerStatus,
  V2HPAScalingRules,
  V2MetricSpec,
  V2MetricStatus,
  V2MetricTarget,
} from "@kubernetes/client-node";
import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import { DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type {
  Hpa,
  HpaStatus,
  Metric,
  MetricReading,
  MetricTarget,
  MetricType,
  ScalingPolicy,
  ScalingRules,
} from "../../autoscaling/objects.ts";
import type { ObjectMeta } from "../../kube/resource.ts";
import {
  findCondition,
  apiGroupOf,
  lastChangeOf,
  namespaceOf,
  projectCondition,
  projectName,
  projectOwner,
  projectQuantity,
  projectTime,
} from "./common.ts";
import type { Raw, RawQuantity } from "../../kube/raw.ts";

export type RawHpa = Raw<V2HorizontalPodAutoscaler>;

const SOURCE_FIELDS = {
  Resource: "resource",
  ContainerResource: "containerResource",
  Pods: "pods",
  Object: "object",
  External: "external",
} as const satisfies Record<MetricType, string>;

/** Each type's source has some of the fields of these two. */
type Source<Entry extends Raw<V2MetricSpec | V2MetricStatus>> =
  Partial<Entry["containerResource"] & Entry["object"]> | undefined;

// The API server's default, which a manifest has not been given yet.
const DEFAULT_METRICS: readonly Metric[] = [
  { type: "Resource", name: "cpu", target: { type: "Utilization", percent: 80 } },
];

export function projectHpa({ metadata, spec, status }: RawHpa): Hpa {
  const { scaleTargetRef: reference, minReplicas, maxReplicas, metrics, behavior } = spec ?? {};
  const { name, uid, creationTimestamp, managedFields, annotations } = metadata ?? {};
  return {
    namespace: namespaceOf(metadata),
    name: name ?? "",
    uid: uid ?? "",
    createdAt: projectTime(creationTimestamp) ?? 0,
    changedAt: lastChangeOf(metadata),
    owner: projectOwner(metadata),
    behaviorWrittenAt: lastChangeOf({
      managedFields: managedFields?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:behavior"]),
    }),
    knative: knativeOf(metadata),
    ignoreReasons: annotations?.[IGNORE_REASONS_ANNOTATION],
    ignoreUntil: annotations?.[IGNORE_UNTIL_ANNOTATION],
    targetRef: {
      group: apiGroupOf(projectName(reference?.apiVersion)),
      kind: projectName(reference?.kind),
      name: projectName(reference?.name),
    },
    min: minReplicas ?? 1,
    max: maxReplicas ?? 0,
    metrics: metrics?.length ? metrics.map(projectMetric) : DEFAULT_METRICS,
    behavior: behavior
      ? {
          scaleUp: projectRules(behavior.scaleUp, DEFAULT_BEHAVIOR.scaleUp),
          scaleDown: projectRules(behavior.scaleDown, DEFAULT_BEHAVIOR.scaleDown),
        }
      : undefined,
    status: projectStatus(status ?? {}),
  };
}

function projectStatus(status: Raw<V2HorizontalPodAutoscalerStatus>): HpaStatus {
  return {
    currentReplicas: status.currentReplicas ?? 0,
    desiredReplicas: status.desiredReplicas ?? 0,
    lastScaleAt: projectTime(status.lastScaleTime),
    readings: status.currentMetrics?.map(projectReading) ?? [],
    ableToScale: projectCondition(findCondition(status.conditions, "AbleToScale")),
    scalingActive: projectCondition(findCondition(status.conditions, "ScalingActive")),
    scalingLimited: projectCondition(findCondition(status.conditions, "ScalingLimited")),
    ...(findCondition(status.conditions, "ScaledToZero")?.status === "True" && { scaledToZero: true }),
  };
}

/** Knative hands a revision's labels and annotations down to its HPA. */
function knativeOf(metadata: ObjectMeta | undefined): Hpa["knative"] {
  if (projectOwner(metadata)?.group !== "autoscaling.internal.knative.dev") return undefined;
  const [name, olderName] = ["autoscaling.knative.dev/max-scale", "autoscaling.knative.dev/maxScale"];
  const annotations = metadata?.annotations ?? {};
  return {
    service: metadata?.labels?.["serving.knative.dev/service"],
    maxScaleAnnotation: olderName in annotations && !(name in annotations) ? olderName : name,
  };
}

function isKnown(type: string | undefined): type is MetricType {
  return Object.hasOwn(SOURCE_FIELDS, type ?? "");
}

function projectMetric(raw: Raw<V2MetricSpec>): Metric {
  const { type } = raw;
  const source: Source<typeof raw> = isKnown(type) ? raw[SOURCE_FIELDS[type]] : undefined;
  const name = projectName(source?.name ?? source?.metric?.name ?? type);
  const target = isKnown(type) && source?.target ? effectiveTarget(type, source.target) : undefined;
  if (!isKnown(type) || !target) return { type: "Unrecognized", name, target: { type: "Value", milli: 0n } };
  const metric = { type, name, container: containerOf(source), target };
  const object = source?.describedObject;
  return object
    ? { ...metric, describedObject: { kind: projectName(object.kind), name: projectName(object.name) } }
    : metric;
}

/** The controller consults `target.type` for an Object metric only. Elsewhere the field that is set decides. */
function effectiveTarget(type: MetricType, raw: Raw<V2MetricTarget>): MetricTarget | undefined {
  const average = quantityTarget("AverageValue", raw.averageValue);
  const value = quantityTarget("Value", raw.value);
  switch (type) {
    case "Resource":
    case "ContainerResource":
      return average ?? (raw.averageUtilization ? { type: "Utilization", percent: raw.averageUtilization } : undefined);
    case "Pods":
      return average;
    case "External":
      return average ?? value;
    case "Object":
      return [average, value].find((target) => target && target.type === raw.type);
  }
}

function quantityTarget(type: "AverageValue" | "Value", quantity: RawQuantity | undefined): MetricTarget | undefined {
  const milli = projectQuantity(quantity);
  return milli ? { type, milli } : undefined;
}

function projectReading(raw: Raw<V2MetricStatus>): MetricReading {
  const source: Source<typeof raw> = isKnown(raw.type) ? raw[SOURCE_FIELDS[raw.type]] : undefined;
  return {
    type: raw.type ?? "",
    name: projectName(source?.name ?? source?.metric?.name),
    container: containerOf(source),
    utilization: source?.current?.averageUtilization ?? undefined,
    averageValue: projectQuantity(source?.current?.averageValue),
    value: projectQuantity(source?.current?.value),
  };
}

function containerOf(source: { readonly container?: string } | undefined): string | undefined {
  return projectName(source?.container) || undefined;
}

function projectRules(raw: Raw<V2HPAScalingRules> | undefined, defaults: ScalingRules): ScalingRules {
  const tolerance = projectQuantity(raw?.tolerance);
  return {
    stabilizationWindowSeconds: raw?.stabilizationWindowSeconds ?? defaults.stabilizationWindowSeconds,
    // The generated types have no enums. The API server has checked these, and so has the reader of files.
    selectPolicy: (raw?.selectPolicy as ScalingRules["selectPolicy"] | undefined) ?? defaults.selectPolicy,
    policies: (raw?.policies as readonly ScalingPolicy[] | undefined) ?? defaults.policies,
    tolerance: tolerance === undefined ? undefined : Number(tolerance) / 1000,
  };
}
