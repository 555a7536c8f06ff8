import { isDeepStrictEqual } from "node:util";
import { adviceAnnotationsIn } from "../autoscaling/annotations.ts";
import { adapterAnswerOf } from "../autoscaling/keda.ts";
import type { Hpa } from "../autoscaling/objects.ts";
import { isKeda } from "../autoscaling/owners.ts";
import { keyOf } from "../common/object-key.ts";
import type { Input, TargetLookup, Unreadable } from "../diagnosis/snapshot.ts";
import type { KubeObject } from "../kube/resource.ts";
import { KedaAnswers } from "./keda-answers.ts";
import { type CachedKind, type ClusterWide, KINDS } from "./kinds.ts";
import { type CacheListener, NamespaceCache } from "./namespace-cache.ts";
import { projectAsWritten } from "./project/as-written.ts";
import { workloadKindOf } from "./target-ref.ts";

/** What is kept of HPAs, their targets and their owners beyond the slim form. */
export interface Kept {
  readonly labels?: readonly string[];
  readonly asWritten?: boolean;
}

/** The slim objects of a cluster. It does no I/O: informers, a one-off list or a file's objects fill it. */
export class ClusterCache {
  readonly #listener: CacheListener;
  readonly #kept: Kept;
  readonly #namespaces = new Map<string, NamespaceCache>();
  /** By kind, then by name. */
  readonly #clusterWide = new Map<string, Map<string, ClusterWide[keyof ClusterWide]>>();
  /** By kind, or by kind and namespace. */
  readonly #unreadable = new Map<string, Unreadable>();
  readonly #kedaAnswers = new KedaAnswers();

  constructor(listener: CacheListener = {}, kept: Kept = {}) {
    this.#kept = kept;
    this.#listener = listener;
  }

  /** Adds or replaces an object, given as the API server's JSON. Every source's objects come in here. */
  put(kind: CachedKind, object: KubeObject): void {
    this.#set(kind, object.metadata?.namespace ?? "", object.metadata?.name ?? "", object);
  }

  remove(kind: CachedKind, { metadata }: KubeObject): void {
    this.#set(kind, metadata?.namespace ?? "", metadata?.name ?? "", undefined);
  }

  /** Removes the objects of a kind whose `keyOf` is not given, in one namespace or in all. */
  retain(kind: CachedKind, keys: ReadonlySet<string>, namespace?: string): void {
    const everywhere = KINDS[kind].clusterScoped ? [""] : this.#namespaces.keys();
    for (const scope of namespace === undefined ? everywhere : [namespace]) {
      for (const { name } of this.#objectsOf(kind, scope)) {
        if (!keys.has(keyOf({ namespace: scope, name }))) this.#set(kind, scope, name, undefined);
      }
    }
  }

  /** Says why a kind could not be read, in one namespace or in all; with no cause, that it can be again. */
  setUnreadable(kind: CachedKind, cause: string | undefined, namespace?: string): void {
    const key = namespace === undefined ? kind : `${kind}/${namespace}`;
    if (cause === undefined) this.#unreadable.delete(key);
    else this.#unreadable.set(key, { state: "unreadable", cause });
  }

  unreadable(kind: CachedKind, namespace: string): Unreadable | undefined {
    return this.#unreadable.get(kind) ?? this.#unreadable.get(`${kind}/${namespace}`);
  }

  /** Sets or clears the target of an HPA for which `workloadKindOf` finds no cached kind. */
  setScaleTarget(hpa: Hpa, target: TargetLookup | undefined): void {
    this.#namespaces.get(hpa.namespace)?.setScaleTarget(hpa, target);
  }

  /** Undefined while a target has yet to be read through its `/scale`. */
  targetOf(hpa: Hpa): TargetLookup | undefined {
    const kind = workloadKindOf(hpa.targetRef);
    return (kind && this.unreadable(kind, hpa.namespace)) ?? this.in(hpa.namespace).targetOf(hpa);
  }

  hpas(): Hpa[] {
    return [...this.#namespaces.values()].flatMap(({ hpas }) => [...hpas.values()]);
  }

  get kedaSilent(): boolean {
    return this.#kedaAnswers.isSilent;
  }

  clusterWide<Kind extends keyof ClusterWide>(kind: Kind): Input<readonly ClusterWide[Kind][]> {
    const value = [...(this.#clusterWide.get(kind)?.values() ?? [])] as ClusterWide[Kind][];
    return this.#unreadable.get(kind) ?? { state: "found", value };
  }

  /** For reading only. */
  in(namespace: string): NamespaceCache {
    return this.#namespaces.get(namespace) ?? new NamespaceCache(this.#listener);
  }

  #set(kind: CachedKind, namespace: string, name: string, object: KubeObject | undefined): void {
    const { group, ingest } = KINDS[kind];
    switch (ingest.store) {
      case "hpas":
        return this.#change(namespace, (cache) => {
          cache.setHpa(name, object && this.#withKept(ingest.slim(object), object));
          this.#tallyAnswer(namespace, name);
        });
      case "pods":
        return this.#change(namespace, (cache) => cache.setPod(name, object && ingest.slim(object)));
      case "workloads":
        return this.#change(namespace, (cache) =>
          cache.setWorkload({ group, kind, name }, object && this.#withKept(ingest.slim(object), object)),
        );
      case "owners":
        return this.#change(namespace, (cache) => {
          cache.setOwner({ group, kind, name }, object && this.#withKept(ingest.slim(object), object));
          for (const hpa of cache.hpasOwnedBy({ group, kind, name })) this.#tallyAnswer(namespace, hpa.name);
        });
      case "companions":
        return this.#change(namespace, (cache) =>
          cache.setCompanion({ group, kind, name }, object && ingest.slim(object)),
        );
      case "quotas":
        return this.#change(namespace, (cache) => cache.setQuota(name, object && ingest.slim(object)));
      case "clusterWide":
        return this.#setClusterWide(kind, name, object && ingest.slim(object));
    }
  }

  #tallyAnswer(namespace: string, name: string): void {
    const cache = this.in(namespace);
    const hpa = cache.hpas.get(name);
    const answer = hpa && adapterAnswerOf(hpa, cache.scaledObjectOf(hpa));
    if (!this.#kedaAnswers.set(keyOf({ namespace, name }), answer) || !this.#listener.touched) return;
    for (const other of this.hpas().filter(isKeda)) this.#listener.touched(other);
  }

  #withKept<Slim>(slim: Slim, object: KubeObject): Slim {
    if (!slim) return slim;
    const all = object.metadata?.labels ?? {};
    const keys = this.#kept.labels?.filter((key) => Object.hasOwn(all, key)) ?? [];
    const labelled =
      keys.length > 0 ? { ...slim, labels: Object.fromEntries(keys.map((key) => [key, all[key]])) } : slim;
    const adviceAnnotations = adviceAnnotationsIn(object.metadata?.annotations);
    const annotated = adviceAnnotations ? { ...labelled, adviceAnnotations } : labelled;
    return this.#kept.asWritten ? { ...annotated, asWritten: projectAsWritten(object) } : annotated;
  }

  #objectsOf(kind: CachedKind, namespace: string): Iterable<{ name: string }> {
    const { store } = KINDS[kind].ingest;
    if (store === "clusterWide") return this.#clusterWide.get(kind)?.values() ?? [];
    const cache = this.in(namespace);
    if (store === "hpas" || store === "pods" || store === "quotas") return cache[store].values();
    return [...cache[store].values()].filter((object) => object.kind === kind);
  }

  #change(namespace: string, change: (cache: NamespaceCache) => void): void {
    const cache = this.in(namespace);
    this.#namespaces.set(namespace, cache);
    change(cache);
    if (cache.isEmpty) this.#namespaces.delete(namespace);
  }

  #setClusterWide(kind: CachedKind, name: string, after: ClusterWide[keyof ClusterWide] | undefined): void {
    const objects = this.#clusterWide.get(kind) ?? new Map<string, ClusterWide[keyof ClusterWide]>();
    this.#clusterWide.set(kind, objects);
    if (isDeepStrictEqual(objects.get(name), after)) return;
    if (after) objects.set(name, after);
    else objects.delete(name);
    if (this.#listener.touched) for (const hpa of this.hpas()) this.#listener.touched(hpa);
  }
}
