import { dirname, resolve } from "node:path";
import { targetKey } from "../../cluster/target-ref.ts";
import { messageOf } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { named } from "../../common/phrases.ts";
import { FileError, orFileError } from "../../common/place.ts";
import type { Input, Unreadable } from "../../diagnosis/snapshot.ts";
import { areAlternatives, isLive, type Manifest, scopePathOf, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

export const NOT_IN_INPUT: Unreadable = { state: "unreadable", cause: "not in the input" };

export interface Reference {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** Where an object is, which decides the definitions that it sees. */
type Viewpoint = Pick<Manifest, "file" | "build">;

export function referenceKey(reference: Reference): string {
  return `${reference.namespace}/${targetKey(reference)}`;
}

/** The objects that the files hold. Of several definitions of one object, a file sees the nearest. */
export class ManifestIndex {
  readonly objects: readonly NamespacedManifest[];
  readonly #byKind: ReadonlyMap<string, readonly NamespacedManifest[]>;
  readonly #byNamespace: ReadonlyMap<string, readonly NamespacedManifest[]>;
  /** For each object, its last definition in or below each file and folder. */
  readonly #definitions = new Map<string, Map<string, NamespacedManifest>>();
  readonly #pathsByFile = new Map<string, readonly string[]>();

  constructor(objects: readonly NamespacedManifest[]) {
    this.objects = objects;
    this.#byKind = groupBy(objects, ({ group, kind }) => kindKey(group, kind));
    for (const object of objects) {
      const byPath = this.#definitions.get(referenceKey(object)) ?? new Map<string, NamespacedManifest>();
      this.#definitions.set(referenceKey(object), byPath);
      for (const path of this.#pathsUp(scopePathOf(object))) byPath.set(path, object);
    }
    const eachOnce = new Map(objects.map((object) => [referenceKey(object), object])).values();
    this.#byNamespace = groupBy([...eachOnce], ({ group, kind, namespace }) => `${namespace}/${kindKey(group, kind)}`);
  }

  all(group: string, kind: string): readonly NamespacedManifest[] {
    return this.#byKind.get(kindKey(group, kind)) ?? [];
  }

  /** Each object once, however many files define it. */
  namesIn(group: string, kind: string, namespace: string): readonly Reference[] {
    return this.#byNamespace.get(`${namespace}/${kindKey(group, kind)}`) ?? [];
  }

  /** Those that show how a cluster is: a chart's test Pod or its APIService manifest does not. */
  live(group: string, kind: string): readonly NamespacedManifest[] {
    return this.all(group, kind).filter((object) => isLive(object) || valueAt(object.body, "status", "conditions"));
  }

  find(reference: Reference, from: Viewpoint): NamespacedManifest | undefined {
    const object = this.#nearest(reference, scopePathOf(from))?.object;
    return object && !areAlternatives(object, from) ? object : undefined;
  }

  /** False where `one` is nearer to another definition of the object, and so is of another environment. */
  goesWith(one: Viewpoint, object: NamespacedManifest): boolean {
    return this.#pathsUp(scopePathOf(object)).includes(this.#nearest(object, scopePathOf(one))?.sharedPath ?? "");
  }

  #nearest(reference: Reference, from: string): { object?: NamespacedManifest; sharedPath: string } | undefined {
    const byPath = this.#definitions.get(referenceKey(reference));
    const sharedPath = byPath && this.#pathsUp(from).find((path) => byPath.has(path));
    return sharedPath === undefined ? undefined : { object: byPath?.get(sharedPath), sharedPath };
  }

  /** The file itself and each folder that holds it, ending with "" for all of the input. */
  #pathsUp(file: string): readonly string[] {
    const known = this.#pathsByFile.get(file);
    if (known) return known;
    const paths: string[] = [];
    for (let path = resolve(file); path !== paths.at(-1); path = dirname(path)) paths.push(path);
    this.#pathsByFile.set(file, [...paths, ""]);
    return this.#pathsUp(file);
  }
}

function kindKey(group: string, kind: string): string {
  return `${group}/${kind.toLowerCase()}`;
}

/** Projects each object, by `keyOf`. A kind of which there is none is unreadable, not absent. */
export function projectAll<T>(
  objects: readonly NamespacedManifest[],
  project: (object: NamespacedManifest) => T,
): Input<ReadonlyMap<string, T>> {
  if (objects.length === 0) return NOT_IN_INPUT;
  const value = orFileError(
    () => new Map(objects.map((object) => [keyOf(object), blaming(object, () => project(object))])),
  );
  return value instanceof FileError ? { state: "unreadable", cause: value.message } : { state: "found", value };
}

/** Projections trust what a server wrote, and a dump may have been edited since. */
export function blaming<T>(object: Manifest, project: () => T): T {
  try {
    return project();
  } catch (error) {
    if (error instanceof FileError) throw error;
    throw new FileError(
      object.place,
      `${named(object)} has a field of the wrong type (${messageOf(error)}). Correct it, or dump it again.`,
    );
  }
}

/** The object as the API server would return it: with its namespace. */
export function inNamespace(body: object, { namespace, name }: NamespacedManifest): object {
  return { ...body, metadata: { ...(body as { metadata?: object }).metadata, namespace, name } };
}
