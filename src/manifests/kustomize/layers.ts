// The kustomizations that one build goes through, and the files that they name.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { textOf } from "../files/manifests.ts";
import { documentsOf } from "../edit/edited.ts";
import type { Drafts } from "../edit/drafts.ts";
import { fieldAt, isList, type Path } from "../../changes/fields.ts";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** In the order in which kustomize applies them. */
const PATCH_FIELDS = ["patchesStrategicMerge", "patches", "patchesJson6902"];

export interface Layer {
  readonly file: string;
  readonly body: Mapping;
  /** Files and folders. A remote one comes out as a path that does not exist. */
  readonly resources: readonly string[];
  readonly patches: readonly PatchEntry[];
}

export interface PatchEntry {
  readonly file: string;
  /** For a patch that stands in the kustomization itself, where its text is. */
  readonly inlineAt?: Path;
  readonly target?: unknown;
}

export function kustomizationOf(folder: string): string | undefined {
  return KUSTOMIZATION_NAMES.map((name) => join(folder, name)).find((file) => existsSync(file));
}

/** This one first, and then those that it takes in, the last applied first. */
export async function layersOf(file: string, drafts: Drafts, seen = new Set<string>()): Promise<Layer[]> {
  if (seen.has(file)) return [];
  seen.add(file);
  const [document] = documentsOf(await drafts.read(file));
  const body = isMapping(document) ? document : {};
  const entriesOf = (field: string): readonly unknown[] => (isList(body[field]) ? body[field] : []);
  const resources = ["resources", "bases", "components"]
    .flatMap(entriesOf)
    .map((path) => join(dirname(file), textOf(path)));
  const patches = PATCH_FIELDS.flatMap((field) =>
    entriesOf(field).map((entry, index) => patchEntry(file, entry, [0, field, index])),
  );
  const layers: Layer[] = [{ file, body, resources, patches }];
  for (const inner of resources.toReversed().flatMap((path) => kustomizationOf(path) ?? [])) {
    layers.push(...(await layersOf(inner, drafts, seen)));
  }
  return layers;
}

function patchEntry(kustomization: string, entry: unknown, at: Path): PatchEntry {
  const target = fieldAt(entry, ["target"]);
  const path = textOf(entry) || textOf(fieldAt(entry, ["path"]));
  if (path && !path.includes("\n")) return { file: join(dirname(kustomization), path), target };
  return { file: kustomization, inlineAt: path ? at : [...at, "patch"], target };
}

export function filesOf(layers: readonly Layer[]): string[] {
  return layers.flatMap(({ file, resources, patches }) => [file, ...resources, ...patches.map((patch) => patch.file)]);
}
