import { factsOf } from "../../diagnosis/facts/facts.ts";
import { gapsInSpec } from "../../diagnosis/facts/request-gaps.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import type { HpaResult } from "../check.ts";
import type { ManifestIndex } from "./manifest-index.ts";
import { formatPlace, type Place, valueAt } from "./manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { templateHolder } from "./targets.ts";

/** A finding about requests points into the pod template, where it is mended; any other at the HPA. */
export function placesOf(
  index: ManifestIndex,
  hpa: NamespacedManifest,
  { snapshot, verdict }: HpaResult,
): HpaResult["places"] {
  const placeOf = (reason: string): Place => {
    if (reason !== "MissingRequest" && reason !== "ZeroRequest") return hpa.place;
    const { group, kind, name } = snapshot.hpa.targetRef;
    const target = index.find(group, kind, hpa.namespace, name);
    if (!target) return hpa.place;
    const holder = templateHolder(index, target);
    return holder.placeOf(reason === "MissingRequest" ? firstLacking(holder, snapshot) : undefined);
  };
  const findings = verdict.status.findings.map(({ reason }) => [reason, formatPlace(placeOf(reason))] as const);
  return { hpa: formatPlace(hpa.place), findings: Object.fromEntries(findings) };
}

function firstLacking({ body }: NamespacedManifest, snapshot: Snapshot): unknown {
  const facts = factsOf(snapshot);
  const spec = facts.target?.template?.spec;
  const gaps = spec ? facts.hpa.metrics.flatMap((metric) => gapsInSpec(facts, spec, metric)) : [];
  return ["initContainers", "containers"]
    .flatMap((field) => valueAt(body, "spec", "template", "spec", field))
    .find((written) => gaps.some(({ container }) => container && container.name === valueAt(written, "name")));
}
