import type { Hpa } from "../../autoscaling/objects.ts";
import { ClusterCache } from "../../cluster/cache.ts";
import { gatherSnapshot, type SnapshotContext } from "../../cluster/gather.ts";
import { CACHED_RESOURCES, type CachedKind, targetKey } from "../../cluster/kinds.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import { admitted, defaultsOf } from "./admission.ts";
import { asV2 } from "./hpa-versions.ts";
import { LIMIT_RANGE, WORKLOAD } from "./kind-shapes.ts";
import { blaming, inNamespace, type ManifestIndex, NOT_SUPPLIED } from "./manifest-index.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { conform } from "./shape.ts";
import { lookUpTarget } from "./targets.ts";

/** Only what an HPA depends on has to be valid: this is no linter for the rest. */
export function cacheOf(index: ManifestIndex, hpas: readonly NamespacedManifest[]): ClusterCache {
  const cache = new ClusterCache();
  const put = (kind: CachedKind, object: NamespacedManifest, body = object.body): void =>
    blaming(object, () => cache.put(kind, inNamespace(body, object)));

  for (const hpa of hpas) put("HorizontalPodAutoscaler", hpa, asV2(hpa));
  const targets = new Set(cache.hpas().map((hpa) => keyOf({ ...hpa, name: targetKey(hpa.targetRef) })));
  for (const kind of ["Deployment", "StatefulSet"] as const) {
    const workloads = index.all("apps", kind);
    if (workloads.length === 0) cache.setUnreadable(kind, NOT_SUPPLIED.cause);
    for (const workload of workloads) {
      const isTarget = targets.has(keyOf({ ...workload, name: targetKey(workload) }));
      // Of the others, only the name and the owner are ever looked at.
      put(kind, workload, isTarget ? conform(workload, WORKLOAD) : { metadata: workload.body.metadata });
    }
  }
  for (const kind of ["Pod", "APIService"] as const) {
    const objects = index.live(CACHED_RESOURCES[kind].group, kind);
    if (objects.length === 0) cache.setUnreadable(kind, NOT_SUPPLIED.cause);
    for (const object of objects) put(kind, object);
  }
  for (const hpa of cache.hpas()) if (!cache.targetOf(hpa)) cache.supplyTarget(hpa, lookUpTarget(index, hpa));
  return cache;
}

export function snapshotOf(index: ManifestIndex, cache: ClusterCache, hpa: Hpa, context: SnapshotContext): Snapshot {
  const snapshot = gatherSnapshot(cache, hpa, context);
  if (snapshot.source !== "manifest") return snapshot;

  const unapplied: Snapshot = { ...snapshot, pods: { state: "found", value: [] }, apiServices: NOT_SUPPLIED };
  const { target } = snapshot;
  if (target.state !== "found" || !target.value.template) return unapplied;
  const defaults = index
    .all("", "LimitRange")
    .filter(({ namespace }) => namespace === hpa.namespace)
    .flatMap((limitRange) => defaultsOf(conform(limitRange, LIMIT_RANGE)));
  const template = { ...target.value.template, spec: admitted(target.value.template.spec, defaults) };
  return { ...unapplied, target: { state: "found", value: { ...target.value, template } } };
}
