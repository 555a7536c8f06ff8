// The cluster that the files would make, as one HPA would see it.
import type { Workload } from "../../autoscaling/objects.ts";
import { isKeda, PRIMARY_SUFFIX } from "../../autoscaling/owners.ts";
import { ClusterCache } from "../../cluster/cache.ts";
import { gatherSnapshot, type SnapshotContext } from "../../cluster/gather.ts";
import { CACHED_KINDS, type CachedKind, INGESTED_KINDS, isWorkloadKind, KINDS } from "../../cluster/kinds.ts";
import { needsNeighbours, selectorOf } from "../../cluster/namespace-cache.ts";
import { projectOwner } from "../../cluster/project/common.ts";
import { projectBudget, projectLimitRange } from "../../cluster/project/companions.ts";
import { namesKind, type TargetRef, workloadKindOf } from "../../cluster/target-ref.ts";
import { projectWorkload } from "../../cluster/project/workload.ts";
import { groupBy } from "../../common/group-by.ts";
import { nearest } from "../../common/nearest.ts";
import { keyOf } from "../../common/object-key.ts";
import { FileError, orFileError } from "../../common/place.ts";
import type { Snapshot } from "../../diagnosis/snapshot.ts";
import type { KubeObject } from "../../kube/resource.ts";
import { admitted, type ContainerDefaults } from "./admission.ts";
import type { Autoscaler } from "./autoscalers.ts";
import { conform } from "../validate/conform.ts";
import { hardCodes } from "../files/helm-sources.ts";
import {
  blaming,
  inNamespace,
  type ManifestIndex,
  NOT_IN_INPUT,
  type Reference,
  referenceKey,
} from "./manifest-index.ts";
import { isHpa, isLive, valueAt } from "../files/manifests.ts";
import type { NamespacedManifest } from "./namespaces.ts";
import { POLICY_KINDS, type Skipped } from "../files/skipped.ts";
import type { FileInput } from "./read-input.ts";
import { Relations } from "./relations.ts";
import { hpaNameOf } from "./scaled-objects.ts";
import { LIMIT_RANGE } from "../validate/schemas.ts";

export class FileCluster {
  readonly #input: FileInput;
  readonly #relations: Relations;
  readonly #valid: ReadonlyMap<NamespacedManifest, Autoscaler>;
  readonly #apiServices: readonly NamespacedManifest[];
  readonly #absentKinds: readonly CachedKind[];
  readonly #kedaSilent: boolean;
  /** The ScaledObjects of a dump, by the key of the HPA that each names. */
  readonly #claimants: ReadonlyMap<string, readonly Reference[]>;
  readonly #unreadLimitRange?: Skipped;

  constructor(input: FileInput, autoscalers: readonly Autoscaler[]) {
    const { index } = input;
    const valid = autoscalers.filter(({ unjudged }) => !unjudged);
    this.#input = input;
    this.#unreadLimitRange = input.skipped.find((file) => file.mayHold({ kind: "LimitRange" }));
    this.#relations = new Relations(index, valid);
    this.#valid = new Map(valid.map((autoscaler) => [autoscaler.manifest, autoscaler]));
    this.#kedaSilent = isKedaSilentIn(index, valid);
    this.#claimants = groupBy(index.live(KINDS.ScaledObject.group, "ScaledObject"), ({ namespace, body }) =>
      keyOf({ namespace, name: hpaNameOf(body) }),
    );
    this.#apiServices = index.live(KINDS.APIService.group, "APIService");
    this.#absentKinds = CACHED_KINDS.filter((kind) => !isWorkloadKind(kind) && !KINDS[kind].essential).filter(
      (kind) => index[KINDS[kind].optional ? "all" : "live"](KINDS[kind].group, kind).length === 0,
    );
  }

  snapshotOf(own: Autoscaler, context: SnapshotContext): Snapshot {
    const { hpa, unjudged, target, manifest } = own;
    if (unjudged) {
      return {
        ...context,
        hpa,
        unjudged,
        target: target.lookup,
        pods: NOT_IN_INPUT,
        rivals: [],
        neighbours: [],
        apiServices: NOT_IN_INPUT,
      };
    }
    const cache = this.#cacheAround(own);
    // The cache's copy also has the HPA as it is written.
    const cached = cache.in(hpa.namespace).hpas.get(hpa.name) ?? hpa;
    const snapshot = gatherSnapshot(cache, cached, { ...context, kedaSilent: this.#kedaSilent });
    if (snapshot.source !== "manifest") {
      // A dump has a Job's pods, so the Job itself is not needed.
      return { ...snapshot, companions: snapshot.companions?.filter((companion) => !("podsStay" in companion)) };
    }
    const targetSetsReplicas =
      target.manifest !== undefined &&
      !isLive(target.manifest) &&
      typeof valueAt(target.manifest.body, "spec", "replicas") === "number";
    const { apiVersion, place } = manifest;
    const fromHelm = manifest.fromHelm && !(apiVersion.includes("beta") && hardCodes(place.file, apiVersion));
    return {
      ...admitted(snapshot, this.defaultsFor(own).defaults),
      pods: { state: "found", value: [] },
      neighbours: [...snapshot.neighbours, ...this.#meantBy(own)],
      apiServices: NOT_IN_INPUT,
      written: { apiVersion, fromHelm, targetSetsReplicas },
    };
  }

  /** What LimitRanges give to containers, and why there may be more. */
  defaultsFor(own: Autoscaler): { defaults: ContainerDefaults[]; doubt?: string } {
    const limitRanges = this.#seenBy(own, this.#input.index.namesIn("", "LimitRange", own.hpa.namespace));
    const read = limitRanges.map((limitRange) =>
      orFileError(() => projectLimitRange(conform(limitRange, LIMIT_RANGE)).defaults),
    );

    const invalid = read.find((one) => one instanceof FileError);
    return {
      defaults: read.flatMap((one) => (one instanceof FileError ? [] : one)),
      doubt: invalid?.message ?? (this.#unreadLimitRange && `${this.#unreadLimitRange.file} was skipped`),
    };
  }

  #cacheAround(own: Autoscaler): ClusterCache {
    const cache = new ClusterCache({}, { asWritten: true });
    for (const kind of this.#absentKinds) cache.setUnreadable(kind, NOT_IN_INPUT.cause);
    const related = this.#related(own);
    for (const object of [...related, ...this.#apiServices]) putIfSound(cache, object);

    const rivals = related.flatMap((object) => this.#valid.get(object) ?? []);
    for (const { body, hpa, target } of [...rivals, own]) {
      // The cache makes a stand-in by itself, from the ScaledObject.
      if (!hpa.standIn) cache.put("HorizontalPodAutoscaler", body);
      const kind = workloadKindOf(hpa.targetRef);
      if (!kind) cache.setScaleTarget(hpa, target.lookup);
      else if (target.body) cache.put(kind, target.body);
      else if (hpa === own.hpa && target.lookup.state === "unreadable") cache.setUnreadable(kind, target.lookup.cause);
    }
    return cache;
  }

  /** The other objects that affect an HPA, and would be applied with it. */
  #related(own: Autoscaler): NamespacedManifest[] {
    const { name, build } = own.manifest;
    // Two outermost kustomizations may well be for two clusters.
    const isRival = (other: NamespacedManifest): boolean =>
      other.name !== name && other.build?.outermost === build?.outermost;
    return this.#seenBy(own, this.#referencesAround(own)).filter((object) => !isHpa(object) || isRival(object));
  }

  /** The only workload without an autoscaler that matches a missing target, apart from its API group or a release's prefix. */
  #meantBy({ hpa: { namespace, targetRef }, target: { lookup } }: Autoscaler): Workload[] {
    if (lookup.state !== "absent" && lookup.state !== "unknown-kind") return [];
    const isMeant = ({ group, name }: Reference): boolean =>
      group === targetRef.group
        ? name.endsWith(`-${targetRef.name}`) || targetRef.name.endsWith(`-${name}`)
        : name === targetRef.name;
    const candidates = this.#input.index.objects
      .filter((one) => one.namespace === namespace && namesKind(targetRef.kind, one.kind) && isMeant(one))
      .filter((one) => this.#relations.autoscalersOf(one).length === 0);
    const [meant] = new Set(candidates.map(referenceKey)).size === 1 ? candidates : [];
    return meant ? [projectWorkload(inNamespace({}, meant), meant)] : [];
  }

  /** The nearest definition of each, unless it is of another environment than the HPA's target. */
  #seenBy({ manifest, target }: Autoscaler, references: readonly Reference[]): NamespacedManifest[] {
    const { index } = this.#input;
    const objects = new Set(references.flatMap((reference) => index.find(reference, manifest) ?? []));
    return [...objects].filter((object) => !target.manifest || index.goesWith(object, target.manifest));
  }

  #referencesAround({ hpa, manifest, target: { lookup } }: Autoscaler): Reference[] {
    const { index } = this.#input;
    const { namespace, targetRef, owner } = hpa;
    const here = (reference: TargetRef): Reference => ({ ...reference, namespace });
    const selected = this.#relations.selectedBy(namespace, selectorOf(lookup));
    const labelSets = new Map(selected.map(({ labels }) => [JSON.stringify(labels), labels])).values();
    const selecting = [...labelSets].flatMap((labels) => this.#relations.selecting(namespace, labels));

    // What else a budget covers decides whether it can block a drain.
    const covered = selecting.flatMap((reference) => {
      const budget = reference.kind === "PodDisruptionBudget" ? index.find(reference, manifest) : undefined;
      const read = budget && orFileError(() => blaming(budget, () => projectBudget(budget.body)));
      return read && !(read instanceof FileError) ? this.#relations.selectedBy(namespace, read.selector) : [];
    });
    const similar = needsNeighbours(lookup)
      ? CACHED_KINDS.filter(isWorkloadKind).flatMap((kind) => [
          here({ group: "apps", kind, name: targetRef.name + PRIMARY_SUFFIX }),
          ...nearest(targetRef.name, index.namesIn("apps", kind, namespace), ({ name }) => name),
        ])
      : [];
    const workloads = [
      here(targetRef),
      ...[...selected, ...covered].map(({ reference }) => reference),
      ...selecting,
      ...similar,
    ];

    const ownerObject = owner && index.find(here(owner), manifest);
    const outer =
      ownerObject &&
      orFileError(() => blaming(ownerObject, () => projectOwner((ownerObject.body as KubeObject).metadata)));
    const owners = [owner, outer instanceof FileError ? undefined : outer].flatMap((one) => (one ? here(one) : []));
    const claims = lookup.state === "found" ? (lookup.value.claims ?? []) : [];
    return [
      ...workloads,
      ...workloads.flatMap((workload) => this.#relations.autoscalersOf(workload)),
      ...owners,
      ...(isLive(manifest) ? (this.#claimants.get(keyOf(hpa)) ?? []) : []),
      ...POLICY_KINDS.flatMap((kind) => index.namesIn("", kind, namespace)),
      ...claims.map((name) => here({ group: "", kind: "PersistentVolumeClaim", name })),
    ];
  }
}

/** This can be seen only from all the HPAs of a dump together. */
function isKedaSilentIn(index: ManifestIndex, autoscalers: readonly Autoscaler[]): boolean {
  const cache = new ClusterCache();
  for (const scaledObject of index.live(KINDS.ScaledObject.group, "ScaledObject")) putIfSound(cache, scaledObject);
  const dumped = autoscalers.filter(({ manifest, hpa }) => isKeda(hpa) && !manifest.generatedFrom);
  for (const { body } of dumped) cache.put("HorizontalPodAutoscaler", body);
  return cache.kedaSilent;
}

/** Only an HPA and its target have to be valid: this is not a linter for the other objects. */
function putIfSound(cache: ClusterCache, object: NamespacedManifest): void {
  const kind = INGESTED_KINDS.find((one) => one === object.kind && KINDS[one].group === object.group);
  if (!kind || kind === "HorizontalPodAutoscaler") return;
  const labels = valueAt(object.body, "spec", "template", "metadata", "labels");
  // Of a workload that is not a target, only the name, the owner and the pods' labels are ever read.
  const body = isWorkloadKind(kind)
    ? { metadata: object.body.metadata, spec: { template: { metadata: { labels } } } }
    : object.body;
  const failure = orFileError(() => blaming(object, () => cache.put(kind, inNamespace(body, object))));
  if (failure && !isWorkloadKind(kind)) cache.setUnreadable(kind, failure.message);
}
