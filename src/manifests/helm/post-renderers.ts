// The kustomize patches that a HelmRelease puts on what its chart renders.
import { fieldAt } from "../../changes/fields.ts";
import { objectsIn } from "../edit/edited.ts";
import { listOf, type Manifest } from "../files/manifests.ts";
import { kustomize } from "../kustomize/build.ts";
import type { Programs } from "../programs.ts";

export async function postRendered(
  rendered: Manifest[],
  postRenderers: readonly unknown[],
  programs: Programs,
): Promise<Manifest[]> {
  // Only inline patches are taken over, since Flux reads no file here.
  const patches = postRenderers
    .flatMap((one) => listOf(fieldAt(one, ["kustomize", "patches"])))
    .map((one) => ({ patch: fieldAt(one, ["patch"]), target: fieldAt(one, ["target"]) }));
  const [first] = rendered;
  if (patches.length === 0 || !first) return rendered;
  const files = new Map([
    ["rendered.yaml", rendered.map(({ body }) => JSON.stringify(body)).join("\n---\n")],
    ["kustomization.yaml", JSON.stringify({ resources: ["rendered.yaml"], patches })],
  ]);
  const text = await programs.once(["post-renderer", ...files], () => kustomize(programs.folderWith(files), programs));
  return objectsIn({ file: first.file, text }).map((object) => {
    const { place, placeOf, fromHelm } =
      rendered.find(({ kind, name }) => kind === object.kind && name === object.name) ?? first;
    return { ...object, place, placeOf, fromHelm };
  });
}
