import { createReadStream, readFileSync, realpathSync, statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "../common/errors.ts";
import picomatch from "picomatch";

/** Of one file. A dump of 10,000 pods is under 100 MiB, and V8 holds no string over 512 MiB. */
const SIZE_LIMIT_MIB = 400;
const MANIFEST_NAME = /\.(ya?ml|json)$/i;
/** Files from which some tool makes manifests. */
const GENERATOR_NAME = /\.(te?mpl|tpl|gotmpl|template|j2|jinja2?|erb|jsonnet|cue)$/i;

export const STANDARD_INPUT = "<stdin>";

export interface Source {
  readonly file: string;
  readonly text: string;
}

export interface Listing {
  /** `named` is false for a file that was found in a folder. */
  readonly files: { readonly file: string; readonly named: boolean }[];
  /** Templates and programs in the folders, which are not parsed. */
  readonly generators: string[];
}

/** The files that the paths name, each once. `-` is standard input. What cannot be listed fails when it is read. */
export async function listFiles(paths: readonly string[], excluded: readonly string[]): Promise<Listing> {
  const listing: Listing = { files: [], generators: [] };
  const isExcluded = exclusion(excluded);
  const visit = async (folder: string, root: string): Promise<void> => {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => undefined);
    if (!entries) listing.files.push({ file: folder, named: folder === root });
    for (const entry of entries?.sort((a, b) => (a.name < b.name ? -1 : 1)) ?? []) {
      const file = join(folder, entry.name);
      if (entry.name.startsWith(".") || entry.name === "node_modules" || isExcluded(file, root)) continue;
      // Links to folders are not followed, since they may form a loop.
      if (entry.isDirectory()) await visit(file, root);
      else if (!entry.isFile() && !entry.isSymbolicLink()) continue;
      else if (GENERATOR_NAME.test(file)) listing.generators.push(file);
      else if (MANIFEST_NAME.test(file)) listing.files.push({ file, named: false });
    }
  };
  for (const path of paths) {
    if (path === "-") listing.files.push({ file: STANDARD_INPUT, named: true });
    else if (!isExcluded(path, ".")) await visit(path, path);
  }
  return { ...listing, files: eachOnce(listing.files) };
}

/** As in .gitignore, a pattern without a slash matches at any depth, and one that matches a folder takes all in it. */
export function exclusion(globs: readonly string[]): (path: string, root: string) => boolean {
  const patterns = globs
    .map((glob) => glob.replace(/\/$/, ""))
    .map((glob) => (glob.includes("/") ? glob : `**/${glob}`));
  const matches = picomatch(
    patterns.flatMap((pattern) => [pattern, `${pattern}/**`]),
    { dot: true },
  );
  return (path, root) =>
    globs.length > 0 && [path, relative(".", path), relative(root, path)].some((form) => form && matches(form));
}

function eachOnce(files: Listing["files"]): Listing["files"] {
  const byIdentity = new Map<string, Listing["files"][number]>();
  for (const { file, named } of files) {
    const identity = realPathOf(file);
    const earlier = byIdentity.get(identity);
    byIdentity.set(identity, { file: earlier?.file ?? file, named: named || earlier?.named === true });
  }
  return [...byIdentity.values()];
}

const realPaths = new Map<string, string>();

/** Without links. It also answers for a file that does not exist yet, and for a pipe, as in `-f <(helm template .)`. */
export function realPathOf(file: string): string {
  let path = realPaths.get(file);
  try {
    path ??= realpathSync.native(file);
  } catch {
    path = join(realPathOf(dirname(resolve(file))), basename(file));
  }
  realPaths.set(file, path);
  return path;
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** What is at the path, after links. A path that cannot be looked at counts as empty. */
export function typeAt(path: string): "file" | "folder" | "stream" | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && (stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "stream");
  } catch {
    return undefined;
  }
}

export class UnreadableFile extends UsageError {
  /** There is no such file, so it holds nothing. */
  readonly isAbsent: boolean;

  constructor(message: string, isAbsent = false) {
    super(message);
    this.isAbsent = isAbsent;
  }
}

export async function readSource(file: string, limitMiB?: number): Promise<Source> {
  return { file, text: decoded(await readBytes(file, limitMiB)) };
}

/** The web's standard decoding, which like kubectl goes by the byte order mark. */
export function decoded(bytes: Buffer): string {
  return legacyHookDecode(bytes);
}

/** Also of standard input and of pipes. */
export async function readBytes(file: string, limitMiB = SIZE_LIMIT_MIB): Promise<Buffer> {
  try {
    if (file !== STANDARD_INPUT) refuseOverLimit(file, (await stat(file)).size, limitMiB);
    const stream: Readable = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      refuseOverLimit(file, (size += chunk.length), limitMiB);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw asUnreadable(file, error);
  }
}

/** For the many small files of a repository. A link there may lead to a device that never ends, so that is refused. */
export function readRegularFile(file: string): Buffer {
  try {
    const stats = statSync(file);
    if (!stats.isFile() && !stats.isDirectory()) throw new UnreadableFile(`${file} is not a regular file.`);
    refuseOverLimit(file, stats.size, SIZE_LIMIT_MIB);
    return readFileSync(file);
  } catch (error) {
    throw asUnreadable(file, error);
  }
}

function refuseOverLimit(file: string, bytes: number, limitMiB: number): void {
  if (bytes > limitMiB * 2 ** 20) throw new UnreadableFile(`${file} is over the limit of ${limitMiB} MiB. Split it.`);
}

function asUnreadable(file: string, error: unknown): UnreadableFile {
  if (error instanceof UnreadableFile) return error;
  const { errno = 0, code } = error as NodeJS.ErrnoException;
  const cause = getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
  return new UnreadableFile(
    `cannot read ${file}: ${cause}. Check the path and its permissions.`,
    code === "ENOENT" || code === "ELOOP",
  );
}
