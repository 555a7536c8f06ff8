// The workload that Flagger would make for a Canary, and serve from.
import { PRIMARY_SUFFIX } from "../../autoscaling/owners.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { apiGroupOf } from "../../cluster/project/common.ts";
import { mappingOf } from "../../common/mapping.ts";
import { referenceKey } from "./manifest-index.ts";
import { isLive, textOf, textsIn, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";

/** Adds a copy of each definition of a Canary's target, unless the input holds that copy, or is a dump that lacks it. */
export function withPrimaries(objects: readonly NamespacedManifest[]): readonly NamespacedManifest[] {
  const canaries = objects.filter((one) => one.group === KINDS.Canary.group && one.kind === "Canary" && !isLive(one));
  if (canaries.length === 0) return objects;
  const byTarget = new Map(canaries.map((canary) => [targetKeyOf(canary), canary]));
  const present = new Set(objects.map(referenceKey));
  const primaries = objects.flatMap((object) => {
    const canary = byTarget.get(referenceKey(object));
    return canary ? primaryOf(object, canary) : [];
  });
  return [...objects, ...primaries.filter((primary) => !present.has(referenceKey(primary)))];
}

function targetKeyOf({ body, namespace }: NamespacedManifest): string {
  const { apiVersion = "apps/v1", kind = "", name = "" } = textsIn(valueAt(body, "spec", "targetRef"));
  return referenceKey({ group: apiGroupOf(apiVersion), kind, name, namespace });
}

function primaryOf(target: NamespacedManifest, canary: NamespacedManifest): NamespacedManifest {
  const name = target.name + PRIMARY_SUFFIX;
  const template = mappingOf(valueAt(target.body, "spec", "template"));
  // Flagger tells the two sets of pods apart by the same suffix on the selector's label.
  const selected = Object.entries(mappingOf(valueAt(target.body, "spec", "selector", "matchLabels")));
  const matchLabels = Object.fromEntries(selected.map(([key, value]) => [key, textOf(value) + PRIMARY_SUFFIX]));
  const labels = { ...mappingOf(valueAt(template, "metadata", "labels")), ...matchLabels };
  const owner = { apiVersion: canary.apiVersion, kind: canary.kind, name: canary.name, controller: true };
  const body = {
    metadata: { name, namespace: valueAt(target.body, "metadata", "namespace"), ownerReferences: [owner] },
    spec: {
      selector: { matchLabels },
      template: { ...template, metadata: { ...mappingOf(template.metadata), labels } },
    },
  };
  return { ...target, name, body, generatedFrom: target };
}
