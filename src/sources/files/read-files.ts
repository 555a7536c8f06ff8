import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { messageOf, UsageError } from "../../common/errors.ts";

/** Of one file. A dump of 10,000 pods is under 100 MiB, and V8 holds no string over 512 MiB. */
const SIZE_LIMIT_MIB = 400;
const MANIFEST_NAME = /\.(ya?ml|json)$/i;

export interface Source {
  readonly file: string;
  readonly text: string;
}

/** The text of each file that the paths name, once and one at a time. `-` is standard input. */
export async function* readSources(paths: readonly string[]): AsyncGenerator<Source> {
  const seen = new Set<string>();
  for (const path of new Set(paths)) {
    if (path === "-") {
      yield await explained("standard input", () => read("<stdin>", process.stdin));
      continue;
    }
    for (const file of await explained(path, () => filesAt(path))) {
      // A pipe, as in `-f <(helm template .)`, has no real path.
      const identity = await realpath(file).catch(() => file);
      if (seen.has(identity)) continue;
      seen.add(identity);
      yield await explained(file, async () => {
        refuseOverLimit(file, (await stat(file)).size);
        return read(file, createReadStream(file));
      });
    }
  }
}

async function filesAt(path: string): Promise<string[]> {
  return (await stat(path)).isDirectory() ? manifestsUnder(path) : [path];
}

/** Links to folders are not followed, since they may form a loop. */
async function manifestsUnder(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await manifestsUnder(path)));
    else if (MANIFEST_NAME.test(entry.name) && (entry.isFile() || entry.isSymbolicLink())) files.push(path);
  }
  return files.sort();
}

async function read(file: string, stream: Readable): Promise<Source> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    size += chunk.length;
    refuseOverLimit(file, size);
    chunks.push(chunk);
  }
  // The web's standard decoding, which like kubectl goes by the byte order mark.
  return { file, text: legacyHookDecode(Buffer.concat(chunks)) };
}

function refuseOverLimit(file: string, bytes: number): void {
  if (bytes > SIZE_LIMIT_MIB * 2 ** 20) {
    throw new UsageError(`${file} is over the limit of ${SIZE_LIMIT_MIB} MiB. Split it, for example by namespace.`);
  }
}

async function explained<T>(path: string, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const { errno = 0, path: failed = path } = error as NodeJS.ErrnoException;
    const cause = getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
    throw new UsageError(
      `cannot read ${failed}: ${cause}. Give -f a readable file or folder, or - for standard input.`,
    );
  }
}
