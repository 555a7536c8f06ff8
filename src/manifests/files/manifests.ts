import { KINDS } from "../../cluster/kinds.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { editDistance } from "../../common/nearest.ts";
import type { Place } from "../../common/place.ts";
import { isMapping, type Mapping, mappingOf } from "../../common/mapping.ts";
import { type Documents } from "./documents.ts";
import { helmTemplates } from "./helm-sources.ts";
import type { Source } from "../../disk/read-files.ts";

/** A Kubernetes object as a file has it: nothing but its identity is checked yet. */
export interface Manifest {
  readonly apiVersion: string;
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: Mapping;
  /** The file that it was read from. */
  readonly file: string;
  /** Where a person edits it: in that file, or in the template that Helm rendered it from. */
  readonly place: Place;
  readonly fromHelm: boolean;
  /** For an object that kustomize or helm has made, or that Flux or Argo CD deploys. */
  readonly build?: Build;
  /** It is among the objects of an OpenShift Template, whose parameters are not filled in. */
  readonly inTemplate?: boolean;
  /** For an object that a controller would make, the one that it copies: a ScaledObject, or a Canary's target. */
  readonly generatedFrom?: Manifest;
  /** It takes the place of the HPA that a dumped ScaledObject lacks. */
  readonly standsIn?: boolean;
  /** Where a part of `body` begins, as nearly as is known. */
  readonly placeOf: (part: unknown) => Place;
}

/** What the objects of one kustomization, release or Application have in common. */
export interface Build {
  /** Where it stands among the files, as a path. That of a release lies below that of whatever declares the release. */
  readonly scope: string;
  /** What a person calls it. It is the same in another checkout. */
  readonly name: string;
  /** The file that stands for this deployment and no other, such as an overlay's kustomization. */
  readonly file: string;
  /** The outermost kustomization that leads to it. It is absent where that is a plain file. */
  readonly outermost?: string;
  /** The real paths of the files and charts that it reads. */
  readonly inputs: ReadonlySet<string>;
}

export function scopePathOf({ build, file }: Pick<Manifest, "build" | "file">): string {
  return build?.scope ?? file;
}

/** Two builds that read the same base or chart are two environments, and neither sees the other's objects. */
export function areAlternatives(
  { build: one }: Pick<Manifest, "build">,
  { build: other }: Pick<Manifest, "build">,
): boolean {
  return (
    one !== undefined &&
    other !== undefined &&
    one !== other &&
    [...one.inputs].some((input) => other.inputs.has(input))
  );
}

/** The Kubernetes objects in a file, with lists and OpenShift Templates unpacked, and everything else skipped. */
export function manifestsIn(
  { file, text }: Source,
  { values, lines }: Documents,
  templateFor: (pathInComment: string) => string | undefined,
): Manifest[] {
  const templateAt = helmTemplates(text);
  const originOf = (body: Mapping): Pick<Manifest, "place" | "placeOf" | "fromHelm"> => {
    const line = lines.get(body) ?? 1;
    const rendered = templateAt(line);
    const template = rendered && templateFor(rendered);
    const placeOf = (part: unknown): Place =>
      template ? { file: template, line: 1 } : { file, line: (isMapping(part) ? lines.get(part) : undefined) ?? line };
    return { place: placeOf(body), placeOf, fromHelm: rendered !== undefined };
  };

  const manifests: Manifest[] = [];
  // An alias can make a list contain itself.
  const seen = new Set<unknown>();

  const visit = (value: unknown, implied: Mapping, inTemplate = false): void => {
    if (seen.has(value)) return;
    seen.add(value);
    if (Array.isArray(value)) value.forEach((item) => visit(item, implied, inTemplate));
    if (!isMapping(value)) return;
    const kind = textOf(value.kind ?? implied.kind);
    const apiVersion = textOf(value.apiVersion ?? implied.apiVersion);
    if (kind.endsWith("List") && Array.isArray(value.items)) {
      // The API server leaves kind and apiVersion off the items of a PodList and its like.
      visit(value.items, kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) });
    } else if (kind === "Template" && Array.isArray(value.objects)) {
      visit(value.objects, {}, true);
    } else if (kind !== "") {
      const metadata = mappingOf(value.metadata);
      manifests.push({
        apiVersion,
        group: apiGroupOf(apiVersion),
        kind,
        name: textOf(metadata.name ?? metadata.generateName),
        namespace: textOf(metadata.namespace) || undefined,
        body: value,
        file,
        inTemplate,
        ...originOf(value),
      });
    }
  };
  visit(values, {});
  return manifests;
}

/** Whether it came from a cluster, and so has the runtime data that a manifest lacks. */
export function isLive({ body, standsIn }: Manifest): boolean {
  return (
    standsIn === true || Boolean(valueAt(body, "metadata", "uid") ?? valueAt(body, "metadata", "creationTimestamp"))
  );
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A mapping of texts, such as labels. */
export function textsIn(value: unknown): Readonly<Record<string, string>> {
  return Object.fromEntries(Object.entries(mappingOf(value)).map(([key, entry]) => [key, textOf(entry)]));
}

/** The value at a path of keys, if every step is a mapping. */
export function valueAt(root: unknown, ...path: readonly string[]): unknown {
  return path.reduce((value, key) => (isMapping(value) ? value[key] : undefined), root);
}

/** Also with a misspelt kind or in the wrong group of Kubernetes' own, so that it is refused and not overlooked. */
export function isHpa({ group, kind }: Manifest): boolean {
  return mayMean(kind, "HorizontalPodAutoscaler") && (!group.includes(".") || group.endsWith(".k8s.io"));
}

/** As `isHpa` does, this accepts a misspelt kind. */
export function isScaledObject({ group, kind, body }: Manifest): boolean {
  return mayMean(kind, "ScaledObject") && (group.startsWith("keda") || (!group.includes(".") && "spec" in body));
}

function mayMean(written: string, kind: string): boolean {
  return written === kind || editDistance(written.toLowerCase(), kind.toLowerCase(), 1) <= 1;
}

/** The kinds in the table, and those that an HPA names as its target's. */
export function relevantAmong(manifests: readonly Manifest[]): Manifest[] {
  const targetKinds = manifests
    .filter(isHpa)
    .map(({ body }) => textOf(valueAt(body, "spec", "scaleTargetRef", "kind")));
  const kinds = new Set([...Object.keys(KINDS), ...targetKinds].map((kind) => kind.toLowerCase()));
  // A chart's values file may well have a `kind`, but no apiVersion.
  return manifests.filter((m) => isHpa(m) || (m.apiVersion !== "" && m.name !== "" && kinds.has(m.kind.toLowerCase())));
}
