// Compares what an origin renders after an edit with what was wanted.
import {
  type Assignment,
  differences,
  formatPath,
  type Path,
  startsWith,
  withAssignments,
} from "../../changes/fields.ts";
import { named } from "../../common/phrases.ts";
import type { Manifest } from "../files/manifests.ts";
import type { Origin } from "../origin.ts";

export interface RenderedEdit {
  readonly origin: Pick<Origin, "sideEffect">;
  readonly before: readonly Manifest[];
  readonly after: readonly Manifest[];
  /** Renders `before` once more, to learn which fields are random or hold the time. */
  readonly again: () => Promise<readonly Manifest[]>;
  /** Each path starts with the index of an object. */
  readonly wanted: readonly Assignment[];
}

export interface Proof {
  /** What the edit did instead of what was wanted, as the end of a sentence. */
  readonly surprise?: string;
  /** The other fields that it changed, which are acceptable but not obvious. */
  readonly sideEffects: readonly string[];
}

export async function prove({ origin, before, after, again, wanted }: RenderedEdit): Promise<Proof> {
  if (before.length !== after.length) return { surprise: "changes which objects there are", sideEffects: [] };
  const expected = withAssignments(bodiesOf(before), wanted) as unknown[];
  const unwanted = differencesByObject(expected, after);
  const overlaps = (path: Path) => (other: Assignment) => startsWith(path, other.path) || startsWith(other.path, path);

  const missed = unwanted.find(({ path }) => wanted.some(overlaps(path)));
  if (missed)
    return { surprise: `does not give ${formatPath(missed.path.slice(1))} the wanted value`, sideEffects: [] };
  const random = unwanted.length > 0 ? differencesByObject(bodiesOf(before), await again()) : [];
  const others = unwanted
    .filter(({ path }) => !random.some(overlaps(path)))
    .map(({ path: [index, ...path], to }) => {
      const object = before[Number(index)] as Manifest;
      return { what: `${formatPath(path)} of ${named(object)}`, effect: origin.sideEffect?.(object, { path, to }) };
    });
  const unacceptable = others.find(({ effect }) => effect === undefined);
  return {
    surprise: unacceptable && `also changes ${unacceptable.what}`,
    sideEffects: others.flatMap(({ what, effect }) => (effect === "reported" ? what : [])),
  };
}

function bodiesOf(objects: readonly Manifest[]): unknown[] {
  return objects.map(({ body }) => body);
}

function differencesByObject(bodies: readonly unknown[], objects: readonly Manifest[]): Assignment[] {
  return bodies.flatMap((body, index) => differences(body, objects[index]?.body, [index]));
}
