// The Git working tree that the files are in. Its files may come from a stranger, so no path in them leads out of it.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { decoded, isWithin, readRegularFile, realPathOf, typeAt, UnreadableFile } from "../disk/read-files.ts";

export class Checkout {
  /** The folders that were given. */
  readonly #folders: readonly string[];
  /** The real paths of their Git roots. Folders outside Git have none, and are not confined. */
  readonly #roots: readonly string[];
  readonly #isConfined: boolean;

  constructor(paths: readonly string[]) {
    this.#folders = [...new Set(paths.map((path) => (typeAt(path) === "folder" ? path : dirname(path))))];
    const roots = this.#folders.map(gitRootOf);
    this.#roots = [...new Set(roots.filter((root) => root !== undefined))];
    this.#isConfined = this.#folders.some((_, index) => roots[index] !== undefined);
  }

  /** Throws unless the file, after links, is in the repository or in a folder that was given. */
  confine(file: string): string {
    const path = realPathOf(file);
    const isIn = (folder: string): boolean => isWithin(realPathOf(folder), path);
    if (this.#isConfined && !this.#roots.some(isIn) && !this.#folders.some(isIn))
      throw new UnreadableFile(
        `${file} leads out of the Git repository, so it is not read. Move it into the repository.`,
      );
    // The settings there may hold a token.
    if (path.split(/[/\\]/).includes(".git")) throw new UnreadableFile(`${file} is inside .git, so it is not read.`);
    return file;
  }

  /** A path that Flux or Argo CD takes from the root of a repository: in a given folder, or else in the Git root. */
  find(path: string): string | undefined {
    const roots = this.#roots.length > 0 ? this.#roots.map((root) => this.#asGiven(root)) : ["."];
    // The root itself exists in every folder, so only the Git root can be meant.
    const bases = isRoot(path) && this.#roots.length > 0 ? roots : [...this.#folders, ...roots];
    const found = bases.map((base) => join(base, path)).find((candidate) => existsSync(candidate));
    return found && this.confine(found);
  }

  /**
   * The same for a source that names its repository. A folder that exists here is accepted as proof that it is this one,
   * since forks and mirrors have other addresses. Every repository has a root, so there the name has to agree.
   */
  findIn(url: string, path: string): string | undefined {
    const remotes = isRoot(path) && url ? this.#roots.flatMap(remotesOf) : [];
    return remotes.length === 0 || remotes.map(nameOf).includes(nameOf(url)) ? this.find(path) : undefined;
  }

  #asGiven(root: string): string {
    return this.#folders.some(isAbsolute) ? root : relative(".", root) || ".";
  }
}

function gitRootOf(folder: string): string | undefined {
  const path = realPathOf(folder);
  if (existsSync(join(path, ".git"))) return path;
  return dirname(path) === path ? undefined : gitRootOf(dirname(path));
}

export function isRoot(path: string): boolean {
  return resolve("/", path) === resolve("/");
}

function remotesOf(root: string): string[] {
  const config = join(root, ".git", "config");
  const text = typeAt(config) === "file" ? decoded(readRegularFile(config)) : "";
  return Array.from(text.matchAll(/^\s*url\s*=\s*(\S+)/gm), ([, url = ""]) => url);
}

function nameOf(url: string): string {
  return basename(url, ".git").toLowerCase();
}
