import { isDeepStrictEqual } from "node:util";
import type { Companion } from "../autoscaling/companions.ts";
import { SCALED_OBJECT, standInFor } from "../autoscaling/keda.ts";
import type { Hpa, Labels, Pod, PodTemplate, Selector, Workload } from "../autoscaling/objects.ts";
import { fullPauseOf, isKeda, type OwnerObject, PRIMARY_SUFFIX, type ScaledObject } from "../autoscaling/owners.ts";
import type { ResourceQuota } from "../autoscaling/quota.ts";
import { matches } from "../autoscaling/selector.ts";
import { nearest } from "../common/nearest.ts";
import { type TargetLookup, valueOf } from "../diagnosis/snapshot.ts";
import { CompanionIndex, concerns } from "./companion-index.ts";
import { PodIndex, SelectorIndex } from "./label-index.ts";
import { Multimap } from "./multimap.ts";
import { targetKey, type TargetRef, workloadKindOf } from "./target-ref.ts";

/** Told of changes as they are made. It must not read the cache until the change has returned. */
export interface CacheListener {
  /** Finding the HPAs that a change affects takes time, so it is done only while this returns true. */
  followsTouches?(namespace: string): boolean;
  /** Something that this HPA's Snapshot holds has changed. */
  touched?(hpa: Hpa): void;
  /** The HPA itself came, changed or went. One that was re-created goes and then comes, unless its ScaledObject stayed. */
  hpaChanged?(before: Hpa | undefined, after: Hpa | undefined): void;
  /** A pod that this HPA's target selects came or went. */
  podCountChanged?(hpa: Hpa): void;
  /** A quota's usage moves with every pod of its namespace and matters to few verdicts, so it touches no HPA. */
  quotaChanged?(namespace: string): void;
}

export function selectorOf(target: TargetLookup | undefined): Selector | undefined {
  return target?.state === "found" && typeof target.value.selector !== "string" ? target.value.selector : undefined;
}

export function needsNeighbours(target: TargetLookup | undefined): boolean {
  if (target?.state === "found") return target.value.asked === 0;
  return target?.state === "absent" || target?.state === "unknown-kind";
}

/** The objects of one namespace, indexed so that a change touches only the HPAs that it concerns. */
export class NamespaceCache {
  /** With a stand-in for each ScaledObject that has none, and for an HPA that several claim. */
  readonly hpas = new Map<string, Hpa>();
  readonly pods = new PodIndex();
  /** By `targetKey`. */
  readonly workloads = new Map<string, Workload>();
  /** By `targetKey`. */
  readonly owners = new Map<string, OwnerObject>();
  readonly companions = new CompanionIndex();
  readonly quotas = new Map<string, ResourceQuota>();
  readonly #listener: CacheListener;
  // These six hold HPAs by name.
  readonly #realHpas = new Map<string, Hpa>();
  readonly #scaleTargets = new Map<string, TargetLookup>();
  readonly #byTarget = new Multimap<string>();
  readonly #byOwner = new Multimap<string>();
  readonly #selectors = new SelectorIndex();
  readonly #needingNeighbours = new Set<string>();
  /** The keys of the ScaledObjects, by the name that each gives its HPA. */
  readonly #byHpaName = new Multimap<string>();

  constructor(listener: CacheListener) {
    this.#listener = listener;
  }

  get isEmpty(): boolean {
    return [this.hpas, this.pods, this.workloads, this.owners, this.companions, this.quotas].every(
      ({ size }) => size === 0,
    );
  }

  /** Undefined for a kind that is not cached, until `setScaleTarget`. */
  targetOf({ name, targetRef }: Hpa): TargetLookup | undefined {
    if (!workloadKindOf(targetRef)) return this.#scaleTargets.get(name);
    const value = this.workloads.get(targetKey(targetRef));
    return value ? { state: "found", value } : { state: "absent" };
  }

  scaledObjectOf(hpa: Hpa | undefined): ScaledObject | undefined {
    return hpa?.owner && this.#scaledObject(targetKey(hpa.owner));
  }

  hpasOwnedBy(owner: TargetRef): Hpa[] {
    return this.#named(this.#byOwner.get(targetKey(owner)));
  }

  hpasTargeting(target: TargetRef): Hpa[] {
    return this.#named(this.#byTarget.get(targetKey(target)));
  }

  podLabelsOf({ template, selector }: Workload): Labels | undefined {
    return template?.labels ?? (typeof selector === "string" ? undefined : this.pods.select(selector)[0]?.labels);
  }

  templatesSelectedBy(selector: Selector): PodTemplate[] {
    const scaled = [...this.#scaleTargets.values()].flatMap((target) => valueOf(target) ?? []);
    return [...this.workloads.values(), ...scaled].flatMap(({ template }) =>
      template && matches(selector, template.labels) ? template : [],
    );
  }

  /** The other HPAs that have the same target, or whose target selects one of these label sets. */
  rivalsOf(hpa: Hpa, labelSets: readonly Labels[]): Hpa[] {
    const names = new Set(this.#byTarget.get(targetKey(hpa.targetRef)));
    for (const labels of labelSets) for (const name of this.#selectors.namesSelecting(labels)) names.add(name);
    names.delete(hpa.name);
    // A stand-in scales nothing.
    return hpa.standIn ? [] : this.#named(names).filter(({ standIn }) => !standIn);
  }

  setHpa(name: string, after: Hpa | undefined): void {
    const before = this.hpas.get(name);
    setOrDelete(this.#realHpas, name, after);
    this.#review(name);
    // An HPA's name differs from the one in its ScaledObject until KEDA has applied a rename.
    for (const hpa of [before, after]) this.#review(this.scaledObjectOf(hpa)?.hpaName);
  }

  setWorkload(reference: TargetRef, after: Workload | undefined): void {
    const key = targetKey(reference);
    const before = this.workloads.get(key);
    if (isDeepStrictEqual(before, after)) return;
    this.#changeTarget(this.hpasTargeting(reference), () => setOrDelete(this.workloads, key, after));
    // Whether a budget can block a drain depends on the other workloads that it covers.
    const labelSets = [before, after].map((workload) => workload?.template?.labels);
    if (!isDeepStrictEqual(labelSets[0], labelSets[1])) {
      this.#touchConcerned(labelSets.flatMap((labels) => this.companions.budgetsCovering(labels)));
    }
    if (before && after && isDeepStrictEqual(before.owner, after.owner)) return;
    // In a first list, HPAs come before their targets, and each workload would be compared with every one of them.
    if (!this.#listener.followsTouches?.((before ?? after)?.namespace ?? "")) return;
    const mayMeanIt = ({ targetRef: { name } }: Hpa): boolean =>
      reference.name === name + PRIMARY_SUFFIX || nearest(name, [reference.name], String).length > 0;
    this.#touch(this.#named(this.#needingNeighbours).filter(mayMeanIt));
  }

  setOwner(reference: TargetRef, after: OwnerObject | undefined): void {
    const ownKey = targetKey(reference);
    const before = this.owners.get(ownKey);
    if (isDeepStrictEqual(before, after)) return;
    setOrDelete(this.owners, ownKey, after);
    const [oldName, newName] = [before, after].map((one) => (one?.kind === "ScaledObject" ? one.hpaName : undefined));
    if (oldName) this.#byHpaName.delete(oldName, ownKey);
    if (newName) this.#byHpaName.add(newName, ownKey);
    for (const name of [oldName, newName]) this.#review(name);
    // A Canary may own an HPA by way of the ScaledObject that it has copied.
    const canary = [after, before].find((object) => object?.kind === "Canary");
    const copies = canary
      ? [{ group: "keda.sh", kind: "ScaledObject", name: canary.autoscalerName + PRIMARY_SUFFIX }]
      : [];
    for (const key of [reference, ...copies].map(targetKey)) {
      this.#touch(this.#named([...this.#byOwner.get(key), ...this.#byTarget.get(key)]));
    }
  }

  setCompanion(reference: TargetRef, after: Companion | undefined): void {
    const before = this.companions.get(reference);
    if (isDeepStrictEqual(before, after)) return;
    this.companions.set(reference, after);
    this.#touchConcerned([before ?? [], after ?? []].flat());
  }

  setQuota(name: string, after: ResourceQuota | undefined): void {
    const before = this.quotas.get(name);
    if (isDeepStrictEqual(before, after)) return;
    setOrDelete(this.quotas, name, after);
    this.#listener.quotaChanged?.((before ?? after)?.namespace ?? "");
  }

  setScaleTarget(hpa: Hpa, target: TargetLookup | undefined): void {
    if (isDeepStrictEqual(this.#scaleTargets.get(hpa.name), target)) return;
    this.#changeTarget([hpa], () => setOrDelete(this.#scaleTargets, hpa.name, target));
  }

  setPod(name: string, after: Pod | undefined): void {
    const before = this.pods.get(name);
    if (isDeepStrictEqual(before, after)) return;
    if (after) this.pods.set(after);
    else this.pods.delete(name);

    if (!this.#listener.followsTouches?.((before ?? after)?.namespace ?? "")) return;
    const cameOrWent = before?.labels !== after?.labels;
    for (const pod of cameOrWent ? [before, after] : [after]) {
      const hpas = pod ? this.#named(this.#selectors.namesSelecting(pod.labels)) : [];
      this.#touch(hpas);
      if (cameOrWent) for (const hpa of hpas) this.#listener.podCountChanged?.(hpa);
    }
  }

  #scaledObject(key: string): ScaledObject | undefined {
    const owner = this.owners.get(key);
    return owner?.kind === "ScaledObject" ? owner : undefined;
  }

  #review(name: string | undefined): void {
    if (name === undefined) return;
    const claimants = [...this.#byHpaName.get(name)]
      .sort()
      .flatMap((key) => this.#scaledObject(key) ?? [])
      .filter(({ deleting }) => !deleting);
    this.#putHpa(name, contestedBy(claimants) ?? this.#realHpas.get(name) ?? this.#standInAmong(claimants));
  }

  /** The placeholder that has their HPA's name while no real HPA does. */
  #standInAmong(claimants: readonly ScaledObject[]): Hpa | undefined {
    const hasOtherHpa = ({ name, hpaName }: ScaledObject): boolean =>
      this.hpasOwnedBy({ ...SCALED_OBJECT, name }).some((hpa) => !hpa.standIn && hpa.name !== hpaName);
    const scaledObject = claimants.find((claimant) => !hasOtherHpa(claimant));
    return scaledObject && standInFor(scaledObject);
  }

  #putHpa(name: string, after: Hpa | undefined): void {
    const before = this.hpas.get(name);
    if (isDeepStrictEqual(before, after)) return;
    if (before && after && !isSameAutoscaler(before, after)) {
      this.#putHpa(name, undefined);
      return this.#putHpa(name, after);
    }
    if (before?.owner) this.#byOwner.delete(targetKey(before.owner), name);
    if (after?.owner) this.#byOwner.add(targetKey(after.owner), name);
    if (before && after && before.uid === after.uid && isDeepStrictEqual(before.targetRef, after.targetRef)) {
      this.hpas.set(name, after);
      // The verdicts of its rivals depend only on an HPA's name, target and owner.
      if (isDeepStrictEqual(before.owner, after.owner)) this.#touch([after]);
      else this.#touchWithRivals(after);
    } else {
      if (before) this.#removeHpa(before);
      if (after) this.#addHpa(after);
    }
    this.#listener.hpaChanged?.(before, after);
  }

  #addHpa(hpa: Hpa): void {
    this.hpas.set(hpa.name, hpa);
    this.#byTarget.add(targetKey(hpa.targetRef), hpa.name);
    this.#index(hpa.name, this.targetOf(hpa));
    this.#touchWithRivals(hpa);
  }

  #removeHpa(hpa: Hpa): void {
    this.#touchWithRivals(hpa);
    this.hpas.delete(hpa.name);
    this.#scaleTargets.delete(hpa.name);
    this.#byTarget.delete(targetKey(hpa.targetRef), hpa.name);
    this.#index(hpa.name, undefined);
  }

  /** Rivals are notified before and after the change, since a new selector may have different ones. */
  #changeTarget(hpas: readonly Hpa[], change: () => void): void {
    for (const hpa of hpas) this.#touchWithRivals(hpa);
    change();
    for (const hpa of hpas) this.#index(hpa.name, this.targetOf(hpa));
    for (const hpa of hpas) this.#touchWithRivals(hpa);
  }

  #index(name: string, target: TargetLookup | undefined): void {
    this.#selectors.set(name, selectorOf(target));
    if (needsNeighbours(target)) this.#needingNeighbours.add(name);
    else this.#needingNeighbours.delete(name);
  }

  #touchWithRivals(hpa: Hpa): void {
    if (!this.#listener.followsTouches?.(hpa.namespace)) return;
    const selector = selectorOf(this.targetOf(hpa));
    const labelSets = selector ? this.pods.select(selector).map(({ labels }) => labels) : [];
    this.#touch([hpa, ...this.rivalsOf(hpa, labelSets)]);
  }

  #touchConcerned(companions: readonly Companion[]): void {
    const [any] = this.hpas.values();
    if (companions.length === 0 || !any || !this.#listener.followsTouches?.(any.namespace)) return;
    const isConcerned = (hpa: Hpa): boolean => {
      const target = valueOf(this.targetOf(hpa));
      return target !== undefined && companions.some((one) => concerns(one, target, this.podLabelsOf(target)));
    };
    this.#touch([...this.hpas.values()].filter(isConcerned));
  }

  #touch(hpas: readonly Hpa[]): void {
    for (const hpa of hpas) this.#listener.touched?.(hpa);
  }

  #named(names: Iterable<string>): Hpa[] {
    return [...names].flatMap((name) => this.hpas.get(name) ?? []);
  }
}

/**
 * If several ScaledObjects name one HPA, KEDA rewrites it for each in turn, including its owner and target, several
 * times a second. One stable placeholder replaces it here. A paused ScaledObject writes no HPA.
 */
function contestedBy(claimants: readonly ScaledObject[]): Hpa | undefined {
  const writers = claimants.filter((claimant) => !fullPauseOf(claimant));
  const [first, second] = writers;
  return first && second && { ...standInFor(first), claimedBy: writers.map(({ name }) => name) };
}

/** KEDA deletes its HPA for a pause, and makes a new one afterwards. The autoscaler is the ScaledObject throughout. */
function isSameAutoscaler(before: Hpa, after: Hpa): boolean {
  if (before.uid === after.uid) return true;
  return isKeda(before) && isDeepStrictEqual(before.owner, after.owner) && !(before.standIn && after.standIn);
}

function setOrDelete<T>(map: Map<string, T>, key: string, value: T | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
