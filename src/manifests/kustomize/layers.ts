// The kustomizations that one build goes through.
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { fieldAt, type Path } from "../../changes/fields.ts";
import { type Mapping, mappingOf } from "../../common/mapping.ts";
import { realPathOf, typeAt } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { listOf, textOf } from "../files/manifests.ts";
import type { Checkout } from "../checkout.ts";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The fields that list files and folders of objects. */
export const RESOURCE_FIELDS = ["resources", "bases", "components"];

/** In the order in which kustomize applies them. */
const PATCH_FIELDS = ["patchesStrategicMerge", "patches", "patchesJson6902"];

export interface Layer {
  readonly file: string;
  readonly body: Mapping;
  /** The files of objects that it lists, without folders. */
  readonly resources: readonly string[];
}

export interface PatchEntry {
  /** The patch's file, or for one that stands in the kustomization itself, where its text is. */
  readonly at: string | Path;
  readonly target?: unknown;
}

export function kustomizationOf(folder: string): string | undefined {
  if (typeAt(folder) !== "folder") return undefined;
  return KUSTOMIZATION_NAMES.map((name) => join(withoutLinks(folder), name)).find((file) => typeAt(file) === "file");
}

/** Kustomize takes the paths in a linked folder from where that folder really is. */
export function withoutLinks(folder: string): string {
  const real = realPathOf(folder);
  return real === resolve(folder) ? folder : isAbsolute(folder) ? real : relative(".", real);
}

/** The forms that kustomize hands to git or to its HTTP client. */
export function isRemote(path: string): boolean {
  return /^(git::|[a-z][\w+.-]*:\/\/|[\w.-]+@[^/]+[:/]|github\.com[:/])/i.test(path);
}

export function pathFrom(kustomization: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(kustomization), path);
}

export function readKustomization(file: string, drafts: Drafts): Mapping {
  return mappingOf(drafts.documents(file)[0]);
}

/** This one first, and then those that it includes, the last applied first. */
export function layersOf(file: string, body: Mapping, drafts: Drafts, checkout: Checkout): Layer[] {
  const seen = new Set([realPathOf(file)]);
  const visit = (file: string, body: Mapping): Layer[] => {
    const paths = RESOURCE_FIELDS.flatMap((field) => listOf(body[field]).map(textOf))
      .filter((path) => path !== "" && !isRemote(path))
      .map((path) => checkout.confine(pathFrom(file, path)));
    const inner = paths.toReversed().flatMap((path) => {
      const kustomization = kustomizationOf(path);
      if (!kustomization || seen.has(realPathOf(kustomization))) return [];
      seen.add(realPathOf(kustomization));
      return visit(kustomization, readKustomization(checkout.confine(kustomization), drafts));
    });
    return [{ file, body, resources: paths.filter((path) => typeAt(path) === "file") }, ...inner];
  };
  return visit(file, body);
}

export function patchesOf(file: string, body: Mapping): PatchEntry[] {
  return PATCH_FIELDS.flatMap((field) =>
    listOf(body[field]).map((entry, index): PatchEntry => {
      const target = fieldAt(entry, ["target"]);
      const path = textOf(entry) || textOf(fieldAt(entry, ["path"]));
      if (path && !isInline(path)) return { at: pathFrom(file, path), target };
      return { at: path ? [field, index] : [field, index, "patch"], target };
    }),
  );
}

/** Some fields take either a path or the YAML itself. */
export function isInline(text: string): boolean {
  return /\n|^\s*\{/.test(text);
}
