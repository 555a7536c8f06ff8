// Where in the files an HPA and its findings are.
import { relative } from "node:path";
import type { Hpa } from "../../autoscaling/objects.ts";
import { pathIn, pathOf } from "../../changes/change.ts";
import type { Destination } from "../../changes/destination.ts";
import type { ResourcesEdit } from "../../changes/edit.ts";
import { fieldAt, type Path } from "../../changes/fields.ts";
import { kindAndName } from "../../common/object-key.ts";
import type { Place } from "../../common/place.ts";
import { isWithin } from "../../disk/read-files.ts";
import { isLive, listOf, type Manifest, valueAt } from "../../manifests/files/manifests.ts";
import type { Autoscaler } from "../../manifests/objects/autoscalers.ts";
import type { ManifestIndex } from "../../manifests/objects/manifest-index.ts";
import type { FileInput } from "../../manifests/objects/read-input.ts";
import { templateHolder } from "../../manifests/objects/targets.ts";
import type { HpaResult } from "./check.ts";

const DECLARING_KINDS = ["Application", "HelmRelease", "Kustomization"] as const;

const TARGET_NAME = ["spec", "scaleTargetRef", "name"];

/** The field of an autoscaler that a finding without an edit is about. */
const FIELDS_BY_REASON: Readonly<Record<string, readonly [ofHpa: Path, ofScaledObject: Path] | undefined>> = {
  RemovedAPIVersion: [["apiVersion"], ["apiVersion"]],
  TargetNotFound: [TARGET_NAME, TARGET_NAME],
  FeatureGateNeeded: [
    ["spec", "minReplicas"],
    ["spec", "minReplicaCount"],
  ],
  DisruptionBlockedAtMin: [
    ["spec", "minReplicas"],
    ["spec", "minReplicaCount"],
  ],
  ScaleUpBlocked: [
    ["spec", "behavior", "scaleUp"],
    ["spec", "advanced"],
  ],
  ThresholdUnreachable: [
    ["spec", "metrics"],
    ["spec", "triggers"],
  ],
  ImplausibleTarget: [
    ["spec", "metrics"],
    ["spec", "triggers"],
  ],
};

/**
 * A finding points at what its fix edits: the pod template for resources, the target for replicas, else the HPA. For a
 * rendered object that is the patch or the value which decides the field.
 */
export async function placesOf(
  input: FileInput,
  autoscaler: Autoscaler,
  result: HpaResult,
): Promise<HpaResult["places"]> {
  const { manifest, refusedField } = autoscaler;
  const locate = async (object: Manifest, path: Path): Promise<Place> => {
    const entry = object.build && input.entries.get((object.generatedFrom ?? object).body);
    if (entry) return path.length > 0 ? entry.origin.locate(entry, path) : object.place;
    // In a plain file, the start of the object or of the container is near enough.
    return object.placeOf(fieldAt(object.body, path.slice(0, 5)));
  };
  const findings: Record<string, Place> = {};
  for (const { reason } of result.verdict.status.findings)
    findings[reason] = await locate(...subjectOf(reason, input.index, autoscaler, result));
  return { hpa: refusedField && manifest.build ? await locate(manifest, refusedField) : manifest.place, findings };
}

function subjectOf(reason: string, index: ManifestIndex, autoscaler: Autoscaler, result: HpaResult): [Manifest, Path] {
  const { manifest, target } = autoscaler;
  const edit = result.verdict.edits[reason];
  if (target.manifest && edit?.field === "replicas")
    return [target.manifest, target.manifest.build ? ["spec", "replicas"] : []];
  if (target.manifest && edit?.field === "resources") {
    const holder = templateHolder(index, target.manifest);
    return [holder, requestPathOf(holder, edit, result.snapshot.hpa)];
  }
  if (!manifest.build) return [manifest, []];
  const written = manifest.generatedFrom ?? manifest;
  const change = result.changeSets
    .get(reason)
    ?.changes.find(({ object, from, to }) => object.kind === written.kind && from !== to);
  if (change) return [manifest, pathIn(written.body, change.field) ?? pathOf(change.field)];
  const named = edit?.field === "scaleTargetRef" ? TARGET_NAME : [];
  return [manifest, FIELDS_BY_REASON[reason]?.[manifest.generatedFrom ? 1 : 0] ?? named];
}

/** The request of the first container that the edit names. An edit that names none is about all of them. */
function requestPathOf({ body }: Manifest, { containers, requests }: ResourcesEdit, { metrics }: Hpa): Path {
  const isEdited = (container: unknown): boolean =>
    containers.length === 0 || containers.some((name) => name === valueAt(container, "name"));
  const [container] = ["containers", "initContainers"].flatMap((list) => {
    const at = ["spec", "template", "spec", list];
    const index = listOf(fieldAt(body, at)).findIndex(isEdited);
    return index < 0 ? [] : [[...at, index]];
  });
  const resource = requests?.[0]?.resource ?? metrics.find(({ target }) => target.type === "Utilization")?.name;
  return container ? [...container, "resources", "requests", resource ?? "cpu"] : [];
}

/** What deploys it, in words that are the same in another checkout. */
export function sourceOf({ manifest: { build, file } }: Autoscaler, paths: readonly string[]): string {
  return build?.name ?? (relative(paths.find((path) => isWithin(path, file)) ?? ".", file) || file);
}

/** With what only the files can tell. */
export function destinationIn(input: FileInput, autoscaler: Autoscaler, { destination }: HpaResult): Destination {
  const { manifest, target } = autoscaler;
  const written = [
    manifest.generatedFrom ?? manifest,
    ...(target.manifest ? [templateHolder(input.index, target.manifest)] : []),
  ];
  // A build may have added the namespace, which a printed patch must then leave out.
  const namesNamespace = written
    .filter((object) => !isLive(object) && !object.build)
    .map((object) => [kindAndName(object), Boolean(valueAt(object.body, "metadata", "namespace"))] as const);
  // Flux and Argo CD label an object only as they apply it, so in files its declaration shows who deploys it.
  const deployers = written.flatMap((object) => {
    const { kind, name } = input.entries.get(object.body)?.origin.declaration?.object ?? {};
    const by = DECLARING_KINDS.find((one) => one === kind);
    return by ? [[kindAndName(object), { by, name }] as const] : [];
  });
  return {
    ...destination,
    file: manifest.build?.file ?? manifest.place.file,
    namesNamespace: Object.fromEntries(namesNamespace),
    deployers: { ...destination.deployers, ...Object.fromEntries(deployers) },
  };
}
