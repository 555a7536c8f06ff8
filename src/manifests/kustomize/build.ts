// Builds a kustomization from a copy of its inputs, as they would be with the drafts.
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, parse, relative, resolve } from "node:path";
import type { Mapping } from "../../common/mapping.ts";
import { realPathOf } from "../../disk/read-files.ts";
import type { Drafts } from "../edit/drafts.ts";
import { listOf } from "../files/manifests.ts";
import type { Workspace } from "../origin.ts";
import type { Programs } from "../programs.ts";
import { inputsOf } from "./inputs.ts";
import { readKustomization } from "./layers.ts";

/** Kustomize refuses a kustomization with nothing in it, as one is that had only remote bases. */
const NOT_EMPTY = { buildMetadata: ["managedByLabel"] };

/** `body` takes the place of what `file` holds, if that exists at all. */
export function build(file: string, body: Mapping, drafts: Drafts, workspace: Workspace): Promise<string> {
  const { files, folders, remotes } = inputsOf(file, body, drafts, workspace);
  const rewritten = new Map(
    [...remotes.keys()].map((one) => [one, one === file ? body : readKustomization(one, drafts)]),
  );
  const texts = [...rewritten.set(file, body)].map(([one, fields]): [string, string] => [
    one,
    JSON.stringify(withoutBases(fields, remotes.get(one))),
  ]);
  const revised = [...files].filter((one) => drafts.isRevised(one)).map((one) => [one, drafts.read(one).text]);

  const { programs } = workspace;
  return programs.once(["kustomize", texts, revised], () => {
    const contents = [...files].map((one): [string, string | Buffer] => [one, drafts.contentOf(one)]);
    const scratch = programs.folderWith([...contents, ...texts].map(([one, content]) => [fromRoot(one), content]));
    for (const folder of folders) mkdirSync(join(scratch, fromRoot(realPathOf(folder))), { recursive: true });
    for (const folder of folders) {
      const link = join(scratch, fromRoot(folder));
      if (existsSync(link)) continue;
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(join(scratch, fromRoot(realPathOf(folder))), link);
    }
    return kustomize(join(scratch, fromRoot(dirname(file))), programs);
  });
}

export function kustomize(folder: string, programs: Programs): Promise<string> {
  // Flux builds with the same freedom to read files outside the folder.
  const args = [folder, "--load-restrictor", "LoadRestrictionsNone"];
  return programs.outputOf(["kustomize", "build", ...args], ["kubectl", "kustomize", ...args]);
}

function withoutBases(body: Mapping, remotes: readonly unknown[] | undefined): Mapping {
  if (!remotes) return body;
  const isLocal = (entry: unknown): boolean => !remotes.includes(entry);
  const kept = Object.entries(body).map(([key, value]): [string, unknown] => [
    key,
    /^(resources|bases)$/iu.test(key) ? listOf(value).filter(isLocal) : value,
  ]);
  const isEmpty = kept.every(([key, value]) => /^(apiVersion|kind)$/.test(key) || JSON.stringify(value) === "[]");
  return { ...Object.fromEntries(kept), ...(isEmpty && NOT_EMPTY) };
}

function fromRoot(path: string): string {
  return relative(parse(resolve(path)).root, resolve(path));
}
