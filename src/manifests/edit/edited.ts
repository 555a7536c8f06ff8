// The data of a file, and edits of it that are proven by reading it again with another parser than the editor's.
import { isDeepStrictEqual } from "node:util";
import { FileError, orFileError } from "../../common/place.ts";
import { parseDocuments } from "../files/documents.ts";
import { type Manifest, manifestsIn } from "../files/manifests.ts";
import type { Source } from "../../disk/read-files.ts";
import { type Assignment, fieldAt, formatPath, isList, type Path, withAssignments } from "../../changes/fields.ts";
import { Unplaceable } from "./unplaceable.ts";
import { editYaml } from "./yaml-edit.ts";

/** `root` is where it stands among the documents. */
export type Located = Manifest & { readonly root: Path };

/** Those that are not empty. The first step of a path into a file is an index of these. */
export function documentsOf(source: Source): unknown[] {
  return parseDocuments(source).values.filter(isPresent);
}

export function objectsIn(source: Source): Located[] {
  const documents = parseDocuments(source);
  const roots = new Map<unknown, Path>();
  const visit = (value: unknown, path: Path): void => {
    if (roots.has(value)) return;
    roots.set(value, path);
    if (isList(value)) value.forEach((item, index) => visit(item, [...path, index]));
    // Of a List, and of an OpenShift Template.
    for (const key of ["items", "objects"]) visit(fieldAt(value, [key]), [...path, key]);
  };
  visit(documents.values.filter(isPresent), []);
  return manifestsIn(source, documents, false).map((object) => ({ ...object, root: roots.get(object.body) ?? [] }));
}

function isPresent(value: unknown): boolean {
  return value !== null && value !== undefined;
}

/** The text with the changes, whose paths start at `root`, and with no other. */
export function edited(source: Source, root: Path, changes: readonly Assignment[]): string {
  const { file } = source;
  const rooted = changes.map(({ path, to }) => ({ path: [...root, ...path], to }));
  let text: string;
  try {
    text = rooted.reduce(editYaml, source.text);
  } catch (error) {
    throw error instanceof Unplaceable ? new Unplaceable(`In ${file}, ${error.message}`) : error;
  }
  const result = orFileError(() => documentsOf({ file, text }));
  if (!(result instanceof FileError) && isDeepStrictEqual(result, withAssignments(documentsOf(source), rooted)))
    return text;
  const fields = changes.map(({ path }) => formatPath(path)).join(", ");
  throw new Unplaceable(`In ${file}, ${fields} cannot be edited without changing more. Make the change by hand.`);
}
