import type { Companion } from "../autoscaling/companions.ts";
import type { Hpa, Labels, Selector, Workload } from "../autoscaling/objects.ts";
import { type OwnerObject, PRIMARY_SUFFIX } from "../autoscaling/owners.ts";
import { nearest } from "../common/nearest.ts";
import {
  type Input,
  type Rival,
  type Snapshot,
  type TargetLookup,
  type Unreadable,
  valueOf,
} from "../diagnosis/snapshot.ts";
import type { ClusterCache } from "./cache.ts";
import { KINDS } from "./kinds.ts";
import type { Cohort } from "./label-index.ts";
import { excessOf } from "./limits.ts";
import { NamespaceCache, needsNeighbours, selectorOf } from "./namespace-cache.ts";
import { namesKind, targetKey, type TargetRef } from "./target-ref.ts";

/** The part of a Snapshot that the caller knows and the cache does not. */
export type SnapshotContext = Omit<
  Snapshot,
  "hpa" | "target" | "pods" | "rivals" | "neighbours" | "owners" | "companions" | "quotas" | "unjudged" | "apiServices"
>;

const NOT_LISTED: Unreadable = { state: "unreadable", cause: "it was not among those listed" };
const NOT_READ: TargetLookup = { state: "unreadable", cause: "it was not read" };

/** Lists are sorted by name, so that a verdict does not depend on the order in which objects arrived. */
export function gatherSnapshot(cache: ClusterCache, hpa: Hpa, context: SnapshotContext): Snapshot {
  const namespace = cache.in(hpa.namespace);
  const target = cache.targetOf(hpa) ?? NOT_READ;
  const selector = selectorOf(target);
  const podsUnreadable = selector && cache.unreadable("Pod", hpa.namespace);
  const select = (): Cohort[] => (selector && !podsUnreadable ? namespace.pods.select(selector) : []);
  const template = valueOf(target)?.template;
  const excess = excessOf(hpa, selector, () =>
    [...select().flatMap(({ pods }) => [...pods]), template ?? []].flat().map(({ spec }) => spec),
  );
  if (excess) {
    const pods = { state: "unreadable", cause: excess } as const;
    return {
      ...context,
      hpa: { ...hpa, metrics: [] },
      unjudged: { reason: "InputUnreadable", message: `cannot tell: ${excess}` },
      target,
      pods,
      rivals: [],
      neighbours: [],
      apiServices: cache.clusterWide("APIService"),
    };
  }

  const cohorts = select();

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
    neighbours: neighboursOf(namespace, hpa, target),
    owners: ownersOf(cache, hpa),
    kedaSilent: context.kedaSilent ?? cache.kedaSilent,
    companions: target.state === "found" ? companionsOf(cache, hpa, target.value) : [],
    quotas: cache.unreadable("ResourceQuota", hpa.namespace) ?? {
      state: "found",
      value: [...namespace.quotas.values()].sort(byName),
    },
    apiServices: cache.clusterWide("APIService"),
  };
}

function neighboursOf(namespace: NamespaceCache, hpa: Hpa, target: TargetLookup): Workload[] {
  if (!needsNeighbours(target)) return [];
  if (target.state === "found") {
    const primary = namespace.workloads.get(targetKey({ ...target.value, name: target.value.name + PRIMARY_SUFFIX }));
    return primary ? [primary] : [];
  }
  // A workload that has an HPA already is not the one that a wrong reference meant.
  const near = nearest(hpa.targetRef.name, [...namespace.workloads.values()], ({ name }) => name);
  return near.filter((workload) => namespace.hpasTargeting(workload).length === 0).sort(byName);
}

function companionsOf(cache: ClusterCache, hpa: Hpa, target: Workload): Companion[] {
  const namespace = cache.in(hpa.namespace);
  const isShared = (selector: Selector = []): boolean =>
    namespace.templatesSelectedBy(selector).length > (target.template ? 1 : 0);
  return namespace.companions
    .concerning(target, namespace.podLabelsOf(target))
    .filter(({ kind }) => !cache.unreadable(kind, hpa.namespace))
    .map((one) =>
      one.kind === "PodDisruptionBudget" && one.minAvailable ? { ...one, shared: isShared(one.selector) } : one,
    )
    .sort(byName);
}

function ownersOf(cache: ClusterCache, { namespace, owner, targetRef }: Hpa): Snapshot["owners"] {
  const lookUp = <K extends OwnerObject["kind"]>(
    kind: K,
    reference?: TargetRef,
  ): Input<OwnerObject & { kind: K }> | undefined => {
    if (reference?.group !== KINDS[kind].group || !namesKind(reference.kind, kind)) return undefined;
    const value = cache.in(namespace).owners.get(targetKey(reference)) as (OwnerObject & { kind: K }) | undefined;
    return cache.unreadable(kind, namespace) ?? (value ? { state: "found", value } : NOT_LISTED);
  };
  const scaledObject = lookUp("ScaledObject", owner);
  const canary = lookUp("Canary", scaledObject?.state === "found" ? scaledObject.value.owner : owner);
  return { scaledObject, canary, rollout: lookUp("Rollout", targetRef) };
}

function rivalsOf(cache: ClusterCache, hpa: Hpa, labelSets: readonly Labels[]): Rival[] {
  const others = cache.in(hpa.namespace).rivalsOf(hpa, labelSets).sort(byName);
  return others.flatMap((other) => {
    const target = cache.targetOf(other);
    // A kind in the wrong case, such as DEPLOYMENT, has the same key and yet does not refer to any object.
    if (target?.state === "unknown-kind") return [];
    const sameTarget = targetKey(other.targetRef) === targetKey(hpa.targetRef);
    return { hpa: other, sameTarget, asked: valueOf(target)?.asked };
  });
}

function byName(a: { readonly name: string }, b: { readonly name: string }): number {
  return a.name < b.name ? -1 : Number(a.name > b.name);
}
