// What a report's changes ask of an object in a file, which may have been edited since the cluster got it.
import { type Change, type Field, formatField, isItem, pathIn, pathOf, type Premise } from "../../changes/change.ts";
import {
  type Assignment,
  differences,
  fieldAt,
  fieldsOf,
  formatPath,
  type Path,
  withAssignments,
} from "../../changes/fields.ts";
import { removalsLast } from "../../changes/patch.ts";
import { type Disagreement, disagreementOf } from "../../changes/same-value.ts";
import { named } from "../../common/phrases.ts";
import { plainText } from "../../common/plain-text.ts";
import type { Manifest } from "../files/manifests.ts";
import { hasPlaceholder } from "../files/placeholders.ts";
import { inServedForm, inWrittenForm } from "./served-form.ts";
import { Stale, Unplaceable } from "./unplaceable.ts";

/** Empty where the object has the new values already. */
export function wantedAssignments(object: Manifest, changes: readonly Change[]): Assignment[] {
  const served = inServedForm(object);
  const revised = removalsLast(changes).reduce<unknown>((body, change) => withChange(object, body, change), served);
  return differences(object.body, inWrittenForm(object, served, revised));
}

function withChange(object: Manifest, body: unknown, { field, from, to }: Change): unknown {
  const isAt = (path: Path, value: unknown): boolean => !disagreementOf(object.kind, path, fieldAt(body, path), value);
  const path = pathIn(body, field);
  if (!path) {
    // The change may have removed the item, or rewritten the field that identified it.
    if (to === undefined || isAt(pathOf(field), to)) return body;
    throw missingItem(object, field);
  }
  if (isAt(path, to)) return body;
  const variable = variableIn(body, path);
  if (variable) {
    throw new Unplaceable(
      `${formatPath(variable.path)} is ${shown(variable.value)}, which another tool fills in. Change the variable where it is set.`,
    );
  }
  const disagreement = disagreementOf(object.kind, path, fieldAt(body, path), from);
  if (disagreement) throw stale(object, field, disagreement);
  return withAssignments(body, [{ path, to }]);
}

/** Throws unless the object still has each value that the advice took as given. A variable may stand for any value. */
export function refuseBrokenPremises(object: Manifest, premises: readonly Premise[]): void {
  const body = inServedForm(object);
  for (const { field, value } of premises) {
    const path = pathIn(body, field);
    if (path && variableIn(body, path)) continue;
    const disagreement = disagreementOf(object.kind, path ?? pathOf(field), path && fieldAt(body, path), value);
    if (disagreement) throw stale(object, field, disagreement);
  }
}

function stale(object: Manifest, field: Field, { within, inFile, inReport }: Disagreement): Stale {
  const name = formatField(field) + formatPath(["", ...within]);
  return new Stale(
    `${name} of ${named(object)} is ${shown(inFile)} in the files, and was ${shown(inReport)} for the report.`,
  );
}

function missingItem(object: Manifest, field: Field): Unplaceable {
  const item = formatField(field.slice(0, field.findIndex(isItem) + 1));
  const missing = `${named(object)} has no ${item} in the files.`;
  return field.includes("template")
    ? new Unplaceable(`${missing} If it is injected, set its request where it comes from.`)
    : new Stale(missing);
}

function variableIn(body: unknown, path: Path): { path: Path; value: unknown } | undefined {
  return fieldsOf(fieldAt(body, path), path).find(({ value }) => hasPlaceholder(value));
}

function shown(value: unknown): string {
  return value === undefined ? "not set" : plainText(JSON.stringify(value), 120);
}
