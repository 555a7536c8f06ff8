import { kindAndName } from "../../common/object-key.ts";
import type { Destination } from "../../changes/destination.ts";
import type { Place } from "../../common/place.ts";
import type { HpaResult } from "./check.ts";
import type { Autoscaler } from "../../manifests/objects/autoscalers.ts";
import { ManifestIndex } from "../../manifests/objects/manifest-index.ts";
import { isLive, valueAt } from "../../manifests/files/manifests.ts";
import type { NamespacedManifest } from "../../manifests/objects/namespaces.ts";
import { templateHolder } from "../../manifests/objects/targets.ts";

/** A finding points at what its fix edits: the pod template for resources, the target for replicas, else the HPA. */
export function placesOf(
  index: ManifestIndex,
  { manifest, target }: Autoscaler,
  { verdict }: HpaResult,
): HpaResult["places"] {
  const placeOf = (reason: string): Place => {
    const edit = verdict.edits[reason];
    if (target.manifest && edit?.field === "replicas") return target.manifest.place;
    if (!target.manifest || edit?.field !== "resources") return manifest.place;
    const holder = templateHolder(index, target.manifest);
    return holder.placeOf(firstContainer(holder, edit.containers));
  };
  const findings = verdict.status.findings.map(({ reason }) => [reason, placeOf(reason)] as const);
  return { hpa: manifest.place, findings: Object.fromEntries(findings) };
}

/** With what only the files can tell. */
export function destinationIn(index: ManifestIndex, autoscaler: Autoscaler, { destination }: HpaResult): Destination {
  const { manifest, target } = autoscaler;
  const written = [manifest.generatedFrom ?? manifest, target.manifest && templateHolder(index, target.manifest)];
  const namesNamespace = written.flatMap((object) =>
    object && !isLive(object)
      ? [[kindAndName(object), Boolean(valueAt(object.body, "metadata", "namespace"))] as const]
      : [],
  );
  return { ...destination, file: manifest.place.file, namesNamespace: Object.fromEntries(namesNamespace) };
}

function firstContainer({ body }: NamespacedManifest, names: readonly string[]): unknown {
  return ["initContainers", "containers"]
    .flatMap((field) => valueAt(body, "spec", "template", "spec", field))
    .find((written) => names.some((name) => name === valueAt(written, "name")));
}
