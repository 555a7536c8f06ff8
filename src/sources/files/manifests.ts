import { KINDS } from "../../cluster/kinds.ts";
import { groupOf } from "../../cluster/project/common.ts";
import { isMapping, type Mapping, parseDocuments } from "./documents.ts";
import type { Source } from "./read-files.ts";

export interface Place {
  readonly file: string;
  readonly line: number;
}

export function formatPlace({ file, line }: Place): string {
  return `${file}:${line}`;
}

/** A Kubernetes object as a file has it: nothing but its identity is checked yet. */
export interface Manifest {
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: Mapping;
  readonly place: Place;
  /** Where a part of `body` begins, as nearly as is known. */
  readonly placeOf: (part: unknown) => Place;
}

/** The Kubernetes objects in a file, with lists unpacked and all else passed over. */
export function manifestsIn(source: Source): Manifest[] {
  const { file } = source;
  const { values, lines } = parseDocuments(source);
  const manifests: Manifest[] = [];
  // An alias can make a list contain itself.
  const seen = new Set<unknown>();

  const visit = (value: unknown, implied: Mapping): void => {
    if (seen.has(value)) return;
    seen.add(value);
    if (Array.isArray(value)) value.forEach((item) => visit(item, implied));
    if (!isMapping(value)) return;
    const kind = textOf(value.kind ?? implied.kind);
    const apiVersion = textOf(value.apiVersion ?? implied.apiVersion);
    if (kind.endsWith("List") && Array.isArray(value.items)) {
      // The API server leaves kind and apiVersion off the items of a PodList and its like.
      visit(value.items, kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) });
    } else if (kind !== "") {
      const metadata = isMapping(value.metadata) ? value.metadata : {};
      const place = { file, line: lines.get(value) ?? 1 };
      manifests.push({
        apiVersion,
        group: groupOf(apiVersion),
        kind,
        name: textOf(metadata.name ?? metadata.generateName),
        namespace: textOf(metadata.namespace) || undefined,
        body: value,
        place,
        placeOf: (part) => ({ file, line: (isMapping(part) ? lines.get(part) : undefined) ?? place.line }),
      });
    }
  };
  visit(values, {});
  return manifests;
}

/** Whether it came from a cluster, and so has the runtime data that a manifest lacks. */
export function isLive({ body }: Manifest): boolean {
  return Boolean(valueAt(body, "metadata", "uid") ?? valueAt(body, "metadata", "creationTimestamp"));
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The value at a path of keys, if every step is a mapping. */
export function valueAt(root: unknown, ...path: readonly string[]): unknown {
  return path.reduce((value, key) => (isMapping(value) ? value[key] : undefined), root);
}

export function isHpa({ group, kind }: Manifest): boolean {
  return kind === "HorizontalPodAutoscaler" && (group === "autoscaling" || group === "");
}

/** The kinds in the table, and those that an HPA names as its target's. */
export function relevantAmong(manifests: readonly Manifest[]): Manifest[] {
  const targetKinds = manifests
    .filter(isHpa)
    .map(({ body }) => textOf(valueAt(body, "spec", "scaleTargetRef", "kind")));
  const kinds = new Set([...Object.keys(KINDS), ...targetKinds].map((kind) => kind.toLowerCase()));
  // A chart's values file may well have a `kind`, but no apiVersion.
  return manifests.filter((m) => isHpa(m) || (m.apiVersion !== "" && kinds.has(m.kind.toLowerCase())));
}
