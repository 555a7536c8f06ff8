// Sorts the listed files into those that are deployed by themselves, and those that a kustomization includes.
import { basename, dirname } from "node:path";
import { orNothing, UsageError } from "../common/errors.ts";
import { isMapping } from "../common/mapping.ts";
import { type Listing, realPathOf } from "../disk/read-files.ts";
import { objectsIn } from "./edit/edited.ts";
import { listOf, textOf } from "./files/manifests.ts";
import {
  readKustomization,
  KUSTOMIZATION_NAMES,
  kustomizationOf,
  patchesOf,
  pathFrom,
  RESOURCE_FIELDS,
} from "./kustomize/layers.ts";
import type { Workspace } from "./origin.ts";

export interface Roots {
  /** Those that no other includes, and that can be built alone. */
  readonly kustomizations: readonly string[];
  readonly plain: Listing["files"];
  /** They lie beside a kustomization that does not list them, so nothing deploys them. */
  readonly unlisted: readonly string[];
}

interface Listed {
  readonly file: string;
  readonly isComponent: boolean;
  /** The real paths of the files and kustomizations that it names itself. */
  readonly parts: readonly string[];
}

export function rootsAmong(
  files: Listing["files"],
  workspace: Workspace,
  isExcluded: (file: string) => boolean,
): Roots {
  const folders = new Set(files.flatMap(({ file, named }) => (named ? [] : dirname(file))));
  const candidates = [
    ...[...folders].flatMap((folder) => kustomizationOf(folder) ?? []),
    ...files.flatMap(({ file, named }) => (named && KUSTOMIZATION_NAMES.includes(basename(file)) ? file : [])),
  ];
  const all = new Map(
    candidates.flatMap((file) => listedIn(file, workspace) ?? []).map((one) => [realPathOf(one.file), one]),
  );
  const included = [...all].filter(([, { file }]) => !isExcluded(file));
  const parts = new Set(included.flatMap(([, one]) => one.parts));

  const buildable = included.filter(([, { isComponent }]) => !isComponent).map(([path]) => path);
  const outermost = buildable.filter((path) => !parts.has(path));
  // One that only an unused component or a loop leads to would otherwise be dropped silently.
  const reached = new Set(outermost);
  for (const path of reached) for (const part of all.get(path)?.parts ?? []) reached.add(part);
  const tops = [...outermost, ...buildable.filter((path) => !reached.has(path))];

  const homes = new Set([...all.keys()].map(dirname));
  const others = files.filter(({ file }) => !all.has(realPathOf(file)) && !parts.has(realPathOf(file)));
  const isUnlisted = ({ file, named }: Listing["files"][number]): boolean =>
    !named && homes.has(realPathOf(dirname(file))) && !holdsOnlyQuotas(file, workspace);
  return {
    kustomizations: tops.flatMap((path) => all.get(path)?.file ?? []),
    plain: others.filter((one) => !isUnlisted(one)),
    unlisted: others.filter(isUnlisted).map(({ file }) => file),
  };
}

/** A platform team often applies a namespace's quota apart from the application, and it limits the pods all the same. */
function holdsOnlyQuotas(file: string, { drafts, checkout }: Workspace): boolean {
  const objects = orNothing(() => objectsIn(drafts.read(checkout.confine(file)))) ?? [];
  return objects.length > 0 && objects.every(({ kind }) => kind === "ResourceQuota");
}

/** Undefined for Flux's kind of the same name, whose fields are under `spec`. */
function listedIn(file: string, { drafts, checkout }: Workspace): Listed | undefined {
  try {
    const body = readKustomization(checkout.confine(file), drafts);
    if (isMapping(body.spec)) return undefined;
    const paths = [
      ...RESOURCE_FIELDS.flatMap((field) => listOf(body[field])).map((path) => pathFrom(file, textOf(path))),
      ...patchesOf(file, body).flatMap(({ at }) => (typeof at === "string" ? at : [])),
    ];
    const parts = paths
      .map((path) => realPathOf(kustomizationOf(path) ?? path))
      .filter((path) => path !== realPathOf(file));
    return { file, isComponent: body.kind === "Component", parts };
  } catch (error) {
    // Its build fails in the same way, and reports it.
    if (error instanceof UsageError) return { file, isComponent: false, parts: [] };
    throw error;
  }
}
