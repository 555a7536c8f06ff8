// A folder may define one object several times: once for each environment, or as a base and its patches.
import { groupBy } from "../../common/group-by.ts";
import { named } from "../../common/phrases.ts";
import { formatPlace } from "../../common/place.ts";
import { Kustomizations } from "./kustomizations.ts";
import { referenceKey } from "./manifest-index.ts";
import { isHpa, isLive, type Manifest, textOf, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

export interface Definitions {
  readonly definitions: readonly NamespacedManifest[];
  /** Each HPA that a later one of its file replaces, with that one. */
  readonly lost: ReadonlyMap<NamespacedManifest, NamespacedManifest>;
  readonly notes: readonly string[];
}

export function definitionsOf(manifests: readonly NamespacedManifest[], kustomizations: Kustomizations): Definitions {
  const patches: NamespacedManifest[] = [];
  const lost = new Map<NamespacedManifest, NamespacedManifest>();
  const groups = [...groupBy(manifests, referenceKey).values()].map((group) => {
    const hasWhole = group.length > 1 && group.some((manifest) => !isPartial(manifest));
    const latest = new Map<string, NamespacedManifest>();
    for (const manifest of group) {
      if (isPatch(manifest, hasWhole, kustomizations)) {
        patches.push(manifest);
        continue;
      }
      const earlier = latest.get(originOf(manifest));
      if (earlier && isHpa(earlier) && !isLive(earlier)) lost.set(earlier, manifest);
      latest.set(originOf(manifest), manifest);
    }
    // Of equally near definitions the index takes the last, which should not be one that is left out of the build.
    const isBuilt = ({ file }: Manifest): number => Number(!kustomizations.leavesOut(file));
    return [...latest.values()].sort((a, b) => isBuilt(a) - isBuilt(b));
  });

  const notes: string[] = [];
  const patch = patches[0]
    ? formatPlace(patches[0].place)
    : kustomizations.all.find((one) => one.changes.length > 0)?.file;
  if (patch) {
    notes.push(
      `Patches are not applied, such as the one in ${patch}. To include them: kustomize build DIR | hpa-health check -f -`,
    );
  }
  const [repeated] = groups.find((group) => group.length > 1) ?? [];
  if (repeated) {
    notes.push(
      `Some objects are defined in several files, such as ${named(repeated)}. Each HPA is checked against the definitions nearest to its own file.`,
    );
  }
  return { definitions: groups.flat(), lost, notes };
}

/** Within a file the last definition counts, as with kubectl apply; so it does among dumps of one live object. */
function originOf({ body, file }: NamespacedManifest): string {
  return textOf(valueAt(body, "metadata", "uid")) || file;
}

function isPatch(manifest: Manifest, hasWhole: boolean, kustomizations: Kustomizations): boolean {
  const role = kustomizations.roleOf(manifest.file);
  if (role === "resource") return false;
  if (!isHpa(manifest) || (manifest.generatedFrom && role === "patch"))
    return role === "patch" || (hasWhole && isPartial(manifest));
  if (!isPartial(manifest)) return false;
  // A patch has no need to repeat the target. With one, and no kustomization beside it, this is a whole HPA with a gap.
  const namesTarget = valueAt(manifest.body, "spec", "scaleTargetRef", "name") !== undefined;
  return role === "patch" || (hasWhole && (role === "unlisted" || !namesTarget));
}

/** It lacks a main part that a whole object of its kind must have. */
function isPartial(manifest: Manifest): boolean {
  const lacks = (body: unknown, ...path: string[]): boolean =>
    (valueAt(body, "spec", ...path) ?? undefined) === undefined;
  const { body, group, kind, generatedFrom } = manifest;
  if (generatedFrom) return lacks(generatedFrom.body, "scaleTargetRef") || lacks(generatedFrom.body, "triggers");
  if (isHpa(manifest))
    return lacks(body, "scaleTargetRef", "kind") || lacks(body, "scaleTargetRef", "name") || lacks(body, "maxReplicas");
  if (kind === "ScaledObject") return lacks(body, "scaleTargetRef") || lacks(body, "triggers");
  if (group !== "apps" && kind !== "Rollout") return false;
  return lacks(body, "workloadRef") && (lacks(body, "selector") || lacks(body, "template", "spec", "containers"));
}
