import type { Hpa, Labels } from "../autoscaling/objects.ts";
import type { Rival, Snapshot, TargetLookup } from "../diagnosis/snapshot.ts";
import type { ClusterCache } from "./cache.ts";
import { needsNeighbours, selectorOf } from "./namespace-cache.ts";
import { targetKey } from "./target-ref.ts";

/** The part of a Snapshot that the caller knows and the cache does not. */
export type SnapshotContext = Omit<Snapshot, "hpa" | "target" | "pods" | "rivals" | "neighbours" | "apiServices">;

const NOT_READ: TargetLookup = { state: "unreadable", cause: "it was not read" };

/** Lists are sorted by name, so that a verdict does not depend on the order in which objects arrived. */
export function gatherSnapshot(cache: ClusterCache, hpa: Hpa, context: SnapshotContext): Snapshot {
  const namespace = cache.in(hpa.namespace);
  const target = cache.targetOf(hpa) ?? NOT_READ;
  const selector = selectorOf(target);
  const podsUnreadable = selector && cache.unreadable("Pod", hpa.namespace);
  const cohorts = selector && !podsUnreadable ? namespace.pods.select(selector) : [];

  // With no pods to look at, the templates show what they would be.
  const byTemplate = selector && (podsUnreadable || context.source === "manifest");
  const templates = byTemplate ? namespace.templatesSelectedBy(selector) : [];
  const labelSets = [...cohorts, ...templates].map(({ labels }) => labels);

  return {
    ...context,
    hpa,
    target,
    pods: podsUnreadable ?? { state: "found", value: cohorts.flatMap(({ pods }) => [...pods]).sort(byName) },
    rivals: target.state === "unknown-kind" ? [] : rivalsOf(cache, hpa, labelSets),
    neighbours: needsNeighbours(target) ? [...namespace.workloads.values()].sort(byName) : [],
    apiServices: cache.apiServices(),
  };
}

function rivalsOf(cache: ClusterCache, hpa: Hpa, labelSets: readonly Labels[]): Rival[] {
  const others = cache.in(hpa.namespace).rivalsOf(hpa, labelSets).sort(byName);
  return others.flatMap((other) => {
    const target = cache.targetOf(other);
    // A kind in the wrong case, such as DEPLOYMENT, has the same key and yet names nothing.
    if (target?.state === "unknown-kind") return [];
    const sameTarget = targetKey(other.targetRef) === targetKey(hpa.targetRef);
    return { hpa: other, sameTarget, asked: target?.state === "found" ? target.value.asked : undefined };
  });
}

function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
