// Flux's ArtifactGenerator, which cuts a repository into ExternalArtifacts that Kustomizations then deploy.
import { posix } from "node:path";
import { listOf, type Manifest, textsIn, valueAt } from "../files/manifests.ts";

/** The names of the ExternalArtifacts that an object generates. */
export function artifactNamesOf(object: Manifest): string[] {
  return artifactsOf(object).flatMap((artifact) => textsIn(artifact).name ?? []);
}

/**
 * The folder of the repository that is the artifact's root. It is undefined unless the artifact is made of whole folders
 * that keep their places relative to each other, since only then does a build in the repository give the same objects.
 */
export function artifactRootOf(generator: Manifest, name: string): string | undefined {
  const artifact = artifactsOf(generator).find((one) => textsIn(one).name === name);
  const [first, ...others] = listOf(valueAt(artifact, "copy")).map(rootOfCopy);
  return others.every((other) => other?.source === first?.source && other?.root === first?.root)
    ? first?.root
    : undefined;
}

function artifactsOf({ kind, body }: Manifest): readonly unknown[] {
  return kind === "ArtifactGenerator" ? listOf(valueAt(body, "spec", "artifacts")) : [];
}

/** A copy from `@repo/apps/prod/**` to `@artifact/prod/` has the root `apps`. */
function rootOfCopy(copy: unknown): { source: string; root: string } | undefined {
  const { from = "", to = "", strategy = "Overwrite" } = textsIn(copy);
  const [, source, folder] = /^@([^/]+)(\/(?:[^*?[{]*\/)?)\*\*$/.exec(from) ?? [];
  const destination = posix.join("/", to.replace(/^@artifact/, ""), "/");
  if (!source || !folder?.endsWith(destination) || strategy !== "Overwrite") return undefined;
  return { source, root: `.${folder.slice(0, -destination.length)}` };
}
