// What the API server accepts as an HPA. e2e/validation.test.ts compares it with the server.
import * as v from "valibot";
import { isLabelKey, isLabelValue } from "../../autoscaling/selector.ts";
import type { Mapping } from "../../common/mapping.ts";
import { textOf, valueAt } from "../files/manifests.ts";
import {
  anything,
  integer,
  arrayOf,
  mapOf,
  oneOf,
  onlyFields,
  quantity,
  type Schema,
  text,
  textThat,
  where,
} from "./schema-parts.ts";
import { LABEL_SELECTOR } from "./schemas.ts";

const MOST_PERIOD_SECONDS = 1800;
const MOST_WINDOW_SECONDS = 3600;

const DNS_LABEL = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const dnsLabel = textThat(
  (name) => name.length <= 63 && DNS_LABEL.test(name),
  "up to 63 lower-case letters, digits and hyphens",
);
const objectName = textThat(
  (name) => name.length <= 253 && name.split(".").every((part) => DNS_LABEL.test(part)),
  "up to 253 lower-case letters, digits, hyphens and dots",
);
const pathSegment = textThat((name) => !/^\.\.?$|[/%]/.test(name), "a name without / and %");
const labelKey = textThat(isLabelKey, "a key such as app or example.com/tier");
const labelValue = textThat(isLabelValue, "up to 63 letters, digits, hyphens, dots and underscores");

const SERVER_FIELDS = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
  "ownerReferences",
  "finalizers",
];
const metadata = where(
  onlyFields({
    name: objectName,
    generateName: text,
    namespace: v.union([v.literal(""), dnsLabel], "up to 63 lower-case letters, digits and hyphens"),
    labels: mapOf(v.nullable(labelValue, ""), labelKey),
    annotations: mapOf(v.nullable(text, "")),
    ...Object.fromEntries(SERVER_FIELDS.map((field) => [field, anything])),
  }),
  ({ name, generateName }) => Boolean(name ?? generateName),
  "has no name. Add one.",
);

export function objectWith(kind: string, spec: Schema, apiVersion: Schema = text): Schema<Mapping> {
  return onlyFields({ apiVersion, kind: v.literal(kind, kind), metadata, spec, status: anything }, [
    "metadata",
    "spec",
  ]);
}

/** The field of a metric that holds its source, by the metric's type. */
export function sourceField(type: unknown): string {
  return textOf(type).replace(/^./, (initial) => initial.toLowerCase());
}

/** The server asks for one of these values, whatever `type` says. */
function targetWith(values: readonly string[], { bothAllowed = false } = {}): Schema {
  const given = (target: Mapping): number => values.filter((field) => field in target).length;
  const target = onlyFields(
    {
      type: oneOf("Utilization", "AverageValue", "Value"),
      averageUtilization: integer(1),
      averageValue: quantity(1n),
      value: quantity(1n),
    },
    ["type"],
  );
  return where(
    target,
    (written) => given(written) === 1 || (bothAllowed && given(written) > 1),
    (written) =>
      given(written) === 0
        ? `has no ${values.join(" or ")}, which this kind of metric needs. Add it.`
        : `has both ${values.join(" and ")}. Keep one.`,
  );
}

const reference = onlyFields({ apiVersion: text, kind: pathSegment, name: pathSegment }, ["kind", "name"]);
const identifier = onlyFields({ name: pathSegment, selector: onlyFields(LABEL_SELECTOR) }, ["name"]);
const resourceTarget = targetWith(["averageUtilization", "averageValue"]);
const containerResourceName = textThat(
  (name) => /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/.test(name),
  "a resource such as cpu or memory",
);
const allOf = (schemas: Readonly<Record<string, Schema>>): Schema => onlyFields(schemas, Object.keys(schemas));

const SOURCES = {
  resource: allOf({ name: text, target: resourceTarget }),
  containerResource: allOf({ name: containerResourceName, container: dnsLabel, target: resourceTarget }),
  pods: allOf({ metric: identifier, target: targetWith(["averageValue"]) }),
  object: allOf({
    describedObject: reference,
    metric: identifier,
    target: targetWith(["value", "averageValue"], { bothAllowed: true }),
  }),
  external: allOf({ metric: identifier, target: targetWith(["value", "averageValue"]) }),
};

const metric = where(
  onlyFields({ type: oneOf("Resource", "ContainerResource", "Pods", "Object", "External"), ...SOURCES }, ["type"]),
  (entry) => Object.keys(SOURCES).every((source) => source in entry === (source === sourceField(entry.type))),
  (entry) =>
    sourceField(entry.type) in entry
      ? `has more than the "${sourceField(entry.type)}" of its type. Give each metric an entry of its own.`
      : `has no "${sourceField(entry.type)}", which its type needs. Add it.`,
);

const scalingRules = onlyFields({
  stabilizationWindowSeconds: integer(0, MOST_WINDOW_SECONDS),
  selectPolicy: oneOf("Max", "Min", "Disabled"),
  tolerance: quantity(0n),
  policies: arrayOf(
    allOf({ type: oneOf("Pods", "Percent"), value: integer(1), periodSeconds: integer(1, MOST_PERIOD_SECONDS) }),
    1,
  ),
});
export const behavior = onlyFields({ scaleUp: scalingRules, scaleDown: scalingRules });

const BOUNDS = { scaleTargetRef: reference, minReplicas: integer(0), maxReplicas: integer(1) };
const REQUIRED = ["scaleTargetRef", "maxReplicas"];

export const HPA_V1 = objectWith(
  "HorizontalPodAutoscaler",
  onlyFields({ ...BOUNDS, targetCPUUtilizationPercentage: integer(1) }, REQUIRED),
);

export const HPA_V2 = objectWith(
  "HorizontalPodAutoscaler",
  where(
    where(
      onlyFields({ ...BOUNDS, metrics: arrayOf(metric), behavior }, REQUIRED),
      ({ minReplicas = 1, maxReplicas }) => Number(minReplicas) <= Number(maxReplicas),
      "has minReplicas above maxReplicas, which Kubernetes refuses. Lower the one or raise the other.",
    ),
    ({ minReplicas, metrics }) =>
      minReplicas !== 0 || [metrics].flat().some((entry) => valueAt(entry, "object") ?? valueAt(entry, "external")),
    "has minReplicas: 0, which needs an Object or External metric. Raise it to 1.",
  ),
);
