// Which fields of which objects a kustomization may change. Where that cannot be made out, it may change any.
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { orFileError, FileError } from "../../common/place.ts";
import { isMapping, type Mapping, mappingOf } from "../../common/mapping.ts";
import { parseDocuments } from "../files/documents.ts";
import { textOf, valueAt } from "../files/manifests.ts";

/** Keys from an object's root, without the places in lists. */
export type Field = readonly string[];

export interface Change {
  /** As it is written: it may be a pattern, or a name that a prefix has been added to. An empty one selects any. */
  readonly kind: string;
  readonly name: string;
  readonly alters: (body: Mapping, field: Field) => boolean;
}

/** The documents of the files that were parsed, by absolute path. */
export type DocumentsByPath = ReadonlyMap<string, readonly unknown[]>;

const ANY: Change = { kind: "", name: "", alters: () => true };
const HARMLESS_TRANSFORMER = /^(Annotations|ImageTag)Transformer$/;

export function changesOf(file: string, body: Mapping, documents: DocumentsByPath): Change[] {
  const entries = (...keys: string[]): unknown[] => keys.flatMap((key) => body[key] ?? []);
  /** Most entries are either the path of a file or its text. */
  const load = (source: unknown): readonly unknown[] | undefined => {
    const text = textOf(source);
    if (!/[\n{[]/.test(text)) return documents.get(resolve(dirname(file), text));
    const parsed = orFileError(() => parseDocuments({ file, text }).values);
    return parsed instanceof FileError ? undefined : parsed;
  };

  const patches = entries("patches", "patchesStrategicMerge", "patchesJson6902").flatMap((entry) => {
    const { path, patch = path, target } = isMapping(entry) ? entry : { path: entry };
    return load(patch)?.map((document) => patching(document, target)) ?? { ...ANY, ...selectorOf(target) };
  });
  const replacements = entries("replacements").flatMap((entry) => {
    const path = valueAt(entry, "path");
    return (path ? load(path)?.flat() : [entry])?.flatMap(replacing) ?? ANY;
  });
  const transformers = entries("transformers").flatMap((entry) =>
    load(entry)?.every((one) => HARMLESS_TRANSFORMER.test(textOf(valueAt(one, "kind")))) ? [] : ANY,
  );
  const replicas = entries("replicas").map((entry) => setting(entry, [["spec", "replicas"]]));
  return [...patches, ...replacements, ...transformers, ...replicas];
}

function selectorOf(target: unknown): Pick<Change, "kind" | "name"> {
  return { kind: textOf(valueAt(target, "kind")), name: textOf(valueAt(target, "name")) };
}

function patching(patch: unknown, target: unknown): Change {
  if (Array.isArray(patch)) {
    const paths = patch.map((operation) => textOf(valueAt(operation, "path")).split("/"));
    return setting(target, paths);
  }
  // These only say which object is meant.
  const { apiVersion: _version, kind, metadata, ...rest } = mappingOf(patch);
  const selector = selectorOf(target ?? { kind, name: valueAt(metadata, "name") });
  return { ...selector, alters: (body, field) => mergeAlters(rest, body, field) };
}

function replacing(replacement: unknown): Change[] {
  return [valueAt(replacement, "targets") ?? []].flat().map((target) => {
    const paths = [valueAt(target, "fieldPaths") ?? "metadata.name"].flat();
    const steps = paths.map((path) => textOf(path).split(/\[[^[\]]*\]|\./));
    return setting(valueAt(target, "select"), steps);
  });
}

function setting(target: unknown, paths: readonly Field[]): Change {
  const fields = paths.map((path) => path.filter((step) => !/^(\d*|-|\*)$/.test(step)));
  const overlap = (one: Field, other: Field): boolean => one.every((key, at) => key === (other[at] ?? key));
  return { ...selectorOf(target), alters: (_body, field) => fields.some((set) => overlap(set, field)) };
}

/** Whether a strategic merge patch gives the field another value than it has. */
function mergeAlters(patch: unknown, value: unknown, field: Field): boolean {
  const [key, ...rest] = field;
  if (patch === undefined) return false;
  if (key === undefined || typeof patch !== "object" || patch === null) return !isDeepStrictEqual(patch, value);
  if (isMapping(patch)) return "$patch" in patch || mergeAlters(patch[key], valueAt(value, key), rest);
  const namesake = (item: Mapping): unknown => [value].flat().find((one) => valueAt(one, "name") === item.name);
  return Object.values(patch).some((item) => isMapping(item) && mergeAlters(item, namesake(item), field));
}
