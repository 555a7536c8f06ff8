// The common form of a change, used from the advice that makes it to the printed patch or the edited file.
import type { Patch } from "../api/hpa-health.ts";
import { isMapping, type Mapping } from "../common/mapping.ts";
import { fieldAt, isList, type Path } from "./fields.ts";

/** An object in the namespace of the HPA. */
export type ObjectRef = Pick<Patch, "apiVersion" | "kind" | "name">;

/** An item of a list, which a file may have at another index than the cluster. */
export interface Item {
  readonly index: number;
  /** The fields that identify it, such as a container's name. */
  readonly match: Mapping;
}

export type Field = readonly (string | Item)[];

/** Without `from` the field was not set, and without `to` it is removed. */
export interface Change {
  readonly object: ObjectRef;
  readonly field: Field;
  readonly from?: unknown;
  readonly to?: unknown;
}

/** A value that the advice assumed. Without `value` the field was not set. */
export interface Premise {
  readonly object: ObjectRef;
  readonly field: Field;
  readonly value?: unknown;
}

/** The changes of one piece of advice. They are made together, and only if all of their premises still hold. */
export interface ChangeSet {
  readonly changes: readonly Change[];
  readonly restsOn: readonly Premise[];
}

const API_VERSIONS: Readonly<Record<string, string>> = {
  HorizontalPodAutoscaler: "autoscaling/v2",
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  ResourceQuota: "v1",
  Rollout: "argoproj.io/v1alpha1",
  ScaledObject: "keda.sh/v1alpha1",
  Canary: "flagger.app/v1beta1",
  Service: "serving.knative.dev/v1",
};

export function apiVersionOf(kind: string): string | undefined {
  return Object.hasOwn(API_VERSIONS, kind) ? API_VERSIONS[kind] : undefined;
}

/** Undefined for a kind whose shape we do not know. */
export function refOf({ kind, name }: Pick<ObjectRef, "kind" | "name">): ObjectRef | undefined {
  const apiVersion = apiVersionOf(kind);
  return apiVersion === undefined ? undefined : { apiVersion, kind, name };
}

export function isItem(step: string | Item | undefined): step is Item {
  return typeof step === "object";
}

/** The path with each list item at the index that it had when the advice was made. */
export function pathOf(field: Field): Path {
  return field.map((step) => (isItem(step) ? step.index : step));
}

/**
 * The path with each list item at the index that it has in this object. Undefined if an item is missing or ambiguous.
 */
export function pathIn(object: unknown, field: Field): Path | undefined {
  const path: (string | number)[] = [];
  for (const step of field) {
    const place = isItem(step) ? indexIn(fieldAt(object, path), step) : step;
    if (place === undefined) return undefined;
    path.push(place);
  }
  return path;
}

function indexIn(list: unknown, { index, match }: Item): number | undefined {
  const matching = isList(list) ? [...list.keys()].filter((at) => hasFields(list[at], match)) : [];
  return matching.length === 1 ? matching[0] : matching.find((at) => at === index);
}

function hasFields(value: unknown, wanted: unknown): boolean {
  return isMapping(wanted)
    ? Object.entries(wanted).every(([key, inner]) => hasFields(fieldAt(value, [key]), inner))
    : wanted === undefined || value === wanted;
}

/** Such as spec.template.spec.containers[web].resources. */
export function formatField(field: Field): string {
  const steps = field.map((step) => {
    if (!isItem(step)) return `.${step}`;
    const label = step.match.name ?? step.match.type;
    return `[${typeof label === "string" ? label : step.index}]`;
  });
  return steps.join("").slice(1);
}
