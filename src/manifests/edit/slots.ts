// Data that can be read and edited, wherever it is written: in a file, in an object, or as YAML inside a text.
import { type Assignment, fieldAt, type Path, withAssignments } from "../../changes/fields.ts";
import { formatPlace, type Place } from "../../common/place.ts";
import { realPathOf, type Source } from "../../disk/read-files.ts";
import { textOf } from "../files/manifests.ts";
import type { Entry, Workspace } from "../origin.ts";
import type { Drafts } from "./drafts.ts";
import { documentsOf, edited } from "./edited.ts";
import { Unplaceable } from "./unplaceable.ts";
import { lineOf } from "./yaml-lines.ts";

export interface Slot {
  read(drafts: Drafts): unknown;
  write(drafts: Drafts, changes: readonly Assignment[]): Drafts;
  /** Whether it serves one origin alone, and may be written. */
  isOwn(path: Path): boolean;
  /** The line of a field, or of the nearest one around it. A step after a text is a line of that text, from 0. */
  locate(path: Path): Promise<Place> | Place;
}

/** The documents of a file. */
export function fileSlot(file: string, { drafts: found, isShared }: Workspace): Slot {
  return {
    read: (drafts) => drafts.documents(file),
    write: (drafts, changes) => drafts.withDocuments(file, withAssignments(drafts.documents(file), changes)),
    isOwn: () => found.mayWrite(file) && !isShared(realPathOf(file)),
    locate: (path) => ({ file, line: lineOf(found.read(file), path) }),
  };
}

/** The whole text of a file. */
export function textSlot(file: string, workspace: Workspace): Slot {
  return {
    ...fileSlot(file, workspace),
    read: (drafts) => drafts.read(file).text,
    write: (drafts, changes) => drafts.withText(file, textOf(withAssignments(drafts.read(file).text, changes))),
    locate: ([line = 0]) => ({ file, line: Number(line) + 1 }),
  };
}

/** An object of an origin. What is written here, that origin must then place in its own files. */
export function objectSlot(entry: Entry): Slot {
  return {
    read: (drafts) => drafts.bodyOf(entry),
    write: (drafts, changes) => drafts.withBody(entry, withAssignments(drafts.bodyOf(entry), changes)),
    isOwn: (path) => entry.origin.owns(entry, path),
    locate: (path) => entry.origin.locate(entry, path),
  };
}

/** A value that is never edited, such as one from a Secret. */
export function fixedSlot(value: unknown, place: Place): Slot {
  return {
    read: () => value,
    write() {
      throw new Unplaceable(
        `The value comes from a Secret or a whole file, at ${formatPlace(place)}, which is not edited.`,
      );
    },
    isOwn: () => false,
    locate: () => place,
  };
}

export function within(slot: Slot, start: Path): Slot {
  return {
    read: (drafts) => fieldAt(slot.read(drafts), start),
    write: (drafts, changes) =>
      slot.write(
        drafts,
        changes.map(({ path, to }) => ({ path: [...start, ...path], to })),
      ),
    isOwn: (path) => slot.isOwn([...start, ...path]),
    locate: (path) => slot.locate([...start, ...path]),
  };
}

/** The documents in a text. `name` is what a message calls that text. */
export function yamlIn(slot: Slot, name: string, { drafts: found }: Workspace): Slot {
  // The same Source is parsed only once.
  let latest: Source | undefined;
  const sourceIn = (drafts: Drafts): Source => {
    const text = textOf(slot.read(drafts));
    return latest?.text === text ? latest : (latest = { file: name, text });
  };
  return {
    read: (drafts) => documentsOf(sourceIn(drafts)),
    write: (drafts, changes) => slot.write(drafts, [{ path: [], to: edited(sourceIn(drafts), [], changes) }]),
    isOwn: () => slot.isOwn([]),
    locate: (path) => slot.locate([lineOf(sourceIn(found), path) - 1]),
  };
}
