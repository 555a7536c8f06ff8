// Finds the value behind a field. Helm does not tell, so each value that it might be gets a marker, and the field shows which.
import { isDeepStrictEqual } from "node:util";
import { isMapping } from "../../common/mapping.ts";
import { type Assignment, fieldAt, fieldsOf, isSame, type Path, withAssignments } from "../../changes/fields.ts";

/** Below a million, since Helm prints larger numbers with an exponent. */
const FIRST_MARKER = 710_001;

/** Keys of the mappings in which a chart keeps the settings of an autoscaler or a container. */
const NEIGHBOURS = /^(m(in|ax)Replica(s|Count)|replicaCount|image)$/;

export interface TracedObject {
  /** All that the templates see. */
  readonly values: unknown;
  /** As it is rendered with those. */
  readonly object: unknown;
  /** The same object with other values. Undefined if the chart refuses them, or leaves the object out. */
  readonly renderWith: (values: unknown) => Promise<unknown>;
}

/** The change of a value that should bring about a change of a field. It is yet to be proven. */
export async function trace(subject: TracedObject, { path, to }: Assignment): Promise<Assignment | undefined> {
  const { values, object } = subject;
  const direct =
    (await marked(subject, { path, to }, copied(values, object, path))) ??
    (to === undefined ? undefined : await marked(subject, { path, to }, guessed(values, path)));
  if (direct) return { path: direct, to: typedAs(fieldAt(values, direct), to) };
  if (to !== undefined) return undefined;

  // A template that writes a whole metric around one number leaves it out when that number is null.
  for (const inner of fieldsOf(fieldAt(object, path), path).filter(({ value }) => isAmount(value))) {
    const found = await marked(subject, { path: inner.path }, copied(values, object, inner.path));
    if (found) return { path: found };
  }
  return undefined;
}

/**
 * A value of its own for a field that falls back on another one, as `.Values.min | default .Values.replicas` does.
 * No values show such a key, so it is looked for among the `names` that the templates read.
 */
export async function traceUnset(
  subject: TracedObject,
  change: Assignment,
  names: readonly Path[],
): Promise<Assignment | undefined> {
  const unset = [...guessed(subject.values, change.path), ...names].filter(
    (path) => !fieldAt(subject.values, path) && fieldAt(subject.values, path) !== false,
  );
  const path = await marked(subject, change, unset);
  return path && { path, to: change.to };
}

/** The places in the values which equal the field, or stand at the same place in a copy of something around it. */
function copied(values: unknown, object: unknown, path: Path): Path[] {
  const all = fieldsOf(values);
  return path.flatMap((_, index) => {
    const rendered = fieldAt(object, path.slice(0, index + 1));
    if (rendered === undefined || rendered === null || isDeepStrictEqual(rendered, {})) return [];
    const isCopy = (value: unknown): boolean => isDeepStrictEqual(asText(value) ?? value, asText(rendered) ?? rendered);
    return all.filter(({ value }) => isCopy(value)).map((field) => [...field.path, ...path.slice(index + 1)]);
  });
}

/** For a field that no value sets yet: the end of its path, under a key of that name or beside the usual settings. */
function guessed(values: unknown, path: Path): Path[] {
  const tail = path.slice(path.findLastIndex((step) => typeof step === "number" || step === "spec") + 1);
  const endings = tail
    .map((_, index) => tail.slice(index))
    .filter(([head]) => head !== "metadata" && head !== "template");
  return fieldsOf(values).flatMap(({ path: home, value }) => {
    if (!isMapping(value)) return [];
    const keys = Object.keys(value);
    const isUsual =
      home.length === 0 || /autoscal|hpa|keda/i.test(String(home.at(-1))) || keys.some((key) => NEIGHBOURS.test(key));
    return endings.flatMap(([head = "", ...rest]) => {
      // As podAnnotations is for annotations.
      const alike = keys.filter((key) => key.toLowerCase().endsWith(String(head).toLowerCase()));
      const isSetting = head === tail[0] || head === "behavior";
      const heads = new Set([...(isUsual && isSetting ? [head] : []), ...(isSetting || rest.length > 0 ? alike : [])]);
      return [...heads].map((key) => [...home, key, ...rest]);
    });
  });
}

/** The one of the candidates whose marker shows in the field. */
async function marked(
  subject: TracedObject,
  change: Assignment,
  candidates: readonly Path[],
): Promise<Path | undefined> {
  const { values, object, renderWith } = subject;
  const distinct = [...new Map(candidates.map((path) => [JSON.stringify(path), path])).values()];
  if (distinct.length === 0) return undefined;
  const markers = distinct.map((path, index) => ({ path, to: typedAs(fieldAt(values, path), FIRST_MARKER + index) }));
  const rendered = await renderWith(withAssignments(values, markers));
  const shown = fieldAt(rendered, change.path);
  const found = markers.find(({ to }) => asText(to) === asText(shown));
  if (found) return found.path;
  if (rendered !== undefined && isDeepStrictEqual(shown, fieldAt(object, change.path))) return undefined;

  // Some marker has triggered a condition or a `fail`, so the candidates are halved. The last one is tried with the wanted
  // value instead of a marker, since the chart may accept that.
  const [only] = distinct;
  if (only && distinct.length === 1) {
    const tried = await renderWith(
      withAssignments(values, [{ path: only, to: typedAs(fieldAt(values, only), change.to) }]),
    );
    return tried !== undefined && isSame(fieldAt(tried, change.path), change.to, change.path) ? only : undefined;
  }
  const half = Math.ceil(distinct.length / 2);
  return (await marked(subject, change, distinct.slice(0, half))) ?? marked(subject, change, distinct.slice(half));
}

/** A number that is written in quotes stays so, and one that is not stays without. */
function typedAs(old: unknown, value: unknown): unknown {
  if (typeof old === "string" && old !== "" && typeof value === "number") return String(value);
  return typeof old === "number" && typeof value === "string" && String(Number(value)) === value
    ? Number(value)
    : value;
}

function isAmount(value: unknown): boolean {
  return /^\d/.test(asText(value) ?? "");
}

function asText(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}
