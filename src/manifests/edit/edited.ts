// The data of a file, and edits of it that are proven by reading it again with another parser than the editor's.
import { isDeepStrictEqual } from "node:util";
import { orFileError } from "../../common/place.ts";
import { parseDocuments } from "../files/documents.ts";
import { findTemplate } from "../files/helm-sources.ts";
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

/** `templateFor` finds the template that a comment of Helm's names. */
export function objectsIn(source: Source, templateFor = findTemplate): Located[] {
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
  return manifestsIn(source, documents, templateFor).map((object) => ({
    ...object,
    root: roots.get(object.body) ?? [],
  }));
}

function isPresent(value: unknown): boolean {
  return value !== null && value !== undefined;
}

/** The text with the changes, whose paths start at `root`, and with no other. */
export function edited(source: Source, root: Path, changes: readonly Assignment[]): string {
  const { file } = source;
  const rooted = changes.map(({ path, to }) => ({ path: [...root, ...path], to }));
  const wanted = withAssignments(documentsOf(source), rooted);
  // One pass does for changes that are apart. Those that touch one another need the text to be parsed in between.
  for (const passes of [[rooted], rooted.map((change) => [change])]) {
    let text: string;
    try {
      text = passes.reduce(editYaml, source.text);
    } catch (error) {
      throw error instanceof Unplaceable ? new Unplaceable(`In ${file}, ${error.message}`) : error;
    }
    if (
      isDeepStrictEqual(
        orFileError(() => documentsOf({ file, text })),
        wanted,
      )
    )
      return text;
  }
  const fields = rooted.map(({ path }) => formatPath(path.slice(1))).join(", ");
  throw new Unplaceable(`In ${file}, ${fields} cannot be edited without changing more. Make the change by hand.`);
}
