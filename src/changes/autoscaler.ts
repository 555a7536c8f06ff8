// Puts an edit of the HPA's spec to the object that it is generated from, since a generated HPA is overwritten.
import type { Patch } from "../api/hpa-health.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { isKeda, PRIMARY_SUFFIX } from "../autoscaling/owners.ts";
import { named } from "../common/phrases.ts";
import { apiVersionOf, type Autoscaled, patchOf, type Remedy, type SettingsChange, type SpecEdit } from "./edit.ts";
import { settingsPatch } from "./settings.ts";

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
  const generated: Source = isKeda(hpa) && owner ? owner : { kind: "HorizontalPodAutoscaler", name: hpa.name };
  const canary = [owner, owners.scaledObject?.owner].find((candidate) => candidate?.kind === "Canary");
  if (canary) return underFlagger(autoscaled, edit, canary, generated);
  if (knative) return underKnative(knative, edit);
  if (!owner) return { patch: specPatch(autoscaled, generated, edit) };

  const field = isKeda(hpa) ? ` (${KEDA_FIELDS[edit.field]})` : "";
  // A ScaledObject that we cannot read may itself be a copy that Flagger made.
  const isOriginal =
    isKeda(hpa) && (owners.scaledObject ? !owners.scaledObject.owner : !owner.name.endsWith(PRIMARY_SUFFIX));
  return {
    note: `This HPA is generated: make any change to it in ${named(owner)}${field}, or it will be undone.`,
    patch: isOriginal ? specPatch(autoscaled, generated, edit) : undefined,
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
    const body = { spec: { autoscalerRef: { primaryScalerReplicas: { maxReplicas: edit.to } } } };
    return {
      note: `Flagger takes this HPA's maximum from ${named(owner)} (spec.autoscalerRef.primaryScalerReplicas): change it there. ${later}`,
      patch: edit.to === undefined ? undefined : patchOf(owner, "merge", body),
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
    // The copy's target is Flagger's own, so the original's is another.
    patch: mayBeOverridden || edit.field === "scaleTargetRef" ? undefined : specPatch(autoscaled, original, edit),
  };
}

function underKnative({ service, maxScaleAnnotation }: NonNullable<Hpa["knative"]>, edit: SpecEdit): Remedy {
  const where = service === undefined ? "its Configuration" : `its Service "${service}"`;
  const which =
    edit.field === "maxReplicas" ? `annotation ${maxScaleAnnotation}` : "autoscaling.knative.dev annotations";
  const note = `Knative generates this HPA: change the ${which} in the template of ${where}, which makes a new revision.`;
  if (edit.field !== "maxReplicas" || edit.to === undefined || service === undefined) return { note };
  const template = { metadata: { annotations: { [maxScaleAnnotation]: String(edit.to) } } };
  return { note, patch: patchOf({ kind: "Service", name: service }, "merge", { spec: { template } }) };
}

function specPatch(autoscaled: Autoscaled, source: Source, edit: SpecEdit): Patch | undefined {
  if (edit.to === undefined) return undefined;
  switch (edit.field) {
    case "scaleTargetRef": {
      const { kind, name } = edit.to;
      const apiVersion = apiVersionOf(kind);
      const spec = { scaleTargetRef: { apiVersion, kind, name } };
      return apiVersion === undefined ? undefined : patchOf(source, "merge", { spec });
    }
    case "maxReplicas":
      return settingsPatch(autoscaled, source, { maxReplicas: edit.to });
    case "behavior":
      return settingsPatch(autoscaled, source, { behavior: edit.to });
    case "settings":
      return settingsPatch(autoscaled, source, edit.to);
    case "metrics":
      return containerPatch(autoscaled, source, edit.to);
  }
}

/** A merge patch would replace the whole list. This one changes entries by their place, and fails if they have moved. */
function containerPatch(
  { hpa, owners }: Autoscaled,
  source: Source,
  { container, insteadOf }: { readonly container: string; readonly insteadOf: string },
): Patch | undefined {
  const entries =
    source.kind === "ScaledObject"
      ? (owners.scaledObject?.triggerContainers ?? []).map((name, at) => [
          name,
          `/spec/triggers/${at}/metadata/containerName`,
        ])
      : hpa.metrics.map((metric, at) => [metric.container, `/spec/metrics/${at}/containerResource/container`]);
  const operations = entries
    .filter(([name]) => name === insteadOf)
    .flatMap(([, path]) => [
      { op: "test", path, value: insteadOf },
      { op: "replace", path, value: container },
    ]);
  return operations.length > 0 ? patchOf(source, "json", operations) : undefined;
}
