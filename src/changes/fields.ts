// Fields of plain data: where they are, and how two objects differ in them.
import { isMapping } from "../common/mapping.ts";
import { parseMilli } from "../common/quantity.ts";
import { isSameData } from "../common/same-data.ts";

export type Path = readonly (string | number)[];

/** Without `to`, the field or the item is removed. An index one past the end of a list adds an item. */
export interface Assignment {
  readonly path: Path;
  readonly to?: unknown;
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

export function isCollection(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

export function fieldAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, step) => (isCollection(value) && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined),
    root,
  );
}

/** Every nested value, including lists and mappings, each before its children. */
export function fieldsOf(value: unknown, path: Path = []): { path: Path; value: unknown }[] {
  const children = isList(value) ? [...value.entries()] : isMapping(value) ? Object.entries(value) : [];
  return [{ path, value }, ...children.flatMap(([step, child]) => fieldsOf(child, [...path, step]))];
}

export function withAssignments(root: unknown, changes: readonly Assignment[]): unknown {
  return changes.reduce(withAssignment, root);
}

function withAssignment(root: unknown, { path: [step, ...path], to }: Assignment): unknown {
  if (step === undefined) return to;
  const child = withAssignment(fieldAt(root, [step]), { path, to });
  if (typeof step === "number")
    return (isList(root) ? root : []).toSpliced(step, 1, ...(child === undefined ? [] : [child]));
  const fields = { ...(isMapping(root) ? root : {}), [step]: child };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** The same change, as one for each field of a new mapping. An item of a list stays whole. */
export function leavesOf({ path, to }: Assignment): Assignment[] {
  if (!isMapping(to) || typeof path.at(-1) === "number") return [{ path, to }];
  return Object.entries(to).flatMap(([key, value]) => leavesOf({ path: [...path, key], to: value }));
}

/** The smallest changes that make one into the other, in an order in which they can be made. */
export function differences(from: unknown, to: unknown, path: Path = []): Assignment[] {
  if (isSameData(from, to) || isSameQuantity(from, to, path)) return [];
  if (isMapping(from) && isMapping(to)) {
    const keys = new Set([...Object.keys(to), ...Object.keys(from)]);
    return [...keys].flatMap((key) => differences(fieldAt(from, [key]), fieldAt(to, [key]), [...path, key]));
  }
  if (!isList(from) || !isList(to)) return [{ path, to }];

  const kept = keptOf(from, to);
  const removed = [...from.keys()].filter((index) => !kept.includes(index));
  return [
    ...kept.flatMap((index, at) => differences(from[index], to[at], [...path, index])),
    ...removed.reverse().map((index) => ({ path: [...path, index] })),
  ];
}

/** For each item of `to`, the index of the item of `from` that becomes it. */
function keptOf(from: readonly unknown[], to: readonly unknown[]): number[] {
  const wanted = new Set(identitiesOf(to));
  const byIdentity = identitiesOf(from)?.flatMap((identity, index) => (wanted.has(identity) ? index : []));
  const unchanged = [...from.keys()].filter((index) => to.some((item) => isSameData(item, from[index])));
  return [byIdentity, unchanged].find((indexes) => indexes?.length === to.length) ?? [...to.keys()];
}

export function isSame(one: unknown, other: unknown, path: Path): boolean {
  return differences(one, other, path).length === 0;
}

/** The API server spells 0.5 as 500m. */
function isSameQuantity(one: unknown, other: unknown, path: Path): boolean {
  if (!/\.((requests|limits)\..+|target\.(averageValue|value)|tolerance)$/.test(path.join("."))) return false;
  const [left, right] = [one, other].map((value) =>
    typeof value === "string" || typeof value === "number" ? parseMilli(value) : undefined,
  );
  return left !== undefined && left === right;
}

/**
 * What identifies the items of a list regardless of their order, if anything does: a name, what a metric measures, or a
 * type.
 */
export function identitiesOf(list: readonly unknown[]): string[] | undefined {
  const identities = list.flatMap((item) => identityOf(item) ?? []);
  return new Set(identities).size === list.length ? identities : undefined;
}

function identityOf(item: unknown): string | undefined {
  if (!isMapping(item)) return undefined;
  if (typeof item.name === "string") return item.name;
  const metric = Object.values(item).find((source) => fieldAt(source, ["target"]) !== undefined);
  const parts = [["name"], ["container"], ["metric", "name"], ["describedObject", "name"]];
  return item.type === undefined
    ? undefined
    : JSON.stringify([item.type, ...parts.map((part) => fieldAt(metric, part))]);
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => step === path[index]);
}

/** The path as far as its first list, which a merge replaces whole. */
export function upToList(path: Path): Path {
  const index = path.findIndex((step) => typeof step === "number");
  return index < 0 ? path : path.slice(0, index);
}

export function formatPath(path: Path): string {
  return path
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
    .join("")
    .replace(/^\./, "");
}

export function pointerOf(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function pathOfPointer(pointer: string): Path {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll("~1", "/").replaceAll("~0", "~")));
}
