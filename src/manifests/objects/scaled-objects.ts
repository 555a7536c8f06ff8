// The HPA that KEDA would make of a ScaledObject.
import { KEDA_ANNOTATIONS } from "../../autoscaling/owners.ts";
import { targetOfTrigger } from "../../autoscaling/triggers.ts";
import { projectScaledObject } from "../../cluster/project/owners.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { isHpa, isLive, isScaledObject, type Manifest, textOf, textsIn, valueAt } from "../files/manifests.ts";

export const DEFAULT_MAX_REPLICAS = 100;
const TAKES_OVER = "scaledobject.keda.sh/transfer-hpa-ownership";
/** For a scaler that we do not know, since each has its own name for its target. */
const THRESHOLD_KEY = /^(?!activation)(.*threshold|.*length|.*count|target.*|.*value)$/i;

/** Adds an HPA for each ScaledObject, unless a dump holds the real one. */
export function withGeneratedHpas(manifests: readonly Manifest[]): Manifest[] {
  const keyOf = ({ namespace, name }: Pick<Manifest, "namespace" | "name">): string => `${namespace}/${name}`;
  const dumped = manifests.filter((manifest) => isHpa(manifest) && isLive(manifest));
  const taken = new Set(dumped.map(keyOf));
  const served = new Set(dumped.map((hpa) => keyOf({ ...hpa, name: scaledObjectNameOf(hpa) ?? "" })));
  const generated = manifests
    .filter((one) => isScaledObject(one) && !valueAt(one.body, "metadata", "deletionTimestamp"))
    .map((one) => ({ ...generatedHpa(one), standsIn: isLive(one) && (dumped.length > 0 || saysItHasNoHpa(one)) }))
    .filter((hpa) => !taken.has(keyOf(hpa)) && !served.has(keyOf(hpa.generatedFrom)));
  const takenOver = new Set(
    generated.filter(({ body }) => valueAt(body, "metadata", "annotations", TAKES_OVER) === "true").map(keyOf),
  );
  return [...manifests.filter((manifest) => !(isHpa(manifest) && takenOver.has(keyOf(manifest)))), ...generated];
}

/** Of an HPA, dumped or generated. */
export function scaledObjectNameOf({ body }: Manifest): string | undefined {
  const owner = [valueAt(body, "metadata", "ownerReferences")]
    .flat()
    .find((one) => valueAt(one, "kind") === "ScaledObject");
  return textOf(valueAt(owner, "name")) || undefined;
}

/** A dump without any HPA may only have left them out. */
function saysItHasNoHpa({ body }: Manifest): boolean {
  const pauses = pausesIn(valueAt(body, "metadata", "annotations"));
  const isPaused = pauses.includes(KEDA_ANNOTATIONS.paused) || pauses.includes(KEDA_ANNOTATIONS.pausedReplicas);
  return isPaused || !valueAt(body, "status", "hpaName");
}

function pausesIn(annotations: unknown): readonly string[] {
  return projectScaledObject({ metadata: { annotations: textsIn(annotations) } }).pauses;
}

/** It takes any body, since the ScaledObject is validated only when its HPA is judged. */
function generatedHpa(scaledObject: Manifest): Manifest & { readonly generatedFrom: Manifest } {
  const { body, apiVersion, kind } = scaledObject;
  const at = (...path: string[]): unknown => valueAt(body, "spec", ...path) ?? undefined;
  const name = hpaNameOf(body);
  const metadata = {
    name,
    namespace: scaledObject.namespace,
    labels: valueAt(body, "metadata", "labels"),
    annotations: valueAt(body, "metadata", "annotations"),
    ownerReferences: [{ apiVersion, kind, name: scaledObject.name, controller: true }],
  };
  const spec = {
    scaleTargetRef: {
      apiVersion: at("scaleTargetRef", "apiVersion") || "apps/v1",
      kind: at("scaleTargetRef", "kind") || "Deployment",
      name: at("scaleTargetRef", "name"),
    },
    // KEDA itself moves the workload between zero and one.
    minReplicas: at("minReplicaCount") || 1,
    maxReplicas: at("maxReplicaCount") ?? DEFAULT_MAX_REPLICAS,
    metrics: metricsOf([at("triggers") ?? []].flat(), at("advanced", "scalingModifiers")),
    behavior: withPauses(at("advanced", "horizontalPodAutoscalerConfig", "behavior"), metadata.annotations),
  };
  return {
    ...scaledObject,
    apiVersion: "autoscaling/v2",
    group: "autoscaling",
    kind: "HorizontalPodAutoscaler",
    name,
    body: { metadata, spec },
    generatedFrom: scaledObject,
  };
}

export function hpaNameOf(scaledObject: Mapping): string {
  const given = valueAt(scaledObject, "spec", "advanced", "horizontalPodAutoscalerConfig", "name");
  return textOf(given) || `keda-hpa-${textOf(valueAt(scaledObject, "metadata", "name"))}`;
}

/** KEDA pauses one direction by disabling it in the HPA's behavior. */
function withPauses(behavior: unknown, annotations: unknown): unknown {
  const pauses = pausesIn(annotations);
  return (["scaleUp", "scaleDown"] as const)
    .filter((direction) => pauses.includes(KEDA_ANNOTATIONS[direction]))
    .reduce(
      (all, direction) => ({
        ...mappingOf(all),
        [direction]: { ...mappingOf(valueAt(all, direction)), selectPolicy: "Disabled" },
      }),
      behavior,
    );
}

/** A formula makes one metric of all the triggers but cpu and memory. */
function metricsOf(triggers: readonly unknown[], modifiers: unknown): Mapping[] {
  const { formula, target, metricType } = mappingOf(modifiers);
  if (!formula)
    return triggers.map((one, index) => (isResourceTrigger(one) ? resourceOf(one) : externalOf(one, index)));
  return [
    externalMetric("composite-metric", metricType, target),
    ...triggers.filter(isResourceTrigger).map(resourceOf),
  ];
}

export function isResourceTrigger(trigger: unknown): boolean {
  return valueAt(trigger, "type") === "cpu" || valueAt(trigger, "type") === "memory";
}

function externalOf(trigger: unknown, index: number): Mapping {
  const [type, metadata] = [textOf(valueAt(trigger, "type")), textsIn(valueAt(trigger, "metadata"))];
  const guesses = Object.entries(metadata).flatMap(([key, value]) => (THRESHOLD_KEY.test(key) ? value : []));
  const threshold = [targetOfTrigger({ type, metadata }), ...guesses].find((value) => Number(value) > 0) ?? "1";
  return externalMetric(`s${index}-${type || "trigger"}`, valueAt(trigger, "metricType"), threshold);
}

function externalMetric(name: string, type: unknown, amount: unknown): Mapping {
  const target = type === "Value" ? { type, value: amount } : { type: "AverageValue", averageValue: amount };
  return { type: "External", external: { metric: { name }, target } };
}

function resourceOf(trigger: unknown): Mapping {
  const { type: name, metricType, metadata } = mappingOf(trigger);
  const { type, value, containerName: container } = mappingOf(metadata);
  const target =
    (metricType ?? type) === "AverageValue"
      ? { type: "AverageValue", averageValue: value }
      : { type: "Utilization", averageUtilization: /^\d+$/.test(textOf(value)) ? Number(value) : value };
  return container
    ? { type: "ContainerResource", containerResource: { name, container, target } }
    : { type: "Resource", resource: { name, target } };
}
