// What the API server would do with the fields that people write and a diagnosis reads: refuse a wrong type, and drop
// a null. What only a server writes, such as a status, is taken as it comes.
import * as v from "valibot";
import { parseMilli } from "../../common/quantity.ts";
import { isMapping, isTemplateHole, type Mapping } from "./documents.ts";
import { textOf } from "./manifests.ts";

type Schema<Output = unknown> = v.GenericSchema<unknown, Output>;

const text = v.string("text, in quotes if it looks like a number or a boolean");
const mapping = v.custom<Mapping>((value) => isMapping(value) && !isTemplateHole(value), "a mapping");

function integer(least: number): Schema {
  const whole = v.pipe(v.number(), v.integer(), v.minValue(least), v.ltValue(2 ** 31));
  return v.message(whole, `a whole number from ${least} up, without quotes`);
}

/** Among requests and limits, a key without a value is stored as zero. */
const quantity = v.message(
  v.pipe(
    v.nullable(v.union([v.string(), v.number()]), "0"),
    v.check((written) => (parseMilli(written) ?? -1n) >= 0n),
    v.transform((written) => String(written).trim()),
  ),
  "a quantity such as 250m, 0.5 or 512Mi",
);

function oneOf(...choices: readonly string[]): Schema {
  return v.picklist(choices, `one of ${choices.join(", ")}`);
}

function listOf(item: Schema): Schema {
  return v.array(item, "a list");
}

/** Through a Map, since the library's own record drops a key such as "constructor", which is a valid label. */
function mapOf(entry: Schema): Schema {
  return v.pipe(
    mapping,
    v.transform((written) => new Map(Object.entries(written))),
    v.map(v.string(), entry),
    v.transform((checked) => Object.fromEntries(checked)),
  );
}

/** Fields that are not named pass unchecked. A required one that is empty counts as missing. */
function fields(schemas: Readonly<Record<string, Schema>>, required: readonly string[] = []): Schema<Mapping> {
  const isSet = ([key, value]: [string, unknown]): boolean =>
    value !== null && value !== undefined && (value !== "" || !required.includes(key));
  const entries = Object.entries(schemas).map(
    ([key, schema]) => [key, required.includes(key) ? schema : v.optional(schema)] as const,
  );
  return v.pipe(
    mapping,
    v.transform((written) => Object.fromEntries(Object.entries(written).filter(isSet))),
    v.looseObject(Object.fromEntries(entries)),
  );
}

const labels = mapOf(v.nullable(text, ""));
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

function objectWith(spec: Schema): Schema<Mapping> {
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

const target = v.pipe(
  fields(
    {
      type: oneOf("Utilization", "AverageValue", "Value"),
      averageUtilization: integer(1),
      averageValue: quantity,
      value: quantity,
    },
    ["type"],
  ),
  v.check(
    ({ averageUtilization, averageValue, value }) => (averageUtilization ?? averageValue ?? value) !== undefined,
    "has no value. Add averageUtilization, averageValue or value.",
  ),
);
const identifier = fields({ name: text }, ["name"]);
const namedSource = fields({ metric: identifier, target }, ["metric", "target"]);
const metric = v.pipe(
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
  v.check(
    (entry) => sourceField(entry.type) in entry,
    ({ input }) => `has no "${sourceField(input.type)}", which its type needs. Add it.`,
  ),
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
  v.pipe(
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
    v.check(
      ({ minReplicas = 1, maxReplicas }) => Number(minReplicas) <= Number(maxReplicas),
      "has minReplicas above maxReplicas, which Kubernetes refuses. Lower the one or raise the other.",
    ),
  ),
);
