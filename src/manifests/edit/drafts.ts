// The files as they would be after the edits so far. Nothing is written before `save`.
import { relative } from "node:path";
import { differences, fieldAt, isList } from "../../changes/fields.ts";
import { UsageError } from "../../common/errors.ts";
import { BYTE_ORDER_MARK, encodedLike, hasByteOrderMark } from "../../disk/encoding.ts";
import { isReadOnly, type Rewrite, rewriteFiles, WriteFailed } from "../../disk/replace-files.ts";
import { decoded, isWithin, readRegularFile, realPathOf, type Source } from "../../disk/read-files.ts";
import type { Manifest } from "../files/manifests.ts";
import { documentsOf, edited } from "./edited.ts";
import { Unplaceable } from "./unplaceable.ts";

export interface Draft {
  /** From the working directory, and through no link. */
  readonly file: string;
  readonly text: string;
  /** Absent for a new file. */
  readonly original?: Original;
  /** Its byte order mark, which is no part of the text. */
  readonly mark: string;
}

interface Original extends Source {
  readonly bytes: Buffer;
}

/** One object of an origin, which is told from its equals by identity. */
interface Entry {
  readonly object: Manifest;
}

/** A file that has been edited. Its text is worked out only when it is needed, with all the edits in one pass. */
class Revision {
  readonly base: Source;
  readonly documents?: readonly unknown[];
  #source?: Source;

  constructor(base: Source, documents?: readonly unknown[]) {
    this.base = base;
    this.documents = documents;
  }

  get source(): Source {
    const { base, documents } = this;
    if (!documents) return base;
    const changes = (): ReturnType<typeof differences> =>
      documents.flatMap((document, index) => differences(fieldAt(documentsOf(base), [index]), document, [index]));
    return (this.#source ??= { file: base.file, text: edited(base, [], changes()) });
  }
}

/** What all the Drafts of one run share. */
interface Shared {
  readonly writable: readonly string[];
  readonly willSave: boolean;
  /** By real path. Each file is read once, so that `save` compares with the very content that was edited. */
  readonly originals: Map<string, Original>;
}

/** An edit gives new Drafts, so that an attempt which fails leaves no trace. */
export class Drafts {
  readonly #shared: Shared;
  /** By real path. */
  readonly #revisions: ReadonlyMap<string, Revision>;
  /** Objects that one origin reads and another gives, as the first one wants them. */
  readonly #bodies: ReadonlyMap<Entry, unknown>;

  private constructor(shared: Shared, revisions: ReadonlyMap<string, Revision>, bodies: ReadonlyMap<Entry, unknown>) {
    this.#shared = shared;
    this.#revisions = revisions;
    this.#bodies = bodies;
  }

  /** Only these files, and those in these folders, may change. A read-only one is refused if they will be saved. */
  static within(paths: readonly string[], willSave: boolean): Drafts {
    return new Drafts({ writable: paths.map(realPathOf), willSave, originals: new Map() }, new Map(), new Map());
  }

  read(file: string): Source {
    return this.#revisions.get(realPathOf(file))?.source ?? this.#original(file);
  }

  /** What a program gets to see. A file that is no text, such as a keystore for a Secret, stays as it is. */
  contentOf(file: string): string | Buffer {
    if (this.isRevised(file)) return this.read(file).text;
    const { bytes, text } = this.#original(file);
    return hasByteOrderMark(bytes) ? text : bytes;
  }

  documents(file: string): readonly unknown[] {
    return this.#revisions.get(realPathOf(file))?.documents ?? documentsOf(this.read(file));
  }

  newlineOf(file: string): string {
    return this.#original(file).text.includes("\r\n") ? "\r\n" : "\n";
  }

  bodyOf(entry: Entry): unknown {
    return this.#bodies.get(entry) ?? entry.object.body;
  }

  isRevised(file: string): boolean {
    return this.#revisions.has(realPathOf(file));
  }

  mayWrite(file: string): boolean {
    return this.#shared.writable.some((given) => isWithin(given, realPathOf(file)));
  }

  /** Gives the content of a stream, which can be read only once. */
  preload(file: string, bytes: Buffer): void {
    this.#shared.originals.set(realPathOf(file), { file, bytes, text: decoded(bytes) });
  }

  withText(file: string, text: string): Drafts {
    return this.#with(file, new Revision({ file, text }));
  }

  withDocuments(file: string, documents: unknown): Drafts {
    const base = this.#revisions.get(realPathOf(file))?.base ?? this.#original(file);
    return this.#with(file, new Revision(base, isList(documents) ? documents : []));
  }

  withBody(entry: Entry, body: unknown): Drafts {
    return new Drafts(this.#shared, this.#revisions, new Map(this.#bodies).set(entry, body));
  }

  /** What has been edited since `earlier`. */
  since(earlier: Drafts): { files: string[]; entries: Entry[] } {
    const newer = <Key>(now: ReadonlyMap<Key, unknown>, then: ReadonlyMap<Key, unknown>): Key[] =>
      now === then ? [] : [...now.keys()].filter((key) => now.get(key) !== then.get(key));
    return {
      files: newer(this.#revisions, earlier.#revisions).map((path) => relative(".", path)),
      entries: newer(this.#bodies, earlier.#bodies),
    };
  }

  get changed(): Draft[] {
    const drafts = [...this.#revisions].map(([path, { source }]): Draft => {
      // A file that was never read is a new one, and `save` refuses it if it exists by then.
      const original = this.#shared.originals.get(path);
      const mark = original && hasByteOrderMark(original.bytes) ? BYTE_ORDER_MARK : "";
      return { file: relative(".", path), text: source.text, original, mark };
    });
    return drafts.filter(({ text, original }) => text !== original?.text);
  }

  async save(): Promise<void> {
    try {
      await rewriteFiles(new Map(this.changed.map((draft) => [draft.file, rewriteOf(draft)])));
    } catch (error) {
      throw error instanceof WriteFailed ? new UsageError(`no change was saved: ${error.message}.`) : error;
    }
  }

  #original(file: string): Original {
    const { originals } = this.#shared;
    if (!originals.has(realPathOf(file))) this.preload(file, readRegularFile(file));
    return originals.get(realPathOf(file)) as Original;
  }

  #with(file: string, revision: Revision): Drafts {
    const path = realPathOf(file);
    if (!this.#revisions.has(path)) this.#refuseUnwritable(file, path);
    return new Drafts(this.#shared, new Map(this.#revisions).set(path, revision), this.#bodies);
  }

  #refuseUnwritable(file: string, path: string): void {
    if (!this.mayWrite(file))
      throw new Unplaceable(`${file} leads to ${path}, outside the given paths. Name that file to have it changed.`);
    if (this.#shared.willSave && isReadOnly(path))
      throw new Unplaceable(`${file} is read-only. Make it writable to have it changed.`);
    const original = this.#shared.originals.get(path);
    if (original && !encodedLike(original.bytes, original.text).equals(original.bytes))
      throw new Unplaceable(`${file} has bytes that are not UTF-8, which an edit would lose. Save it as UTF-8.`);
  }
}

function rewriteOf({ file, text, original }: Draft): Rewrite {
  return (present) => {
    if (original ? !present?.equals(original.bytes) : present) {
      throw new UsageError(`${file} has changed meanwhile, so nothing was written. Run the command again.`);
    }
    return encodedLike(original?.bytes, text);
  };
}
