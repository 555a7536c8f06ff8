// What the API server would do with the fields that a diagnosis reads: refuse a wrong type, and drop a null.
import { UsageError } from "../../common/errors.ts";
import { plainText } from "../../common/plain-text.ts";
import { parseMilli } from "../../common/quantity.ts";
import { isMapping, type Mapping, RENDER_FIRST } from "./documents.ts";
import { formatPlace, type Manifest } from "./manifests.ts";

/** Returns the value as the API server would store it, or throws a Mismatch. */
export type Shape = (value: unknown, path: string) => unknown;

class Mismatch extends Error {}

/** The object lacks a field that it must have, as a kustomize patch does. */
export class IncompleteObject extends UsageError {}

export function conform({ body, kind, name, place }: Manifest, shape: Shape): Mapping {
  try {
    return shape(body, "") as Mapping;
  } catch (error) {
    if (!(error instanceof Mismatch || error instanceof IncompleteObject)) throw error;
    const message = `${formatPlace(place)}: ${kind}${name && ` "${plainText(name)}"`}: ${error.message}`;
    throw error instanceof Mismatch ? new UsageError(message) : new IncompleteObject(message);
  }
}

function mismatch(value: unknown, path: string, expected: string): never {
  // YAML reads {{ .Values.x }} as a mapping whose only key is a mapping.
  if (isMapping(value) && "[object Object]" in value) throw new Mismatch(`${path} is {{ … }}. ${RENDER_FIRST}`);
  const collection = Array.isArray(value) ? "a list" : "a mapping";
  const found = typeof value === "object" && value !== null ? collection : plainText(JSON.stringify(value), 60);
  throw new Mismatch(`${path} is ${found}, which Kubernetes refuses. Make it ${expected}.`);
}

export const text: Shape = (value, path) =>
  typeof value === "string" ? value : mismatch(value, path, "text, in quotes if it looks like a number or a boolean");

export function integer(least: number): Shape {
  return (value, path) =>
    typeof value === "number" && Number.isInteger(value) && value >= least && value < 2 ** 31
      ? value
      : mismatch(value, path, `a whole number from ${least} up, without quotes`);
}

export const quantity: Shape = (value, path) => {
  // Among requests and limits, a key without a value is stored as zero.
  const written = typeof value === "string" || typeof value === "number" ? String(value).trim() : value === null && "0";
  return written !== false && (parseMilli(written) ?? -1n) >= 0n
    ? written
    : mismatch(value, path, "a quantity such as 250m, 0.5 or 512Mi");
};

export function oneOf(...choices: readonly string[]): Shape {
  return (value, path) =>
    choices.some((choice) => choice === value) ? value : mismatch(value, path, `one of ${choices.join(", ")}`);
}

export function listOf(item: Shape): Shape {
  return (value, path) =>
    Array.isArray(value)
      ? value.map((entry, index) => item(entry, `${path}[${index}]`))
      : mismatch(value, path, "a list");
}

export function mapOf(entry: Shape): Shape {
  return (value, path) =>
    Object.fromEntries(Object.entries(mapping(value, path)).map(([key, item]) => [key, entry(item, `${path}.${key}`)]));
}

/** Fields that are not named pass unchecked. */
export function fields(shapes: Readonly<Record<string, Shape>>, required: readonly string[] = []): Shape {
  return (value, path) => {
    const pathOf = (key: string): string => (path === "" ? key : `${path}.${key}`);
    const stored = Object.fromEntries(
      Object.entries(mapping(value, path)).filter(([, item]) => item !== null && item !== undefined),
    );
    for (const [key, shape] of Object.entries(shapes)) {
      if (key in stored) stored[key] = shape(stored[key], pathOf(key));
    }
    const missing = required.find((key) => stored[key] === undefined || stored[key] === "");
    if (missing === undefined) return stored;
    throw new IncompleteObject(
      `${pathOf(missing)} is missing. Add it or, if this is a patch, check the output of kustomize build.`,
    );
  };
}

/** Adds a rule that spans fields. It returns what is wrong and the mend, if anything is. */
export function checked(shape: Shape, faultOf: (value: Mapping) => string | undefined): Shape {
  return (value, path) => {
    const stored = mapping(shape(value, path), path);
    const fault = faultOf(stored);
    if (fault !== undefined) throw new Mismatch(`${path} ${fault}`);
    return stored;
  };
}

function mapping(value: unknown, path: string): Mapping {
  return isMapping(value) && !("[object Object]" in value) ? value : mismatch(value, path, "a mapping");
}
