// The one writer of users' files: all of them change or none, under kubectl's kind of lock, and nothing is left behind.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../common/errors.ts";
import { withCleanUp } from "./signals.ts";

/** A lock is held for the moment of one write. */
const LOCK_PATIENCE_MS = 3000;
const LOCK_RETRY_MS = 50;

/** Its message names the file and the cause. */
export class WriteFailed extends Error {}

/** Given a file's present content, or undefined where there is none. It returns the new one, or undefined to keep it. */
export type Rewrite = (present: Buffer | undefined) => Buffer | undefined;

interface Replacement {
  readonly path: string;
  readonly before?: Buffer;
  readonly after: Buffer;
}

/** Each file is read and written under its lock. An error of a `Rewrite` is passed on, and no file changes. */
export async function rewriteFiles(rewrites: ReadonlyMap<string, Rewrite>): Promise<void> {
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  for (;;) {
    const heldByOther = await withCleanUp(() => underLocks([...rewrites.keys()], () => replaceAll(plan(rewrites))));
    if (heldByOther === undefined) return;
    if (performance.now() > deadline)
      throw new WriteFailed(`${heldByOther} exists; if no other program is writing that file, delete it`);
    await sleep(LOCK_RETRY_MS);
  }
}

/** Root may write any file, and yet one without a write permission is meant to stay as it is. */
export function isReadOnly(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.W_OK);
    return (fs.statSync(file).mode & 0o222) === 0;
  } catch (error) {
    return codeOf(error) !== "ENOENT";
  }
}

/** Takes all the locks or none, so that two writers cannot wait for each other. Returns the lock that another holds. */
function underLocks(files: readonly string[], work: () => void): string | undefined {
  const held: string[] = [];
  try {
    for (const file of files) {
      const lock = `${file}.lock`;
      try {
        fs.closeSync(fs.openSync(lock, "wx", 0));
      } catch (error) {
        if (codeOf(error) === "EEXIST") return lock;
        throw failure(file, error);
      }
      held.push(lock);
    }
    work();
    return undefined;
  } finally {
    for (const lock of held) fs.rmSync(lock, { force: true });
  }
}

function plan(rewrites: ReadonlyMap<string, Rewrite>): Replacement[] {
  return [...rewrites].flatMap(([file, rewrite]) => {
    if (isReadOnly(file)) throw new WriteFailed(`${file} is read-only; make it writable`);
    const before = fs.existsSync(file) ? fs.readFileSync(file) : undefined;
    const after = rewrite(before);
    return after ? { path: before ? fs.realpathSync(file) : file, before, after } : [];
  });
}

function replaceAll(replacements: readonly Replacement[]): void {
  for (const [index, { path, after }] of replacements.entries()) {
    try {
      replace(path, after);
    } catch (error) {
      const unrestored = replacements.slice(0, index + 1).filter((one) => !restore(one));
      const paths = unrestored.map((one) => one.path).join(", ");
      throw failure(path, error, paths && `. Restore ${paths}, whose earlier content could not be put back`);
    }
  }
}

function restore({ path, before }: Replacement): boolean {
  try {
    if (!before) fs.rmSync(path, { force: true });
    else if (!before.equals(fs.readFileSync(path))) replace(path, before);
    return true;
  } catch {
    return false;
  }
}

function replace(path: string, content: Buffer): void {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return fs.writeFileSync(path, content, { flag: "wx", flush: true });
  // A rename would part the file from its other names.
  if (stats.nlink > 1 || !replaceByRename(path, content, stats)) fs.writeFileSync(path, content, { flush: true });
}

/** A reader sees the old content or the new. False for a file that is mounted by itself or is another user's. */
function replaceByRename(path: string, content: Buffer, { mode, uid, gid }: fs.Stats): boolean {
  const draft = join(dirname(path), `.${randomUUID()}`);
  try {
    fs.writeFileSync(draft, content, { flag: "wx", mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, path);
    return true;
  } catch (error) {
    if (["EBUSY", "EPERM", "EACCES"].includes(codeOf(error) ?? "")) return false;
    throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function failure(file: string, error: unknown, more = ""): WriteFailed {
  return new WriteFailed(
    `${file} cannot be written (${codeOf(error) ?? messageOf(error)}); see that it and its folder are writable, and that the disk has room${more}`,
  );
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}
