import type { HpaResult } from "../check.ts";
import type { ManifestIndex } from "./manifest-index.ts";
import { formatPlace, type Place, valueAt } from "./manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { templateHolder } from "./targets.ts";

/** A finding points at what its fix edits: the pod template for resources, and otherwise the HPA. */
export function placesOf(
  index: ManifestIndex,
  hpa: NamespacedManifest,
  { snapshot, verdict }: HpaResult,
): HpaResult["places"] {
  const placeOf = (reason: string): Place => {
    const edit = verdict.edits[reason];
    if (edit?.field !== "resources") return hpa.place;
    const { group, kind, name } = snapshot.hpa.targetRef;
    const target = index.find(group, kind, hpa.namespace, name);
    if (!target) return hpa.place;
    const holder = templateHolder(index, target);
    return holder.placeOf(firstContainer(holder, edit.containers));
  };
  const findings = verdict.status.findings.map(({ reason }) => [reason, formatPlace(placeOf(reason))] as const);
  return { hpa: formatPlace(hpa.place), findings: Object.fromEntries(findings) };
}

function firstContainer({ body }: NamespacedManifest, names: readonly string[]): unknown {
  return ["initContainers", "containers"]
    .flatMap((field) => valueAt(body, "spec", "template", "spec", field))
    .find((written) => names.some((name) => name === valueAt(written, "name")));
}
