import { named } from "../common/phrases.ts";
import type { Manifest } from "./files/manifests.ts";
import type { Drafts } from "./edit/drafts.ts";
import { type Assignment, differences, formatPath, type Path, startsWith, withAssignments } from "../changes/fields.ts";

/** What objects come from: a plain file, a kustomization, or a chart with its values. */
export interface Origin {
  /** The file or folder that a person knows it by. */
  readonly name: string;
  /** The plain file, the kustomization or the last values file. */
  readonly editedFile: string;
  /** Whether a program makes the objects, so that `check -f` does not see them in the files. */
  readonly isRendered: boolean;
  /** In an order that no edit changes. */
  objects(drafts: Drafts): Promise<readonly Manifest[]>;
  /** Makes the changes in the object at that index and proves it, or throws Unplaceable. */
  place(drafts: Drafts, index: number, changes: readonly Assignment[]): Promise<Drafts>;
}

/** Renders anew each time. */
export type Render = (drafts: Drafts) => Promise<readonly Manifest[]>;

export function remembering<T>(work: (drafts: Drafts) => Promise<T>): (drafts: Drafts) => Promise<T> {
  const results = new WeakMap<Drafts, Promise<T>>();
  return (drafts) => {
    const result = results.get(drafts) ?? work(drafts);
    results.set(drafts, result);
    return result;
  };
}

export interface Trial {
  readonly before: readonly Manifest[];
  readonly after: readonly Manifest[];
  /** Renders `before` once more, to learn which fields are random or hold the time. */
  readonly again: () => Promise<readonly Manifest[]>;
}

/** What an edit did but the wanted changes in the object at `index`, as the end of a sentence; undefined if nothing. */
export async function surpriseIn(
  { before, after, again }: Trial,
  index: number,
  changes: readonly Assignment[],
): Promise<string | undefined> {
  if (before.length !== after.length) return "changes which objects there are";
  const bodies = (objects: readonly Manifest[]): unknown[] => objects.map(({ body }) => body);
  const wanted = changes.map(({ path, to }) => ({ path: [index, ...path], to }));
  const off = differences(withAssignments(bodies(before), wanted), bodies(after)).map(({ path }) => path);
  const overlaps = (path: Path) => (other: Assignment) => startsWith(path, other.path) || startsWith(other.path, path);

  const missed = off.find((path) => wanted.some(overlaps(path)));
  if (missed) return `does not give ${formatPath(missed.slice(1))} the wanted value`;
  const unsteady = off.length > 0 ? differences(bodies(before), bodies(await again())) : [];
  const [at, ...path] = off.find((one) => !unsteady.some(overlaps(one))) ?? [];
  const other = before[Number(at)];
  return other && `also changes ${formatPath(path)} of ${named(other)}`;
}
