// A patch of its own, for what no file of an overlay sets.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Manifest, textOf } from "../files/manifests.ts";
import { edited } from "../edit/edited.ts";
import type { Drafts } from "../edit/drafts.ts";
import {
  type Assignment,
  fieldAt,
  isList,
  type Path,
  pointerOf,
  upToList,
  withAssignments,
} from "../../changes/fields.ts";
import { blockLines, DEFAULT_STYLE } from "../edit/yaml-style.ts";
import type { Layer } from "./layers.ts";

/** The lists that a strategic patch merges by name. */
const CONTAINER_LISTS: readonly unknown[] = ["containers", "initContainers"];

/** `namespace` is for an object that has a namesake in the same build. */
export async function withNewPatch(
  drafts: Drafts,
  layer: Layer,
  { object, namespace }: { readonly object: Manifest; readonly namespace?: string },
  changes: readonly Assignment[],
): Promise<Drafts> {
  const { apiVersion, kind } = object;
  // Patches are applied before the kustomization's own prefix and suffix.
  const name = object.name.slice(
    textOf(layer.body.namePrefix).length,
    -textOf(layer.body.nameSuffix).length || undefined,
  );
  const patch = changes.every(({ path }) => isMergeable(object, path))
    ? mergePatchFor({ apiVersion, kind, metadata: { name } }, object.body, changes)
    : operationsFor(object.body, changes);

  const source = await drafts.read(layer.file);
  const newline = source.text.includes("\r\n") ? "\r\n" : "\n";
  // A name that starts with a hyphen, as it may after a prefix, would be taken for a flag.
  const stem = /^\w/.test(name) ? name : object.name;
  const path = freeName(layer, `${stem}-${kind === "HorizontalPodAutoscaler" ? "hpa" : kind.toLowerCase()}-patch`);
  // The target's name is a regular expression.
  const entry = { path, target: { kind, name: name.replaceAll(".", "\\."), ...(namespace && { namespace }) } };
  const { patches } = layer.body;
  const listing = isList(patches)
    ? { path: ["patches", patches.length], to: entry }
    : { path: ["patches"], to: [entry] };
  const listed = await drafts.with({ file: layer.file, text: edited(source, [0], [listing]) });
  const text = blockLines(patch, DEFAULT_STYLE).join(newline) + newline;
  return listed.with({ file: join(dirname(layer.file), path), text });
}

function freeName({ file, patches }: Layer, stem: string): string {
  for (let number = 1; ; number++) {
    const name = `${stem.replace(/[^\w-]/g, "-")}${number > 1 ? `-${number}` : ""}.yaml`;
    const path = join(dirname(file), name);
    if (!existsSync(path) && !patches.some((patch) => patch.file === path)) return name;
  }
}

/** Kustomize moves a container that a merge patch names to the front, and replaces any list of a custom resource whole. */
function isMergeable({ group }: Manifest, path: Path): boolean {
  const index = path[upToList(path).length];
  return index === undefined || group === "autoscaling" || (group === "apps" && index === 0);
}

/** The first container is merged by its name, and the lists of an HPA are repeated whole. */
function mergePatchFor(head: object, built: unknown, changes: readonly Assignment[]): unknown {
  const wanted = withAssignments(built, changes);
  const settings = changes.flatMap(({ path }) => {
    const list = upToList(path);
    return CONTAINER_LISTS.includes(list.at(-1)) ? [[...list, 0, "name"], path] : [list];
  });
  return withAssignments(
    head,
    settings.map((path) => ({ path, to: fieldAt(wanted, path) ?? null })),
  );
}

/** Each item is tested first, so that the build fails if the base comes to list another in its place. */
function operationsFor(built: unknown, changes: readonly Assignment[]): unknown {
  const tests = new Map<string, object>();
  for (const { path } of changes) {
    const item = path.slice(0, upToList(path).length + 1);
    const mark = ["name", "type"].map((key): Path => [...item, key]).find((at) => fieldAt(built, at) !== undefined);
    if (mark) tests.set(pointerOf(mark), { op: "test", path: pointerOf(mark), value: fieldAt(built, mark) });
  }
  const operations = changes.map(({ path, to }) => ({
    op: to === undefined ? "remove" : fieldAt(built, path) === undefined ? "add" : "replace",
    path: pointerOf(path),
    value: to,
  }));
  return [...tests.values(), ...operations];
}
