import { messageOf, UsageError } from "../../common/errors.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { named } from "../../common/phrases.ts";
import type { Input, Unreadable } from "../../diagnosis/snapshot.ts";
import { formatPlace, isLive, type Manifest, valueAt } from "./manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

export const NOT_IN_INPUT: Unreadable = { state: "unreadable", cause: "not in the input" };

/** The objects that the files hold, by kind. */
export class ManifestIndex {
  readonly #byKind: ReadonlyMap<string, readonly NamespacedManifest[]>;

  constructor(objects: readonly NamespacedManifest[]) {
    this.#byKind = groupBy(objects, ({ group, kind }) => `${group}/${kind.toLowerCase()}`);
  }

  all(group: string, kind: string): readonly NamespacedManifest[] {
    return this.#byKind.get(`${group}/${kind.toLowerCase()}`) ?? [];
  }

  find(group: string, kind: string, namespace: string, name: string): NamespacedManifest | undefined {
    return this.all(group, kind).find((object) => object.name === name && object.namespace === namespace);
  }

  /** Those that show how a cluster is: a chart's test Pod or its APIService manifest does not. */
  live(group: string, kind: string): readonly NamespacedManifest[] {
    return this.all(group, kind).filter((object) => isLive(object) || valueAt(object.body, "status", "conditions"));
  }
}

/** Projects each object, by `keyOf`. A kind of which there is none is unreadable, not absent. */
export function projectAll<T>(
  objects: readonly NamespacedManifest[],
  project: (object: NamespacedManifest) => T,
): Input<ReadonlyMap<string, T>> {
  const entries = objects.map((object) => [keyOf(object), blaming(object, () => project(object))] as const);
  return entries.length > 0 ? { state: "found", value: new Map(entries) } : NOT_IN_INPUT;
}

/** Projections trust what a server wrote, and a dump may have been edited since. */
export function blaming<T>(object: Manifest, project: () => T): T {
  try {
    return project();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${formatPlace(object.place)}: ${named(object)} has a field of the wrong type (${messageOf(error)}). Correct it, or dump it again.`,
    );
  }
}

/** The object as the API server would return it: with its namespace. */
export function inNamespace(body: object, { namespace, name }: NamespacedManifest): object {
  return { ...body, metadata: { ...(body as { metadata?: object }).metadata, namespace, name } };
}
