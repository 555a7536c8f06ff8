import { KINDS } from "../../cluster/kinds.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import type { Place } from "../../common/place.ts";
import { type Documents, isMapping, type Mapping } from "./documents.ts";
import { findTemplate, helmTemplates } from "./helm-sources.ts";
import type { Source } from "./read-files.ts";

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
  /** The ScaledObject, of an HPA that KEDA would make. */
  readonly generatedFrom?: Manifest;
  /** Where a part of `body` begins, as nearly as is known. */
  readonly placeOf: (part: unknown) => Place;
}

/** The Kubernetes objects in a file, with lists unpacked and all else passed over. */
export function manifestsIn({ file, text }: Source, { values, lines }: Documents, wasNamed: boolean): Manifest[] {
  const templateAt = helmTemplates(text);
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
      const line = lines.get(value) ?? 1;
      const rendered = templateAt(line);
      // Rendered manifests in a folder may be another project's, whose templates are not there to be edited.
      const template = rendered && (findTemplate(rendered) ?? (wasNamed ? rendered : undefined));
      const placeOf = (part: unknown): Place =>
        template
          ? { file: template, line: 1 }
          : { file, line: (isMapping(part) ? lines.get(part) : undefined) ?? line };
      manifests.push({
        apiVersion,
        group: apiGroupOf(apiVersion),
        kind,
        name: textOf(metadata.name ?? metadata.generateName),
        namespace: textOf(metadata.namespace) || undefined,
        body: value,
        file,
        place: placeOf(value),
        placeOf,
        fromHelm: rendered !== undefined,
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

/** The kinds that stand for workloads which are not among the files. */
export const INSTALLERS = [
  { group: "helm.toolkit.fluxcd.io", kind: "HelmRelease" },
  { group: "kustomize.toolkit.fluxcd.io", kind: "Kustomization" },
  { group: "helm.cattle.io", kind: "HelmChart" },
  { group: "argoproj.io", kind: "Application" },
  { group: "argoproj.io", kind: "ApplicationSet" },
];

/** The kinds in the table, the installers, and those that an HPA names as its target's. */
export function relevantAmong(manifests: readonly Manifest[]): Manifest[] {
  const targetKinds = manifests
    .filter(isHpa)
    .map(({ body }) => textOf(valueAt(body, "spec", "scaleTargetRef", "kind")));
  const kinds = new Set(
    [...Object.keys(KINDS), ...INSTALLERS.map(({ kind }) => kind), ...targetKinds].map((kind) => kind.toLowerCase()),
  );
  // A chart's values file may well have a `kind`, but no apiVersion.
  return manifests.filter((m) => isHpa(m) || (m.apiVersion !== "" && m.name !== "" && kinds.has(m.kind.toLowerCase())));
}
