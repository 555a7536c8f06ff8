// The HPA that KEDA would make of a ScaledObject.
import { isMapping, type Mapping } from "./documents.ts";
import { isHpa, isLive, type Manifest, textOf, valueAt } from "./manifests.ts";

const DEFAULT_MAX_REPLICAS = 100;
const TAKES_OVER = "scaledobject.keda.sh/transfer-hpa-ownership";
/** Each scaler has its own name for its target. */
const THRESHOLD_KEY = /^(?!activation)(.*threshold|.*length|.*count|target.*|.*value)$/i;

/** Adds an HPA for each ScaledObject, unless a dump holds the real one. */
export function withGeneratedHpas(manifests: readonly Manifest[]): Manifest[] {
  const keyOf = ({ namespace, name }: Manifest): string => `${namespace}/${name}`;
  const dumped = new Set(manifests.filter((manifest) => isHpa(manifest) && isLive(manifest)).map(keyOf));
  const generated = manifests
    .filter(({ group, kind }) => group === "keda.sh" && kind === "ScaledObject")
    .map(generatedHpa)
    .filter((hpa) => !dumped.has(keyOf(hpa)));
  const takenOver = new Set(
    generated.filter(({ body }) => valueAt(body, "metadata", "annotations", TAKES_OVER) === "true").map(keyOf),
  );
  return [...manifests.filter((manifest) => !(isHpa(manifest) && takenOver.has(keyOf(manifest)))), ...generated];
}

/** It takes any body, since the ScaledObject is validated only when its HPA is judged. */
function generatedHpa(scaledObject: Manifest): Manifest {
  const { body, apiVersion, kind } = scaledObject;
  const at = (...path: string[]): unknown => valueAt(body, "spec", ...path) ?? undefined;
  const name = textOf(at("advanced", "horizontalPodAutoscalerConfig", "name")) || `keda-hpa-${scaledObject.name}`;
  const triggers = at("triggers");
  const metadata = {
    name,
    namespace: scaledObject.namespace,
    labels: valueAt(body, "metadata", "labels"),
    annotations: valueAt(body, "metadata", "annotations"),
    ownerReferences: [{ apiVersion, kind, name: scaledObject.name, controller: true }],
  };
  const spec = {
    scaleTargetRef: {
      apiVersion: at("scaleTargetRef", "apiVersion") ?? "apps/v1",
      kind: at("scaleTargetRef", "kind") ?? "Deployment",
      name: at("scaleTargetRef", "name"),
    },
    // KEDA itself moves the workload between zero and one.
    minReplicas: at("minReplicaCount") || 1,
    maxReplicas: at("maxReplicaCount") ?? DEFAULT_MAX_REPLICAS,
    metrics: Array.isArray(triggers) ? triggers.map(metricOf) : [],
    behavior: at("advanced", "horizontalPodAutoscalerConfig", "behavior"),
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

function metricOf(trigger: unknown, index: number): Mapping {
  const [scaler, metadata] = [textOf(valueAt(trigger, "type")), valueAt(trigger, "metadata")];
  const type = valueAt(trigger, "metricType");
  if (scaler !== "cpu" && scaler !== "memory") {
    const settings = Object.entries(isMapping(metadata) ? metadata : {});
    const [, threshold = "1"] = settings.find(([key, value]) => THRESHOLD_KEY.test(key) && Number(value) > 0) ?? [];
    const target = type === "Value" ? { type, value: threshold } : { type: "AverageValue", averageValue: threshold };
    return { type: "External", external: { metric: { name: `s${index}-${scaler || "trigger"}` }, target } };
  }
  const [value, container] = [valueAt(metadata, "value"), valueAt(metadata, "containerName")];
  const target =
    (type ?? valueAt(metadata, "type")) === "AverageValue"
      ? { type: "AverageValue", averageValue: value }
      : { type: "Utilization", averageUtilization: /^\d+$/.test(textOf(value)) ? Number(value) : value };
  return container
    ? { type: "ContainerResource", containerResource: { name: scaler, container, target } }
    : { type: "Resource", resource: { name: scaler, target } };
}
