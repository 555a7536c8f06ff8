// Builds a kustomization as it would be with the drafts, which are not written.
import { mkdir, readdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join, parse, relative } from "node:path";
import type { Manifest } from "../files/manifests.ts";
import { objectsIn } from "../edit/edited.ts";
import { type Drafts, realPathOf } from "../edit/drafts.ts";
import { inScratchFolder, outputOf } from "../programs.ts";
import { filesOf, layersOf } from "./layers.ts";

export async function build(file: string, drafts: Drafts): Promise<Manifest[]> {
  const folder = await realPathOf(dirname(file));
  const paths = filesOf(await layersOf(file, drafts));
  const real = await Promise.all(paths.map(realPathOf));
  if (!real.some((path) => drafts.byPath.has(path))) return builtIn(folder, file);

  const folders = new Set([...real.map(dirname), ...(await Promise.all(paths.map(dirname).map(realPathOf)))]);
  return inScratchFolder(async (scratch) => {
    const mirrored = (path: string): string => join(scratch, relative(parse(path).root, path));
    await mirror(folders, drafts, mirrored);
    return builtIn(mirrored(folder), file);
  });
}

async function builtIn(folder: string, file: string): Promise<Manifest[]> {
  // Flux builds with the same freedom, and the links of a mirror need it.
  const args = [folder, "--load-restrictor", "LoadRestrictionsNone"];
  const text = await outputOf(["kustomize", "build", ...args], ["kubectl", "kustomize", ...args]);
  return objectsIn({ file, text });
}

/** Makes the folders again, with the drafts in them and a link for all else. */
async function mirror(folders: ReadonlySet<string>, drafts: Drafts, mirrored: (path: string) => string): Promise<void> {
  for (const folder of folders) await mkdir(mirrored(folder), { recursive: true });
  for (const [path, { text }] of drafts.byPath) if (folders.has(dirname(path))) await writeFile(mirrored(path), text);
  for (const folder of folders) {
    const present = new Set(await readdir(mirrored(folder)));
    for (const name of await readdir(folder).catch(() => [])) {
      if (present.has(name)) continue;
      const target = await realPathOf(join(folder, name));
      const isMirrored = folders.has(target) || (folders.has(dirname(target)) && drafts.byPath.has(target));
      await symlink(isMirrored ? mirrored(target) : target, mirrored(join(folder, name)));
    }
  }
}
