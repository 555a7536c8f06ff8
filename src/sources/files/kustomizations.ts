// What the kustomizations among the files say of the others. None is built.
import { basename, dirname, resolve } from "node:path";
import { Multimap } from "../../cluster/multimap.ts";
import { isMapping } from "./documents.ts";
import { textOf, valueAt } from "./manifests.ts";

export interface Kustomization {
  readonly file: string;
  /** Absolute paths of files and folders. A remote one comes out as a path that does not exist. */
  readonly resources: readonly string[];
  readonly patches: readonly string[];
  readonly hasCharts: boolean;
}

export function kustomizationIn(file: string, [body]: readonly unknown[]): Kustomization | undefined {
  if (!/^kustomization\.ya?ml$/.test(basename(file)) || !isMapping(body)) return undefined;
  // Flux has a kind of the same name, whose fields are under `spec`.
  if (isMapping(body.spec)) return undefined;
  const paths = (...fields: string[]): string[] =>
    fields
      .flatMap((field) => body[field])
      .map((entry) => textOf(entry) || textOf(valueAt(entry, "path")))
      .flatMap((path) => (path ? resolve(dirname(file), path) : []));
  return {
    file,
    resources: paths("resources", "bases", "components"),
    patches: paths("patches", "patchesStrategicMerge"),
    hasCharts: Boolean(body.helmCharts),
  };
}

export class Kustomizations {
  readonly all: readonly Kustomization[];
  readonly #byFolder: ReadonlyMap<string, Kustomization>;
  readonly #patches: ReadonlySet<string>;
  readonly #files: ReadonlySet<string>;
  /** For each file or folder, the outermost kustomizations that take it in. */
  readonly #builds = new Multimap<Kustomization>();

  /** `files` are all that were read. */
  constructor(all: readonly Kustomization[], files: readonly string[]) {
    this.all = all;
    this.#byFolder = new Map(all.map((one) => [resolve(dirname(one.file)), one]));
    this.#patches = new Set(all.flatMap(({ patches }) => patches));
    this.#files = new Set(files.map((file) => resolve(file)));
    const included = new Set(all.flatMap(({ resources }) => resources));
    for (const [folder, outermost] of this.#byFolder) {
      if (!included.has(folder)) for (const path of this.#reach(outermost)) this.#builds.add(path, outermost);
    }
  }

  roleOf(file: string): "patch" | "resource" | "unlisted" | undefined {
    const path = resolve(file);
    if (this.#builds.count(path) > 0) return "resource";
    if (this.#patches.has(path)) return "patch";
    return this.#byFolder.has(dirname(path)) ? "unlisted" : undefined;
  }

  /** Whether both are built, and never together, as those of two overlays are. */
  areApart(one: string, other: string): boolean {
    const [ours, theirs] = [new Set(this.#builds.get(resolve(one))), new Set(this.#builds.get(resolve(other)))];
    return ours.size > 0 && theirs.size > 0 && ![...ours].some((build) => theirs.has(build));
  }

  /** A kustomization that builds this file together with something that was not read. */
  withUnread(file: string): Kustomization | undefined {
    const isUnread = (path: string): boolean => {
      const inner = this.#byFolder.get(path);
      return inner ? inner.hasCharts : !this.#files.has(path);
    };
    return [...this.#builds.get(resolve(file))].find(
      (build) => build.hasCharts || [...this.#reach(build)].some(isUnread),
    );
  }

  #reach({ resources }: Kustomization): Set<string> {
    const paths = new Set(resources);
    for (const path of paths) for (const inner of this.#byFolder.get(path)?.resources ?? []) paths.add(inner);
    return paths;
  }
}
