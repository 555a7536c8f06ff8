// Every file that a build would read. Kustomize has no switch to stay offline or inside a repository, so we check first.
import { dirname } from "node:path";
import { isList } from "../../changes/fields.ts";
import { isMapping, type Mapping } from "../../common/mapping.ts";
import { FileError } from "../../common/place.ts";
import { plainText } from "../../common/plain-text.ts";
import { realPathOf, typeAt } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { documentsOf } from "../edit/edited.ts";
import type { Workspace } from "../origin.ts";
import { Unavailable } from "../unavailable.ts";
import { readKustomization, isInline, isRemote, kustomizationOf, pathFrom } from "./layers.ts";

/** The keys under which a kustomization, or the configuration of a built-in plugin, names a file or a folder. */
const OBJECT_KEYS = ["resources", "bases"];
const PLUGIN_KEYS = ["generators", "transformers", "validators"];
const FILE_KEYS = ["components", "crds", "configurations", "patchesstrategicmerge", "targetfilepath"].concat([
  "path",
  "paths",
  "files",
  "envs",
  "env",
]);
/** Under these, `path` is a field of an object, and any key may be a label. */
const DATA_KEYS = /^(metadata|(common)?(labels|annotations)|fieldspecs|replicas|options|generatoroptions|value)$/;

export interface Inputs {
  /** By the paths under which kustomize asks for them. */
  readonly files: ReadonlySet<string>;
  readonly folders: ReadonlySet<string>;
  /** The objects' files and folders that do not exist, as a submodule that is not checked out. */
  readonly missing: readonly string[];
  /** The remote bases that must not be fetched, by the kustomization that lists them. */
  readonly remotes: ReadonlyMap<string, readonly string[]>;
}

/** Throws where the build would leave the repository, or cannot do without something that must not be fetched. */
export function inputsOf(top: string, body: Mapping, drafts: Drafts, { checkout, programs }: Workspace): Inputs {
  const inputs = {
    files: new Set<string>(),
    folders: new Set([dirname(top)]),
    missing: [] as string[],
    remotes: new Map<string, string[]>(),
  };
  const visited = new Set([realPathOf(top)]);

  /** `from` is the kustomization that paths start from. Where it `holdsPlugins`, its objects configure plugins. */
  const visit = (value: unknown, key: string, from: string, holdsPlugins?: string): void => {
    if (isList(value)) for (const item of value) visit(item, key, from, holdsPlugins);
    else if (isMapping(value)) {
      for (const [written, child] of Object.entries(value)) {
        // Go matches the names of fields without regard to case.
        const name = written.toUpperCase().toLowerCase();
        if (name === "helmcharts" && isList(child) && child.length > 0) {
          throw new Unavailable(
            `${from} has helmCharts, which are not enabled. Render it with kustomize build --enable-helm, and pipe that to -f -.`,
          );
        }
        if (holdsPlugins && !["apiversion", "kind", ...OBJECT_KEYS].includes(name))
          throw new FileError({ file: from, line: 1 }, `it changes the configuration of plugins, so it is not built.`);
        if (!DATA_KEYS.test(name)) visit(child, name, from, holdsPlugins);
      }
    } else if (typeof value === "string" && [...OBJECT_KEYS, ...PLUGIN_KEYS, ...FILE_KEYS].includes(key)) {
      // A generator's file may be given as KEY=PATH.
      const path = key === "files" ? value.slice(value.indexOf("=") + 1) : value;
      visitPath(path, key, from, PLUGIN_KEYS.includes(key) ? from : holdsPlugins);
    }
  };

  const visitPath = (written: string, key: string, from: string, pluginsOf?: string): void => {
    if (isRemote(written)) return visitRemote(written, OBJECT_KEYS.includes(key) && !pluginsOf, from);
    const path = pathFrom(from, written);
    const type = drafts.isRevised(path) ? "file" : typeAt(path);
    if (type) checkout.confine(path);
    if (type === "file") inputs.files.add(path);
    if (type === "folder") inputs.folders.add(path);
    // The paths in a plugin's configuration start from the kustomization that uses the plugin.
    if (pluginsOf && type === "file") visit(drafts.documents(path), "", pluginsOf);
    if (pluginsOf && isInline(written)) visit(documentsOf({ file: from, text: written }), "", pluginsOf);

    const inner = type === "folder" ? kustomizationOf(path) : undefined;
    if (OBJECT_KEYS.includes(key) && type !== "file" && !inner) inputs.missing.push(path);
    if (!inner || visited.has(realPathOf(inner) + (pluginsOf ?? ""))) return;
    visited.add(realPathOf(inner) + (pluginsOf ?? ""));
    inputs.files.add(checkout.confine(inner));
    visit(readKustomization(inner, drafts), "", inner, pluginsOf);
  };

  const visitRemote = (url: string, isBase: boolean, from: string): void => {
    if (programs.options.pull) return;
    // A base only adds objects, so the rest comes out the same without it. A component or a patch changes the rest.
    if (!isBase) throw new Unavailable(`${from} needs ${shownUrl(url)}, which is remote. Add --pull to fetch it.`);
    inputs.remotes.set(from, [...(inputs.remotes.get(from) ?? []), url]);
  };

  visit(body, "", top);
  return inputs;
}

/** Without a password or a token that it may hold. */
export function shownUrl(url: string): string {
  return plainText(url.replace(/\/\/[^/]*@/, "//"), 200);
}
