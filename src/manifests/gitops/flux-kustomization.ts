// A Flux Kustomization: a folder, the changes that Flux makes to its kustomization, and the variables that it fills in.
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { FileError, orFileError } from "../../common/place.ts";
import { plainText } from "../../common/plain-text.ts";
import { typeAt } from "../../disk/read-files.ts";
import { isRoot } from "../checkout.ts";
import { objectsIn } from "../edit/edited.ts";
import { listOf, textOf, textsIn, valueAt } from "../files/manifests.ts";
import { Kustomization } from "../kustomize/kustomization.ts";
import { kustomizationOf, withoutLinks } from "../kustomize/layers.ts";
import type { Entry, Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";
import { artifactRootOf } from "./artifacts.ts";
import type { LookUp } from "./look-up.ts";

export function fluxKustomization(entry: Entry, lookUp: LookUp, workspace: Workspace): Kustomization {
  const spec = mappingOf(entry.object.body.spec);
  const folder = withoutLinks(folderIn(spec.sourceRef, textOf(spec.path), entry, lookUp, workspace));
  const existing = kustomizationOf(folder);
  return new Kustomization(existing ?? join(folder, "kustomization.yaml"), workspace, {
    declaration: entry,
    settingsAt: ["spec"],
    rewrite,
    generated: existing
      ? undefined
      : { resources: resourcesIn(folder, workspace).map((path) => `./${relative(folder, path)}`) },
    substitute: spec.postBuild ? substitution(entry, lookUp) : undefined,
  });
}

/** The folder at a path of a GitRepository or another source. `from` is the object that refers to that source. */
export function folderIn(
  sourceRef: unknown,
  path: string,
  from: Entry,
  lookUp: LookUp,
  { checkout }: Workspace,
): string {
  const { kind, name = "" } = textsIn(sourceRef);
  const source = lookUp(sourceRef, from)?.object;
  const root = kind === "ExternalArtifact" ? source && artifactRootOf(source, name) : ".";
  // Any other path is tried as it is. The root exists in every repository, so finding it would prove nothing.
  if (root === undefined && isRoot(path)) {
    throw new Unavailable(
      "its ExternalArtifact is not a plain copy of a folder here. Render it with flux build, and pipe that to -f -.",
    );
  }
  const folder = checkout.findIn(textOf(valueAt(source?.body, "spec", "url")), join(root ?? ".", path));
  if (folder !== undefined && typeAt(folder) === "folder") return folder;
  throw inAnotherRepository(path);
}

export function inAnotherRepository(path: string): Unavailable {
  return new Unavailable(
    `its path "${plainText(path || ".", 200)}" is not in this repository. Also give -f the folder or checkout that the path starts from, or leave this file out with --exclude.`,
  );
}

/** As Flux's generator does it: lists are appended to, and single values replaced. */
export function rewrite(body: Mapping, spec: Mapping): Mapping {
  const appended = ["patches", "components", "images"]
    .filter((key) => listOf(spec[key]).length > 0)
    .map((key): [string, unknown] => [key, [...listOf(body[key]), ...listOf(spec[key])]]);
  const { targetNamespace: namespace, namePrefix, nameSuffix } = spec;
  const replaced = Object.entries({ namespace, namePrefix, nameSuffix }).filter(([, value]) => value);
  const { labels, annotations } = mappingOf(spec.commonMetadata);
  return {
    ...body,
    ...Object.fromEntries([...appended, ...replaced]),
    ...(labels ? { labels: [...listOf(body.labels), { pairs: labels }] } : {}),
    ...(annotations ? { commonAnnotations: { ...mappingOf(body.commonAnnotations), ...mappingOf(annotations) } } : {}),
  };
}

/** Every manifest below the folder. A folder with a kustomization counts as one. */
function resourcesIn(folder: string, workspace: Workspace): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return kustomizationOf(path) ? path : resourcesIn(path, workspace);
      if (!/\.ya?ml$/.test(path)) return [];
      // Other YAML is left out of the source by an ignore rule, or else Flux would fail on it.
      const objects = orFileError(() => objectsIn(workspace.drafts.read(workspace.checkout.confine(path))));
      return objects instanceof FileError || objects.some(({ apiVersion, name }) => apiVersion && name) ? path : [];
    });
}

/** A variable whose value the files do not tell stays as it is, so that no verdict rests on a guess. */
function substitution(entry: Entry, lookUp: LookUp): (built: string) => string {
  const { substitute, substituteFrom } = mappingOf(valueAt(entry.object.body, "spec", "postBuild"));
  const sources = listOf(substituteFrom).map((reference) => lookUp(reference, entry)?.object);
  const configMaps = sources.map((source) => (source?.kind === "ConfigMap" ? textsIn(source.body.data) : undefined));
  const variables = new Map([...configMaps, textsIn(substitute)].flatMap((data) => Object.entries(data ?? {})));
  const isComplete = !configMaps.includes(undefined);
  const filledIn = (document: string): string =>
    document.replace(
      /(?<!\$)\$\{(\w+)(?::?[=-]([^${}]*))?\}/g,
      (whole, name: string, fallback?: string) =>
        variables.get(name) || (isComplete ? fallback : undefined) || (variables.get(name) ?? whole),
    );
  const isExempt = (document: string): boolean =>
    /^ +kustomize\.toolkit\.fluxcd\.io\/substitute: disabled$/m.test(document);
  return (built) =>
    built
      .split(/^(?=---$)/m)
      .map((document) => (isExempt(document) ? document : filledIn(document)))
      .join("");
}
