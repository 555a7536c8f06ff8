// The fields of other objects that a diagnosis reads. What only a server writes, such as a status, is not validated.
import * as v from "valibot";
import type { Mapping } from "../../common/mapping.ts";
import { fields, integer, arrayOf, mapOf, oneOf, quantity, type Schema, text } from "./schema-parts.ts";

const labels = mapOf(v.nullable(text, ""));
const metadata = fields({ name: text, namespace: text, labels, annotations: fields({}) });
const quantities = mapOf(quantity(0n));
const resources = fields({ requests: quantities, limits: quantities });
const containers = arrayOf(fields({ name: text, restartPolicy: text, resources }, ["name"]));
const podSpec = fields({ containers, initContainers: containers, resources, overhead: quantities }, ["containers"]);
const template = fields({ metadata: fields({ labels }), spec: podSpec }, ["spec"]);
const requirement = fields(
  { key: text, operator: oneOf("In", "NotIn", "Exists", "DoesNotExist"), values: arrayOf(text) },
  ["key", "operator"],
);

export const LABEL_SELECTOR = { matchLabels: labels, matchExpressions: arrayOf(requirement) };

function objectWith(spec: Schema): Schema<Mapping> {
  return fields({ metadata, spec }, ["metadata", "spec"]);
}

export const WORKLOAD = objectWith(
  fields({ replicas: integer(0), selector: fields(LABEL_SELECTOR), template }, ["selector", "template"]),
);

export const LIMIT_RANGE = objectWith(
  fields({
    limits: arrayOf(
      fields({ type: text, default: quantities, defaultRequest: quantities, min: quantities, max: quantities }),
    ),
  }),
);
