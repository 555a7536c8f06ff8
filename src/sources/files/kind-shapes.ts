// The fields that people write by hand. What only a server writes, such as a status, is taken as it comes.
import type { Mapping } from "./documents.ts";
import { textOf } from "./manifests.ts";
import { checked, fields, integer, listOf, mapOf, oneOf, quantity, type Shape, text } from "./shape.ts";

const labels = mapOf((value, path) => text(value ?? "", path));
const metadata = fields({ name: text, namespace: text, labels, annotations: fields({}) });
const quantities = mapOf(quantity);
const resources = fields({ requests: quantities, limits: quantities });
const containers = listOf(fields({ name: text, restartPolicy: text, resources }, ["name"]));
const podSpec = fields({ containers, initContainers: containers, resources, overhead: quantities }, ["containers"]);
const template = fields({ metadata: fields({ labels }), spec: podSpec }, ["spec"]);
const selector = fields({
  matchLabels: labels,
  matchExpressions: listOf(
    fields({ key: text, operator: oneOf("In", "NotIn", "Exists", "DoesNotExist"), values: listOf(text) }, [
      "key",
      "operator",
    ]),
  ),
});

function objectWith(spec: Shape): Shape {
  return fields({ metadata, spec }, ["metadata", "spec"]);
}

export const WORKLOAD = objectWith(fields({ replicas: integer(0), selector, template }, ["selector", "template"]));
export const LIMIT_RANGE = objectWith(
  fields({
    limits: listOf(
      fields({ type: text, default: quantities, defaultRequest: quantities, min: quantities, max: quantities }),
    ),
  }),
);

/** The field of a metric that holds its source, by the metric's type. */
export function sourceField(type: unknown): string {
  return textOf(type).replace(/^./, (initial) => initial.toLowerCase());
}

const target = checked(
  fields(
    {
      type: oneOf("Utilization", "AverageValue", "Value"),
      averageUtilization: integer(1),
      averageValue: quantity,
      value: quantity,
    },
    ["type"],
  ),
  ({ averageUtilization, averageValue, value }) =>
    (averageUtilization ?? averageValue ?? value) === undefined
      ? "has no value. Add averageUtilization, averageValue or value."
      : undefined,
);
const identifier = fields({ name: text }, ["name"]);
const namedSource = fields({ metric: identifier, target }, ["metric", "target"]);
const metric = checked(
  fields(
    {
      type: oneOf("Resource", "ContainerResource", "Pods", "Object", "External"),
      resource: fields({ name: text, target }, ["name", "target"]),
      containerResource: fields({ name: text, container: text, target }, ["name", "container", "target"]),
      pods: namedSource,
      object: namedSource,
      external: namedSource,
    },
    ["type"],
  ),
  (entry: Mapping) =>
    sourceField(entry.type) in entry ? undefined : `has no "${sourceField(entry.type)}", which its type needs. Add it.`,
);
const scalingRules = fields({
  stabilizationWindowSeconds: integer(0),
  selectPolicy: oneOf("Max", "Min", "Disabled"),
  tolerance: quantity,
  policies: listOf(
    fields({ type: oneOf("Pods", "Percent"), value: integer(1), periodSeconds: integer(1) }, [
      "type",
      "value",
      "periodSeconds",
    ]),
  ),
});

export const HPA_V1 = objectWith(fields({ targetCPUUtilizationPercentage: integer(1) }));
export const HPA_V2 = objectWith(
  checked(
    fields(
      {
        scaleTargetRef: fields({ apiVersion: text, kind: text, name: text }, ["kind", "name"]),
        minReplicas: integer(0),
        maxReplicas: integer(1),
        metrics: listOf(metric),
        behavior: fields({ scaleUp: scalingRules, scaleDown: scalingRules }),
      },
      ["scaleTargetRef", "maxReplicas"],
    ),
    ({ minReplicas, maxReplicas }) =>
      Number(minReplicas) > Number(maxReplicas)
        ? "has minReplicas above maxReplicas, which Kubernetes refuses. Lower the one or raise the other."
        : undefined,
  ),
);
