// Each HPA of the input, validated and with its target.
import { standInFor } from "../../autoscaling/keda.ts";
import type { Hpa, Labels, Selector } from "../../autoscaling/objects.ts";
import { matches } from "../../autoscaling/selector.ts";
import type { Path } from "../../changes/fields.ts";
import { projectHpa } from "../../cluster/project/hpa.ts";
import { projectScaledObject } from "../../cluster/project/owners.ts";
import { FileError, formatPlace, orFileError } from "../../common/place.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import { conform, Refused, Unrendered } from "../validate/conform.ts";
import { isMapping } from "../../common/mapping.ts";
import { asV2 } from "../validate/hpa-versions.ts";
import { blaming, inNamespace } from "./manifest-index.ts";
import { isHpa, isLive, type Manifest, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import type { FileInput } from "./read-input.ts";
import { SCALED_OBJECT_SCHEMA } from "../validate/scaled-object-schema.ts";
import { scaledObjectNameOf } from "./scaled-objects.ts";
import { type FileTarget, lookUpTarget } from "./targets.ts";

export interface Autoscaler {
  readonly manifest: NamespacedManifest;
  /** In autoscaling/v2, as the API server would store it. */
  readonly body: object;
  readonly hpa: Hpa;
  readonly target: FileTarget;
  /** Why it cannot be judged. `hpa` then holds only what could be read. */
  readonly unjudged?: Snapshot["unjudged"];
  /** The field that makes it invalid. */
  readonly refusedField?: Path;
}

const NO_TARGET: FileTarget = { lookup: { state: "unreadable", cause: "its HPA was not read" } };

export function autoscalersIn(input: FileInput): Autoscaler[] {
  // A finalizer may keep a deleted HPA long after its target has gone, and that is no fault.
  const present = input.index.objects.filter(
    (one) => isHpa(one) && !valueAt(one.body, "metadata", "deletionTimestamp"),
  );
  const lost = [...input.lost].map(([manifest, { place }]) =>
    unjudged(
      manifest,
      "InvalidManifest",
      `the HPA at ${formatPlace(place)} has the same name, and replaces this one. Rename one of the two.`,
    ),
  );
  return [...present.map((manifest) => autoscalerOf(input, manifest)), ...lost];
}

function autoscalerOf(input: FileInput, manifest: NamespacedManifest): Autoscaler {
  const read = orFileError(() => {
    const { generatedFrom: source, namespace } = manifest;
    if (source && manifest.standsIn) {
      const scaledObject = blaming(source, () =>
        projectScaledObject(inNamespace(source.body, { ...source, namespace })),
      );
      return { body: inNamespace(manifest.body, manifest), hpa: standInFor(scaledObject) };
    }
    // The KEDA that a dump comes from may be older than our schema, and has given its own verdict.
    if (source && !isLive(source)) conform(source, SCALED_OBJECT_SCHEMA);
    const body = inNamespace(asV2(manifest), manifest);
    return { body, hpa: blaming(manifest, () => projectHpa(body)) };
  });
  if (read instanceof Unrendered) return unjudged(manifest, "InputUnreadable", `cannot tell: ${read.problem}`);
  if (read instanceof Refused)
    return { ...unjudged(manifest, "InvalidManifest", read.problem), refusedField: read.field };
  if (read instanceof FileError) return unjudged(manifest, "InvalidManifest", read.problem);
  return { manifest, ...read, target: lookUpTarget(input, manifest, read.hpa) };
}

function unjudged(
  manifest: NamespacedManifest,
  reason: NonNullable<Snapshot["unjudged"]>["reason"],
  message: string,
): Autoscaler {
  const bound = (field: string): number | undefined => {
    const written = valueAt(manifest.body, "spec", field);
    return Number.isSafeInteger(written) ? Math.max(0, Number(written)) : undefined;
  };
  const body = {
    metadata: { namespace: manifest.namespace, name: manifest.name || "(unnamed)" },
    spec: { minReplicas: bound("minReplicas"), maxReplicas: bound("maxReplicas") },
  };
  return {
    manifest,
    body,
    hpa: { ...projectHpa(body), metrics: [] },
    target: NO_TARGET,
    unjudged: { reason, message },
  };
}

/** Which HPAs a command is about. Without either, it is about all. */
export interface HpaFilter {
  readonly name?: string;
  readonly selector?: Selector;
}

export function isAskedFor(manifest: Manifest, choice: HpaFilter): boolean {
  const labels = valueAt(manifest.body, "metadata", "labels");
  const isNamed = choice.name === undefined || [manifest.name, scaledObjectNameOf(manifest)].includes(choice.name);
  return isNamed && matches(choice.selector ?? [], isMapping(labels) ? (labels as Labels) : {});
}
