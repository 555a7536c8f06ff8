// What the kustomizations among the files say of the others. None is built.
import { basename, dirname, resolve, sep } from "node:path";
import { Multimap } from "../../cluster/multimap.ts";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { type Change, changesOf, type DocumentsByPath } from "./kustomize-changes.ts";
import { textOf, valueAt } from "../files/manifests.ts";

export interface Kustomization {
  readonly file: string;
  /** Absolute paths of files and folders. A remote one comes out as a path that does not exist. */
  readonly resources: readonly string[];
  readonly patches: readonly string[];
  readonly changes: readonly Change[];
  /** Its namePrefix and nameSuffix, where it has them. */
  readonly affixes: readonly string[];
  readonly namespace: string;
  /** It adds labels to selectors or pod templates. */
  readonly relabels: boolean;
  /** It may teach kustomize where other kinds refer to a name. */
  readonly hasConfigurations: boolean;
  readonly hasCharts: boolean;
  readonly isComponent: boolean;
}

/** An outermost kustomization, and all that it takes in, itself included. */
export interface Build {
  readonly file: string;
  readonly layers: readonly Layer[];
}

export interface Layer extends Kustomization {
  /** Whether it acts on the objects of this file. */
  readonly covers: (file: string) => boolean;
}

function kustomizationOf(file: string, body: Mapping, documents: DocumentsByPath): Kustomization {
  const entries = (...fields: string[]): unknown[] => fields.flatMap((field) => body[field] ?? []);
  const paths = (...fields: string[]): string[] =>
    entries(...fields)
      .map((entry) => textOf(entry) || textOf(valueAt(entry, "path")))
      .flatMap((path) => (path ? resolve(dirname(file), path) : []));
  const reachesPods = (labels: unknown): unknown =>
    valueAt(labels, "includeSelectors") || valueAt(labels, "includeTemplates");
  return {
    file,
    resources: paths("resources", "bases", "components"),
    patches: paths("patches", "patchesStrategicMerge"),
    changes: changesOf(file, body, documents),
    affixes: entries("namePrefix", "nameSuffix").flatMap((affix) => textOf(affix) || []),
    namespace: textOf(body.namespace),
    relabels: Boolean(body.commonLabels) || entries("labels").some(reachesPods),
    hasConfigurations: entries("configurations", "crds").length > 0,
    hasCharts: Boolean(body.helmCharts),
    isComponent: body.kind === "Component",
  };
}

export class Kustomizations {
  readonly all: readonly Kustomization[];
  readonly #byFolder: ReadonlyMap<string, Kustomization>;
  /** The absolute path of each file that was read. */
  readonly #paths: ReadonlyMap<string, string>;
  readonly #files: ReadonlySet<string>;
  /** For each file or folder, the builds that take it in; and for each patch, those that apply it. */
  readonly #byResource = new Multimap<Build>();
  readonly #byPatch = new Multimap<Build>();
  readonly #reached = new Map<Kustomization, ReadonlySet<string>>();

  /** `files` are all that were read, and `documents` holds those of them that parsed. */
  constructor(files: readonly string[], documents: DocumentsByPath) {
    this.all = files.flatMap((file) => {
      const [body] = (/^kustomization\.ya?ml$/.test(basename(file)) && documents.get(resolve(file))) || [];
      // Flux has a kind of the same name, whose fields are under `spec`.
      return isMapping(body) && !isMapping(body.spec) ? kustomizationOf(file, body, documents) : [];
    });
    this.#byFolder = new Map(this.all.map((one) => [resolve(dirname(one.file)), one]));
    this.#paths = new Map(files.map((file) => [file, resolve(file)]));
    this.#files = new Set(this.#paths.values());
    const included = new Set(this.all.flatMap(({ resources }) => resources));
    for (const [folder, outermost] of this.#byFolder) if (!included.has(folder)) this.#addBuild(outermost);
  }

  roleOf(file: string): "patch" | "resource" | "unlisted" | undefined {
    const path = resolve(file);
    if (this.#byResource.count(path) > 0) return "resource";
    if (this.#byPatch.count(path) > 0) return "patch";
    return this.#byFolder.has(dirname(path)) ? "unlisted" : undefined;
  }

  buildsOf(file: string): Build[] {
    return [...new Set([...this.#byResource.get(resolve(file)), ...this.#byPatch.get(resolve(file))])];
  }

  /** Whether the file is in the folder of a kustomization and no part of it. Seen `from` a built one, also below it. */
  leavesOut(file: string, from?: string): boolean {
    const role = this.roleOf(file);
    if (role !== undefined || from === undefined) return role === "unlisted";
    const isAbove = (layer: Layer): boolean => resolve(file).startsWith(resolve(dirname(layer.file)) + sep);
    return this.buildsOf(from).some(({ layers }) => layers.some(isAbove));
  }

  /** Whether two files are never applied together: they are of two overlays, or one is left out. */
  areApart(one: string, other: string): boolean {
    if (one === other) return false;
    if (this.leavesOut(one, other) || this.leavesOut(other, one)) return true;
    const [ours, theirs] = [this.buildsOf(one), new Set(this.buildsOf(other))];
    return ours.length > 0 && theirs.size > 0 && !ours.some((build) => theirs.has(build));
  }

  /** A kustomization that builds this file together with something that was not read. */
  withUnread(file: string): Build | undefined {
    const isUnread = (path: string): boolean => !this.#byFolder.has(path) && !this.#files.has(path);
    return this.buildsOf(file).find(({ layers }) =>
      layers.some(({ hasCharts, resources }) => hasCharts || resources.some(isUnread)),
    );
  }

  #addBuild(outermost: Kustomization): void {
    const paths = this.#reach(outermost);
    const layers = [outermost, ...[...paths].flatMap((path) => this.#byFolder.get(path) ?? [])].map((one) => {
      // A component acts on what its user has gathered.
      const scope = this.#reach(one.isComponent ? outermost : one);
      const covers = (file: string): boolean => {
        const path = this.#paths.get(file) ?? "";
        return scope.has(path) || one.patches.includes(path);
      };
      return { ...one, covers };
    });
    const build = { file: outermost.file, layers };
    for (const path of paths) this.#byResource.add(path, build);
    for (const path of layers.flatMap(({ patches }) => patches)) this.#byPatch.add(path, build);
  }

  #reach(kustomization: Kustomization): ReadonlySet<string> {
    const known = this.#reached.get(kustomization);
    if (known) return known;
    const paths = new Set(kustomization.resources);
    for (const path of paths) for (const inner of this.#byFolder.get(path)?.resources ?? []) paths.add(inner);
    this.#reached.set(kustomization, paths);
    return paths;
  }
}
