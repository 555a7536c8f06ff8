// Applies an edit of the HPA's spec to the object that generates the HPA, since a change to a generated HPA is
// overwritten.
import { driftOf } from "../autoscaling/drift.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { isKeda, PRIMARY_SUFFIX } from "../autoscaling/owners.ts";
import { mappingOf } from "../common/mapping.ts";
import { named } from "../common/phrases.ts";
import { apiVersionOf } from "./change.ts";
import {
  type Autoscaled,
  type Remedy,
  type Revision,
  reviseObject,
  type SettingsChange,
  type SpecEdit,
} from "./edit.ts";
import { fieldAt, withAssignments } from "./fields.ts";
import { reviseSettings, specOf } from "./settings.ts";

interface Source {
  readonly kind: string;
  readonly name: string;
}

const KEDA_FIELDS: Readonly<Record<SpecEdit["field"], string>> = {
  scaleTargetRef: "spec.scaleTargetRef",
  metrics: "spec.triggers",
  settings: "spec",
  maxReplicas: "spec.maxReplicaCount",
  behavior: "spec.advanced.horizontalPodAutoscalerConfig.behavior",
};

export function editAutoscaler(autoscaled: Autoscaled, wanted: SpecEdit): Remedy {
  const edit = wanted.field === "settings" ? narrowed(wanted.to) : wanted;
  const { hpa, owners } = autoscaled;
  const { owner, knative } = hpa;
  if (owners.scaledObject && driftOf(hpa, owners.scaledObject).length > 0) {
    return {
      note: `No patch is offered while the HPA is not what ${named(owners.scaledObject)} declares: fix that first.`,
    };
  }
  const generated: Source = isKeda(hpa) && owner ? owner : { kind: "HorizontalPodAutoscaler", name: hpa.name };
  const canary = [owner, owners.scaledObject?.owner].find((candidate) => candidate?.kind === "Canary");
  if (canary) return underFlagger(autoscaled, edit, canary, generated);
  if (knative) return underKnative(hpa, knative, edit);
  if (!owner) return { revision: reviseSpec(autoscaled, generated, edit) };

  const field = isKeda(hpa) ? ` (${KEDA_FIELDS[edit.field]})` : "";
  // A ScaledObject that we cannot read may itself be a copy that Flagger made.
  const isOriginal =
    isKeda(hpa) && (owners.scaledObject ? !owners.scaledObject.owner : !owner.name.endsWith(PRIMARY_SUFFIX));
  return {
    note: `This HPA is generated: make any change to it in ${named(owner)}${field}, or it will be undone.`,
    revision: isOriginal ? reviseSpec(autoscaled, generated, edit) : undefined,
  };
}

/** Flagger and Knative each have a field of their own for the maximum alone. */
function narrowed(to: SettingsChange): SpecEdit {
  const { maxReplicas, ...others } = to;
  const isMaxAlone = maxReplicas !== undefined && Object.values(others).every((value) => value === undefined);
  return isMaxAlone ? { field: "maxReplicas", to: maxReplicas } : { field: "settings", to };
}

function underFlagger(autoscaled: Autoscaled, edit: SpecEdit, owner: Source, copy: Source): Remedy {
  const { canary } = autoscaled.owners;
  const later = "It takes effect at the next promotion.";
  if (edit.field === "maxReplicas" && canary?.overrides.maxReplicas) {
    const field = ["spec", "autoscalerRef", "primaryScalerReplicas", "maxReplicas"];
    return {
      note: `Flagger takes this HPA's maximum from ${named(owner)} (spec.autoscalerRef.primaryScalerReplicas): change it there. ${later}`,
      revision:
        edit.to === undefined ? undefined : reviseObject(owner, [{ field, from: autoscaled.hpa.max, to: edit.to }]),
    };
  }

  const original = { kind: copy.kind, name: canary?.autoscalerName ?? copy.name.slice(0, -PRIMARY_SUFFIX.length) };
  const mayBeOverridden = (["minReplicas", "maxReplicas"] as const).some(
    (bound) =>
      (edit.field === bound || (edit.field === "settings" && edit.to[bound] !== undefined)) &&
      (canary?.overrides[bound] ?? true),
  );
  const unless = mayBeOverridden ? `, unless ${named(owner)} sets spec.autoscalerRef.primaryScalerReplicas` : "";
  return {
    note: `Flagger copies this HPA from the autoscalerRef of ${named(owner)}: make any change in ${named(original)}${unless}. ${later}`,
    // The copy targets Flagger's primary workload, so its target does not apply to the original.
    revision: mayBeOverridden || edit.field === "scaleTargetRef" ? undefined : reviseSpec(autoscaled, original, edit),
  };
}

function underKnative(hpa: Hpa, { service, maxScaleAnnotation }: NonNullable<Hpa["knative"]>, edit: SpecEdit): Remedy {
  const where = service === undefined ? "its Configuration" : `its Service "${service}"`;
  const which =
    edit.field === "maxReplicas" ? `annotation ${maxScaleAnnotation}` : "autoscaling.knative.dev annotations";
  const note = `Knative generates this HPA: change the ${which} in the template of ${where}, which makes a new revision.`;
  if (edit.field !== "maxReplicas" || edit.to === undefined || service === undefined) return { note };
  const change = {
    field: ["spec", "template", "metadata", "annotations", maxScaleAnnotation],
    // Knative copies the annotation to the HPA.
    from: hpa.asWritten?.annotations[maxScaleAnnotation],
    to: String(edit.to),
  };
  return { note, revision: reviseObject({ kind: "Service", name: service }, [change]) };
}

function reviseSpec(autoscaled: Autoscaled, source: Source, edit: SpecEdit): Revision | undefined {
  if (edit.to === undefined) return undefined;
  switch (edit.field) {
    case "scaleTargetRef": {
      const { kind, name } = edit.to;
      const apiVersion = apiVersionOf(kind);
      const written = fieldAt(specOf(autoscaled, source), ["scaleTargetRef"]) ?? autoscaled.hpa.targetRef;
      const changes = Object.entries({ apiVersion, kind, name }).map(([key, to]) => ({
        field: ["spec", "scaleTargetRef", key],
        from: fieldAt(written, [key]),
        to,
      }));
      return apiVersion === undefined ? undefined : reviseObject(source, changes);
    }
    case "maxReplicas":
      return reviseSettings(autoscaled, source, { maxReplicas: edit.to });
    case "behavior":
      return reviseSettings(autoscaled, source, { behavior: edit.to });
    case "settings":
      return reviseSettings(autoscaled, source, edit.to);
    case "metrics":
      return reviseContainer(autoscaled, source, edit.to);
  }
}

function reviseContainer(
  { hpa, owners }: Autoscaled,
  source: Source,
  { container, insteadOf }: { readonly container: string; readonly insteadOf: string },
): Revision | undefined {
  const [list, within, containers] =
    source.kind === "ScaledObject"
      ? ["triggers", ["metadata", "containerName"], owners.scaledObject?.triggerContainers ?? []]
      : ["metrics", ["containerResource", "container"], hpa.metrics.map((metric) => metric.container)];
  const match = mappingOf(withAssignments({}, [{ path: within, to: insteadOf }]));
  const changes = containers.flatMap((name, index) =>
    name === insteadOf ? { field: ["spec", list, { index, match }, ...within], from: insteadOf, to: container } : [],
  );
  return changes.length > 0 ? reviseObject(source, changes) : undefined;
}
