// A patch of its own, for what no file of an overlay sets.
import { existsSync } from "node:fs";
import {
  type Assignment,
  fieldAt,
  fieldsOf,
  type Path,
  pointerOf,
  upToList,
  withAssignments,
} from "../../changes/fields.ts";
import type { Drafts } from "../edit/drafts.ts";
import { blockLines, DEFAULT_STYLE } from "../edit/yaml-style.ts";
import { listOf, type Manifest } from "../files/manifests.ts";
import type { Entry } from "../origin.ts";
import { pathFrom } from "./layers.ts";
import type { PatchList } from "./fragments.ts";

/** The lists that a strategic patch merges by name. */
const CONTAINER_LISTS: readonly unknown[] = ["containers", "initContainers"];

/**
 * A merge patch is easier to read than a JSON patch, but kustomize's time for each grows with the square of the objects.
 * A hundred of them make every later build of 1,000 objects five times as slow.
 */
const MOST_OBJECTS_FOR_MERGING = 250;

/** `name` is the one that the object has when the patch is applied. */
export function withNewPatch(
  drafts: Drafts,
  { slot, file }: PatchList,
  { object, siblings }: Entry,
  name: string,
  changes: readonly Assignment[],
): Drafts {
  const { apiVersion, kind, namespace } = object;
  const merges = siblings.length <= MOST_OBJECTS_FOR_MERGING && changes.every((change) => isMergeable(object, change));
  const patch = merges
    ? mergePatchFor({ apiVersion, kind, metadata: { name } }, object.body, changes)
    : operationsFor(object.body, changes);
  const lines = [...blockLines(patch, DEFAULT_STYLE), ""];
  const isNameShared = siblings.some((other) => other !== object && other.kind === kind && other.name === object.name);
  // The target's name is a regular expression.
  const target = { kind, name: name.replaceAll(".", "\\."), ...(isNameShared && namespace && { namespace }) };
  const listing = (entry: object): Assignment[] => [
    { path: ["patches", listOf(fieldAt(slot.read(drafts), ["patches"])).length], to: { ...entry, target } },
  ];
  if (file === undefined) return slot.write(drafts, listing({ patch: lines.join("\n") }));

  // A name that starts with a hyphen, as it may after a prefix, would be taken for a flag.
  const stem = /^\w/.test(name) ? name : object.name;
  const path = freeName(
    file,
    `${stem}-${kind === "HorizontalPodAutoscaler" ? "hpa" : kind.toLowerCase()}-patch`,
    drafts,
  );
  const newline = drafts.newlineOf(file);
  return slot.write(drafts, listing({ path })).withText(pathFrom(file, path), lines.join(newline));
}

function freeName(kustomization: string, stem: string, drafts: Drafts): string {
  for (let number = 1; ; number++) {
    const name = `${stem.replace(/[^\w-]/g, "-")}${number > 1 ? `-${number}` : ""}.yaml`;
    const path = pathFrom(kustomization, name);
    if (!existsSync(path) && !drafts.isRevised(path)) return name;
  }
}

/**
 * Kustomize moves a container that a merge patch names to the front, and replaces any list of a custom resource whole.
 * A null, which switches off a chart's default, would delete the key instead.
 */
function isMergeable({ group }: Manifest, { path, to }: Assignment): boolean {
  if (fieldsOf(to).some(({ value }) => value === null)) return false;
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
