// Converts the older forms of an HPA to autoscaling/v2, as the API server does.
import { messageOf } from "../../common/errors.ts";
import { FileError } from "../../common/place.ts";
import { HPA_V1, HPA_V2, sourceField } from "./autoscaler-schemas.ts";
import { conform, Unrendered } from "./conform.ts";
import { isMapping, type Mapping, mappingOf } from "../../common/mapping.ts";
import { type Manifest, valueAt } from "../files/manifests.ts";
import { hasPlaceholder, isTemplateHole } from "../files/placeholders.ts";
import { fillInFirst } from "../files/render-advice.ts";

export function asV2(manifest: Manifest): Mapping {
  return conform({ ...manifest, body: converted(manifest) }, HPA_V2);
}

function converted(manifest: Manifest): Mapping {
  switch (manifest.apiVersion) {
    case "autoscaling/v2":
    case "autoscaling/v2beta2":
      return manifest.body;
    case "autoscaling/v2beta1":
      return fromV2Beta1(manifest.body);
    case "autoscaling/v1":
      return fromV1(manifest);
    default:
      if (isTemplateHole(manifest.body.apiVersion) || hasPlaceholder(manifest.apiVersion))
        throw new Unrendered(
          manifest.place,
          `its apiVersion is not filled in. ${fillInFirst(manifest, manifest.body.apiVersion)}`,
        );
      throw new FileError(
        manifest.place,
        `no HorizontalPodAutoscaler has apiVersion "${manifest.apiVersion}". Use autoscaling/v2.`,
      );
  }
}

function fromV2Beta1(body: Mapping): Mapping {
  const spec = mappingOf(body.spec);
  const status = mappingOf(body.status);
  return {
    ...body,
    spec: { ...spec, metrics: listOf(spec.metrics).map(metricFromV1) },
    status: { ...status, currentMetrics: listOf(status.currentMetrics).map(readingFromV1) },
  };
}

/** autoscaling/v1 has fields for one CPU target, and carries all the rest as JSON in annotations. */
function fromV1(manifest: Manifest): Mapping {
  const body = conform(manifest, HPA_V1);
  const { targetCPUUtilizationPercentage, ...spec } = mappingOf(body.spec);
  const status = mappingOf(body.status);
  const cpu = (field: string, percent: unknown): Mapping[] =>
    typeof percent === "number" ? [{ type: "Resource", resource: { name: "cpu", [field]: percent } }] : [];
  const metrics = [
    ...listOf(annotated(manifest, "metrics")),
    ...cpu("targetAverageUtilization", targetCPUUtilizationPercentage),
  ].map(metricFromV1);
  const readings = listOf(
    annotated(manifest, "current-metrics") ?? cpu("currentAverageUtilization", status.currentCPUUtilizationPercentage),
  ).map(readingFromV1);
  return {
    ...body,
    spec: { ...spec, metrics, behavior: annotated(manifest, "behavior") ?? null },
    status: {
      ...status,
      currentMetrics: inOrderOf(metrics, readings),
      conditions: listOf(annotated(manifest, "conditions")),
    },
  };
}

function annotated({ body, place }: Manifest, name: string): unknown {
  const key = `autoscaling.alpha.kubernetes.io/${name}`;
  const json = valueAt(body, "metadata", "annotations", key);
  if (typeof json !== "string") return undefined;
  try {
    // The behavior annotation has Go's field names, such as ScaleUp.
    return JSON.parse(json.replace(/"[A-Z](?=\w*"\s*:)/g, (start) => start.toLowerCase())) as unknown;
  } catch (error) {
    throw new FileError(place, `annotation ${key}: ${messageOf(error)}. Make it valid JSON.`);
  }
}

/** The conversion moves the CPU metric to the end and leaves the readings in place, yet they pair up by position. */
function inOrderOf(metrics: readonly Mapping[], readings: readonly Mapping[]): readonly Mapping[] {
  if (readings.length !== metrics.length) return readings;
  const left = [...readings];
  return metrics.map((metric) => {
    const index = left.findIndex((reading) => identityOf(reading) === identityOf(metric));
    return (index >= 0 ? left.splice(index, 1)[0] : undefined) ?? { type: "" };
  });
}

function identityOf(entry: Mapping): string {
  const source = mappingOf(entry[sourceField(entry.type)]);
  return JSON.stringify([entry.type, source.name ?? valueAt(source, "metric", "name"), source.container]);
}

function metricFromV1(entry: unknown): Mapping {
  return withSource(entry, (source) => {
    const averageUtilization = source.targetAverageUtilization;
    const averageValue = source.targetAverageValue ?? source.averageValue;
    if (averageUtilization !== undefined) return { target: { type: "Utilization", averageUtilization } };
    if (averageValue !== undefined) return { target: { type: "AverageValue", averageValue } };
    return { target: { type: "Value", value: source.targetValue ?? null } };
  });
}

function readingFromV1(entry: unknown): Mapping {
  return withSource(entry, (source) => ({
    current: {
      averageUtilization: source.currentAverageUtilization,
      averageValue: source.currentAverageValue ?? source.averageValue,
      value: source.currentValue,
    },
  }));
}

function withSource(entry: unknown, valuesOf: (source: Mapping) => Mapping): Mapping {
  const { type = "", ...sources } = mappingOf(entry);
  const source = sources[sourceField(type)];
  if (!isMapping(source)) return { type };
  const { name, container, metricName, target: describedObject } = source;
  const identity = metricName === undefined ? { name, container } : { metric: { name: metricName }, describedObject };
  return { type, [sourceField(type)]: { ...identity, ...valuesOf(source) } };
}

function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}
