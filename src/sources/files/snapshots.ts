import type { Hpa } from "../../autoscaling/objects.ts";
import { ClusterCache } from "../../cluster/cache.ts";
import { gatherSnapshot, type SnapshotContext } from "../../cluster/gather.ts";
import { CACHED_KINDS, type CachedKind, isWorkloadKind, KINDS } from "../../cluster/kinds.ts";
import { targetKey } from "../../cluster/target-ref.ts";
import { keyOf } from "../../common/object-key.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import { admitted, defaultsOf } from "./admission.ts";
import { conform } from "./conform.ts";
import type { Mapping } from "./documents.ts";
import { asV2 } from "./hpa-versions.ts";
import { blaming, inNamespace, type ManifestIndex, NOT_IN_INPUT } from "./manifest-index.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { LIMIT_RANGE, WORKLOAD } from "./schemas.ts";
import { lookUpTarget } from "./targets.ts";

/** Only what an HPA depends on has to be valid: this is no linter for the rest. */
export function cacheOf(index: ManifestIndex, hpas: readonly NamespacedManifest[]): ClusterCache {
  const cache = new ClusterCache();
  const put = (kind: CachedKind, object: NamespacedManifest, body: Mapping): void =>
    blaming(object, () => cache.put(kind, inNamespace(body, object)));

  for (const hpa of hpas) put("HorizontalPodAutoscaler", hpa, asV2(hpa));
  const targets = new Set(cache.hpas().map((hpa) => keyOf({ ...hpa, name: targetKey(hpa.targetRef) })));
  const bodyOf = (kind: CachedKind, object: NamespacedManifest): Mapping => {
    if (!isWorkloadKind(kind)) return object.body;
    const isTarget = targets.has(keyOf({ ...object, name: targetKey(object) }));
    // Of a workload that is no target, only the name and the owner are ever read.
    return isTarget ? conform(object, WORKLOAD) : { metadata: object.body.metadata };
  };
  for (const kind of CACHED_KINDS.filter((other) => other !== "HorizontalPodAutoscaler")) {
    const { group } = KINDS[kind];
    const objects = isWorkloadKind(kind) || KINDS[kind].optional ? index.all(group, kind) : index.live(group, kind);
    if (objects.length === 0) cache.setUnreadable(kind, NOT_IN_INPUT.cause);
    for (const object of objects) put(kind, object, bodyOf(kind, object));
  }
  for (const hpa of cache.hpas()) if (!cache.targetOf(hpa)) cache.setScaleTarget(hpa, lookUpTarget(index, hpa));
  return cache;
}

export function snapshotOf(index: ManifestIndex, cache: ClusterCache, hpa: Hpa, context: SnapshotContext): Snapshot {
  const snapshot = gatherSnapshot(cache, hpa, context);
  if (snapshot.source !== "manifest") return snapshot;

  const unapplied: Snapshot = { ...snapshot, pods: { state: "found", value: [] }, apiServices: NOT_IN_INPUT };
  const { target } = snapshot;
  if (target.state !== "found" || !target.value.template) return unapplied;
  const defaults = index
    .all("", "LimitRange")
    .filter(({ namespace }) => namespace === hpa.namespace)
    .flatMap((limitRange) => defaultsOf(conform(limitRange, LIMIT_RANGE)));
  const template = { ...target.value.template, spec: admitted(target.value.template.spec, defaults) };
  return { ...unapplied, target: { state: "found", value: { ...target.value, template } } };
}
