// A folder may define one object several times: once for each environment, or whole and as a patch that nothing applies.
import { groupBy } from "../../common/group-by.ts";
import { named } from "../../common/phrases.ts";
import { formatPlace } from "../../common/place.ts";
import { referenceKey } from "./manifest-index.ts";
import { isHpa, isLive, type Manifest, scopePathOf, textOf, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

export interface Definitions {
  readonly definitions: readonly NamespacedManifest[];
  /** Each HPA that a later one of its file replaces, with that one. */
  readonly lost: ReadonlyMap<NamespacedManifest, NamespacedManifest>;
  readonly notes: readonly string[];
}

export function definitionsOf(manifests: readonly NamespacedManifest[]): Definitions {
  const patches: NamespacedManifest[] = [];
  const lost = new Map<NamespacedManifest, NamespacedManifest>();
  const groups = [...groupBy(manifests, referenceKey).values()].map((group) => {
    const hasWhole = group.length > 1 && group.some((manifest) => !isPartial(manifest));
    const latest = new Map<string, NamespacedManifest>();
    for (const manifest of group) {
      if (hasWhole && isPatch(manifest)) {
        patches.push(manifest);
        continue;
      }
      const earlier = latest.get(unitOf(manifest));
      if (earlier && isHpa(earlier) && !isLive(earlier)) lost.set(earlier, manifest);
      latest.set(unitOf(manifest), manifest);
    }
    return [...latest.values()];
  });

  const notes = patches
    .slice(0, 1)
    .map(
      ({ place }) => `Patches that no kustomization lists are not applied, such as the one in ${formatPlace(place)}.`,
    );
  const [repeated] = groups.find((group) => group.filter(({ build }) => !build).length > 1) ?? [];
  if (repeated) {
    notes.push(
      `Some objects are defined in several files, such as ${named(repeated)}. Each HPA is checked against the definitions nearest to its own file.`,
    );
  }
  return { definitions: groups.flat(), lost, notes };
}

/** Within a file the last definition wins, as with kubectl apply. The same holds among dumps of one live object. */
function unitOf(manifest: NamespacedManifest): string {
  return textOf(valueAt(manifest.body, "metadata", "uid")) || scopePathOf(manifest);
}

/** A patch has no need to repeat an HPA's target. An object that has one is therefore a whole HPA that lacks a field. */
function isPatch(manifest: Manifest): boolean {
  const namesTarget = isHpa(manifest) && valueAt(manifest.body, "spec", "scaleTargetRef", "name") !== undefined;
  return !manifest.build && isPartial(manifest) && !namesTarget;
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
