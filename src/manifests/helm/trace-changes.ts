// Turns changes of an object's fields into changes of the chart's values.
import { type Assignment, fieldAt, formatPath, leavesOf, type Path } from "../../changes/fields.ts";
import { list } from "../../common/phrases.ts";
import { Inexpressible } from "../edit/unplaceable.ts";
import { type TracedObject, trace } from "./trace.ts";

/** A change of a field, and the change of a value that is behind it. */
interface Traced {
  readonly field: Assignment;
  readonly value: Assignment;
}

/** It throws Inexpressible for the fields that no value sets. */
export async function traceAll(subject: TracedObject, changes: readonly Assignment[]): Promise<Traced[]> {
  const traced: Traced[] = [];
  const unexposed: Path[] = [];
  for (const change of changes) {
    // A chart may have a value for each field of a new mapping, and none for the whole.
    const leaves = leavesOf(change);
    const lost: Path[] = [];
    for (const field of leaves) {
      const value = await trace(subject, field);
      if (value) traced.push({ field, value });
      else lost.push(field.path);
    }
    unexposed.push(...(lost.length === leaves.length ? [change.path] : lost));
  }
  if (unexposed.length === 0) return traced;
  throw new Inexpressible(
    `The chart does not expose ${list(unexposed.map(formatPath))}: no value was found that it copies there. Add one to its template, or use a post-renderer.`,
    unexposed,
  );
}

/** Sets the whole mapping around the value. In some charts, setting one request switches off a preset of all resources. */
export function widened({ field, value }: Traced, wanted: unknown): Assignment {
  let shared = 0;
  while (shared < value.path.length && value.path.at(-1 - shared) === field.path.at(-1 - shared)) shared++;
  if (shared < 2) return value;
  return { path: value.path.slice(0, 1 - shared), to: fieldAt(wanted, field.path.slice(0, 1 - shared)) };
}
