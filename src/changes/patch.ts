// Renders the changes of one object as the type of patch that suits it.
import type { Patch } from "../api/hpa-health.ts";
import { groupBy } from "../common/group-by.ts";
import { isMapping, type Mapping } from "../common/mapping.ts";
import { type Change, isItem, pathOf } from "./change.ts";
import type { Revision } from "./edit.ts";
import { type Assignment, fieldAt, fieldsOf, type Path, pointerOf, upToList, withAssignments } from "./fields.ts";

/** Mappings that a manifest may leave out. A JSON patch cannot create a field's parents, so it writes these whole. */
const OPTIONAL_MAPPINGS: readonly unknown[] = ["advanced", "resources"];

export function patchOf({ object, changes, spec }: Revision): Patch {
  const patch = (type: Patch["type"], body: unknown): Patch => ({ ...object, type, body: JSON.stringify(body) });
  const isBuiltInWorkload = object.apiVersion === "apps/v1";
  if (isBuiltInWorkload && changes.some(({ field }) => field.includes("template")))
    return patch("strategic", strategicBody(changes));
  // Only an HPA's list is repeated. A ScaledObject's triggers and a Rollout's containers can hold credentials.
  const canRepeatLists = object.kind === "HorizontalPodAutoscaler" && spec !== undefined;
  return canRepeatLists || !changes.some(({ field }) => field.some(isItem))
    ? patch("merge", mergeBody(changes, spec))
    : patch("json", operations(changes, spec));
}

/** A merge patch replaces a whole list, so it repeats all else in that list as it is written. */
function mergeBody(changes: readonly Change[], spec: Mapping | undefined): unknown {
  const wanted = withAssignments({ spec }, assignmentsOf(changes));
  const paths = changes.map(({ field }) => upToList(pathOf(field)));
  return withAssignments(
    {},
    paths.map((path) => ({ path, to: fieldAt(wanted, path) ?? null })),
  );
}

/** A strategic patch lists only the containers that change, by their names. */
function strategicBody(changes: readonly Change[]): unknown {
  return changes.reduce<unknown>((body, { field, to = null }) => {
    const item = field.find(isItem);
    if (!item) return withAssignments(body, [{ path: pathOf(field), to }]);
    const list = upToList(pathOf(field));
    const listed = (fieldAt(body, list) ?? []) as readonly Mapping[];
    const known = listed.findIndex(({ name }) => name === item.match.name);
    const entry = [...list, known < 0 ? listed.length : known];
    return withAssignments(body, [
      { path: [...entry, "name"], to: item.match.name },
      { path: [...entry, ...pathOf(field).slice(entry.length)], to },
    ]);
  }, {});
}

function operations(changes: readonly Change[], spec: Mapping | undefined): object[] {
  const wanted = withAssignments({ spec }, assignmentsOf(changes.filter(({ to }) => to !== undefined)));
  const byPointer = groupBy(removalsLast(changes), (change) => pointerOf(writtenPath(change)));
  const all = [...byPointer].flatMap(([pointer, [change]]) => {
    if (!change) return [];
    const path = writtenPath(change);
    const isLeafOfItem = change.field.some(isItem) && path.length === change.field.length;
    const op = change.to === undefined ? "remove" : isLeafOfItem && change.from !== undefined ? "replace" : "add";
    const value = path.length === change.field.length ? change.to : fieldAt(wanted, path);
    return [...testsOf(change), { op, path: pointer, value }];
  });
  return [...new Map(all.map((operation) => [JSON.stringify(operation), operation])).values()];
}

function writtenPath({ field }: Change): Path {
  const optional = field.findIndex((step) => OPTIONAL_MAPPINGS.includes(step));
  return pathOf(optional < 0 ? field : field.slice(0, optional + 1));
}

/** `test` operations, which make the patch fail if another item is now at that index. */
function testsOf({ field }: Change): object[] {
  return field.flatMap((step, at) =>
    (isItem(step) ? fieldsOf(step.match, pathOf(field.slice(0, at + 1))) : [])
      .filter(({ value }) => value !== undefined && !isMapping(value))
      .map(({ path, value }) => ({ op: "test", path: pointerOf(path), value })),
  );
}

function assignmentsOf(changes: readonly Change[]): Assignment[] {
  return removalsLast(changes).map(({ field, to }) => ({ path: pathOf(field), to }));
}

/** Removing an item moves those after it, so items are removed at the end, from the last to the first. */
export function removalsLast(changes: readonly Change[]): Change[] {
  const removedIndex = ({ field, to }: Change): number | undefined => {
    const last = field.at(-1);
    return to === undefined && isItem(last) ? last.index : undefined;
  };
  const removals = changes.filter((change) => removedIndex(change) !== undefined);
  return [
    ...changes.filter((change) => !removals.includes(change)),
    ...removals.toSorted((a, b) => (removedIndex(b) ?? 0) - (removedIndex(a) ?? 0)),
  ];
}
