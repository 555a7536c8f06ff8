// A folder may define one object several times: once for each environment, or as a base and its patches.
import { resolve, sep } from "node:path";
import { groupBy } from "../../common/group-by.ts";
import { named } from "../../common/phrases.ts";
import { formatPlace, isHpa, type Manifest, textOf, valueAt } from "./manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

/** Some HPAs, and one definition of each object to judge them by. */
export interface View {
  readonly hpas: readonly NamespacedManifest[];
  readonly objects: readonly NamespacedManifest[];
}

export function viewsOf(
  manifests: readonly NamespacedManifest[],
  isPatch: (manifest: Manifest) => boolean,
): { views: View[]; notes: string[] } {
  const patches: NamespacedManifest[] = [];
  const definitions = [...groupBy(manifests, identityOf).values()].map((group) => {
    const whole = group.length > 1 ? group.filter((manifest) => !isPatch(manifest)) : group;
    if (whole.length === 0) return group;
    patches.push(...group.filter((manifest) => !whole.includes(manifest)));
    return lastOfEach(whole);
  });
  const repeated = definitions.filter((group) => group.length > 1);
  const hpas = definitions.flat().filter(isHpa);
  const views = (repeated.length === 0 ? [hpas] : [...groupBy(hpas, ({ place }) => place.file).values()]).map(
    (together) => ({
      hpas: together,
      objects: definitions.flatMap((group) => nearest(group, together[0]?.place.file ?? "")),
    }),
  );

  const notes: string[] = [];
  if (patches[0]) {
    notes.push(
      `Patches are not applied, such as the one at ${formatPlace(patches[0].place)}. To include them: kustomize build DIR | hpa-health check -f -`,
    );
  }
  if (repeated[0]?.[0]) {
    notes.push(
      `Some objects are defined in several files, such as ${named(repeated[0][0])}. Each HPA is checked against the definitions nearest to its own file.`,
    );
  }
  return { views, notes };
}

function identityOf({ group, kind, namespace, name }: NamespacedManifest): string {
  return JSON.stringify([group, kind, namespace, name]);
}

/** Within a file the last definition counts, as with kubectl apply; so it does among dumps of one live object. */
function lastOfEach(group: readonly NamespacedManifest[]): NamespacedManifest[] {
  const origin = ({ body, place }: NamespacedManifest): string =>
    textOf(valueAt(body, "metadata", "uid")) || place.file;
  return [...new Map(group.map((manifest) => [origin(manifest), manifest])).values()];
}

function nearest(group: readonly NamespacedManifest[], file: string): readonly NamespacedManifest[] {
  if (group.length === 1) return group;
  const steps = resolve(file).split(sep);
  const sharedSteps = ({ place }: NamespacedManifest): number => {
    const parting = resolve(place.file)
      .split(sep)
      .findIndex((step, index) => step !== steps[index]);
    return parting === -1 ? Infinity : parting;
  };
  return group.toSorted((a, b) => sharedSteps(a) - sharedSteps(b)).slice(-1);
}
