import { IGNORE_REASONS_ANNOTATION, IGNORE_UNTIL_ANNOTATION } from "../../api/hpa-health.ts";
import { DEFAULT_BEHAVIOR } from "../../autoscaling/controller.ts";
import type {
  Hpa,
  Metric,
  MetricReading,
  MetricTarget,
  MetricType,
  ScalingPolicy,
  ScalingRules,
} from "../../autoscaling/objects.ts";
import type { KubeObject, ObjectMeta } from "../../kube/resource.ts";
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
  type RawCondition,
  type RawQuantity,
} from "./common.ts";

interface RawValues {
  readonly averageUtilization?: number;
  readonly averageValue?: RawQuantity;
  readonly value?: RawQuantity;
}

interface RawMetricSource {
  readonly name?: string;
  readonly container?: string;
  readonly metric?: { readonly name?: string };
  readonly target?: RawValues & { readonly type?: string };
  readonly current?: RawValues;
}

const SOURCE_FIELDS = {
  Resource: "resource",
  ContainerResource: "containerResource",
  Pods: "pods",
  Object: "object",
  External: "external",
} as const satisfies Record<MetricType, string>;

/** An entry of `spec.metrics` or of `status.currentMetrics`. */
export type RawMetric = { readonly type?: string } & {
  readonly [Field in (typeof SOURCE_FIELDS)[MetricType]]?: RawMetricSource;
};

interface RawRules {
  readonly stabilizationWindowSeconds?: number;
  readonly selectPolicy?: ScalingRules["selectPolicy"];
  readonly policies?: readonly ScalingPolicy[];
  readonly tolerance?: RawQuantity;
}

/** In autoscaling/v2. */
export interface RawHpa extends KubeObject {
  readonly spec?: {
    readonly scaleTargetRef?: { readonly apiVersion?: string; readonly kind?: string; readonly name?: string };
    readonly minReplicas?: number;
    readonly maxReplicas?: number;
    readonly metrics?: readonly RawMetric[];
    readonly behavior?: { readonly scaleUp?: RawRules; readonly scaleDown?: RawRules };
  };
  readonly status?: {
    readonly currentReplicas?: number;
    readonly desiredReplicas?: number;
    readonly lastScaleTime?: string;
    readonly currentMetrics?: readonly RawMetric[];
    readonly conditions?: readonly RawCondition[];
  };
}

// The API server's default, which a manifest has not been given yet.
const DEFAULT_METRICS: readonly Metric[] = [
  { type: "Resource", name: "cpu", target: { type: "Utilization", percent: 80 } },
];
export function projectHpa({ metadata, spec, status }: RawHpa): Hpa {
  const { scaleTargetRef: reference, metrics, behavior } = spec ?? {};
  return {
    namespace: namespaceOf(metadata),
    name: metadata?.name ?? "",
    uid: metadata?.uid ?? "",
    createdAt: projectTime(metadata?.creationTimestamp) ?? 0,
    changedAt: lastChangeOf(metadata),
    owner: projectOwner(metadata),
    behaviorWrittenAt: lastChangeOf({
      managedFields: metadata?.managedFields?.filter(({ fieldsV1 }) => fieldsV1?.["f:spec"]?.["f:behavior"]),
    }),
    knative: knativeOf(metadata),
    ignoreReasons: metadata?.annotations?.[IGNORE_REASONS_ANNOTATION],
    ignoreUntil: metadata?.annotations?.[IGNORE_UNTIL_ANNOTATION],
    targetRef: {
      group: apiGroupOf(projectName(reference?.apiVersion)),
      kind: projectName(reference?.kind),
      name: projectName(reference?.name),
    },
    min: spec?.minReplicas ?? 1,
    max: spec?.maxReplicas ?? 0,
    metrics: metrics?.length ? metrics.map(projectMetric) : DEFAULT_METRICS,
    behavior: behavior
      ? {
          scaleUp: projectRules(behavior.scaleUp, DEFAULT_BEHAVIOR.scaleUp),
          scaleDown: projectRules(behavior.scaleDown, DEFAULT_BEHAVIOR.scaleDown),
        }
      : undefined,
    status: {
      currentReplicas: status?.currentReplicas ?? 0,
      desiredReplicas: status?.desiredReplicas ?? 0,
      lastScaleAt: projectTime(status?.lastScaleTime),
      readings: status?.currentMetrics?.map(projectReading) ?? [],
      ableToScale: projectCondition(findCondition(status?.conditions, "AbleToScale")),
      scalingActive: projectCondition(findCondition(status?.conditions, "ScalingActive")),
      scalingLimited: projectCondition(findCondition(status?.conditions, "ScalingLimited")),
    },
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

function projectMetric(raw: RawMetric): Metric {
  const { type } = raw;
  const source = isKnown(type) ? raw[SOURCE_FIELDS[type]] : undefined;
  const name = projectName(source?.name ?? source?.metric?.name ?? type);
  const target = isKnown(type) && source?.target ? effectiveTarget(type, source.target) : undefined;
  if (!isKnown(type) || !target) return { type: "Unrecognized", name, target: { type: "Value", milli: 0n } };
  return { type, name, container: containerOf(source), target };
}

/** The controller consults `target.type` for an Object metric only. Elsewhere the field that is set decides. */
function effectiveTarget(type: MetricType, raw: NonNullable<RawMetricSource["target"]>): MetricTarget | undefined {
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

function projectReading(raw: RawMetric): MetricReading {
  const source = isKnown(raw.type) ? raw[SOURCE_FIELDS[raw.type]] : undefined;
  return {
    type: raw.type ?? "",
    name: projectName(source?.name ?? source?.metric?.name),
    container: containerOf(source),
    utilization: source?.current?.averageUtilization ?? undefined,
    averageValue: projectQuantity(source?.current?.averageValue),
    value: projectQuantity(source?.current?.value),
  };
}

function containerOf(source: RawMetricSource | undefined): string | undefined {
  return projectName(source?.container) || undefined;
}

function projectRules(raw: RawRules | undefined, defaults: ScalingRules): ScalingRules {
  const tolerance = projectQuantity(raw?.tolerance);
  return {
    stabilizationWindowSeconds: raw?.stabilizationWindowSeconds ?? defaults.stabilizationWindowSeconds,
    selectPolicy: raw?.selectPolicy ?? defaults.selectPolicy,
    policies: raw?.policies ?? defaults.policies,
    tolerance: tolerance === undefined ? undefined : Number(tolerance) / 1000,
  };
}
