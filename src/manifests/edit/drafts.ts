// The files as they would be after the edits so far. Nothing is written before `save`.
import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { UsageError } from "../../common/errors.ts";
import { BYTE_ORDER_MARK, encodedLike, hasByteOrderMark } from "../../disk/encoding.ts";
import { isReadOnly, type Rewrite, rewriteFiles, WriteFailed } from "../../disk/replace-files.ts";
import { decoded, readBytes, type Source } from "../../disk/read-files.ts";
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

interface Original {
  readonly text: string;
  readonly bytes: Buffer;
}

/** What all the Drafts of one run share. */
interface Shared {
  readonly writable: readonly string[];
  readonly willSave: boolean;
  /** By real path. Each file is read once, so that `save` compares with the very content that was edited. */
  readonly originals: Map<string, Original>;
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** An edit gives new Drafts, so that an attempt which fails leaves no trace. */
export class Drafts {
  readonly #shared: Shared;
  /** By real path. */
  readonly byPath: ReadonlyMap<string, Draft>;

  private constructor(shared: Shared, byPath: ReadonlyMap<string, Draft>) {
    this.#shared = shared;
    this.byPath = byPath;
  }

  /** Only these files, and those in these folders, may change. A read-only one is refused if they will be saved. */
  static async within(paths: readonly string[], willSave: boolean): Promise<Drafts> {
    const writable = await Promise.all(paths.map(realPathOf));
    return new Drafts({ writable, willSave, originals: new Map() }, new Map());
  }

  async read(file: string): Promise<Source> {
    const path = await realPathOf(file);
    return { file, text: (this.byPath.get(path) ?? (await this.#original(file, path))).text };
  }

  async with({ file, text }: Source): Promise<Drafts> {
    const { writable, willSave } = this.#shared;
    const path = await realPathOf(file);
    if (!writable.some((given) => isWithin(given, path))) {
      throw new Unplaceable(`${file} leads to ${path}, outside the given paths. Name that file to have it changed.`);
    }
    if (willSave && isReadOnly(path))
      throw new Unplaceable(`${file} is read-only. Make it writable to have it changed.`);
    const draft = this.byPath.get(path) ?? this.#firstDraft(path);
    return new Drafts(this.#shared, new Map([...this.byPath, [path, { ...draft, text }]]));
  }

  get changed(): Draft[] {
    return [...this.byPath.values()].filter(({ text, original }) => text !== original?.text);
  }

  async save(): Promise<void> {
    try {
      await rewriteFiles(new Map(this.changed.map((draft) => [draft.file, rewriteOf(draft)])));
    } catch (error) {
      throw error instanceof WriteFailed ? new UsageError(`no change was saved: ${error.message}.`) : error;
    }
  }

  async #original(file: string, path: string): Promise<Original> {
    const { originals } = this.#shared;
    const bytes = originals.get(path)?.bytes ?? (await readBytes(file));
    const original = originals.get(path) ?? { bytes, text: decoded(bytes) };
    originals.set(path, original);
    return original;
  }

  #firstDraft(path: string): Draft {
    const file = relative(".", path);
    // A file that was never read is a new one, and `save` refuses it if it exists by then.
    const original = this.#shared.originals.get(path);
    if (!original) return { file, text: "", mark: "" };
    const { bytes, text } = original;
    if (!encodedLike(bytes, text).equals(bytes))
      throw new Unplaceable(`${file} has bytes that are not UTF-8, which an edit would lose. Save it as UTF-8.`);
    return { file, text, original, mark: hasByteOrderMark(bytes) ? BYTE_ORDER_MARK : "" };
  }
}

/** Also of a file that is yet to be made. */
export async function realPathOf(file: string): Promise<string> {
  return realpath(file).catch(async () => join(await realPathOf(dirname(file)), basename(file)));
}

function rewriteOf({ file, text, original }: Draft): Rewrite {
  return (present) => {
    if (original ? !present?.equals(original.bytes) : present) {
      throw new UsageError(`${file} has changed meanwhile, so nothing was written. Run the command again.`);
    }
    return encodedLike(original?.bytes, text);
  };
}
