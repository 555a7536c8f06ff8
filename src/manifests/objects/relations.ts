// Finds the few objects that may affect one HPA, so that the time for each does not grow with the input.
import type { Labels, Selector } from "../../autoscaling/objects.ts";
import { KINDS } from "../../cluster/kinds.ts";
import { LabelIndex, SelectorIndex } from "../../cluster/label-index.ts";
import { Multimap } from "../../cluster/multimap.ts";
import { selectorOf } from "../../cluster/namespace-cache.ts";
import { projectBudget, projectVerticalAutoscaler } from "../../cluster/project/companions.ts";
import type { TargetRef } from "../../cluster/target-ref.ts";
import { FileError, orFileError } from "../../common/place.ts";
import type { Autoscaler } from "./autoscalers.ts";
import { isMapping } from "../../common/mapping.ts";
import { blaming, ManifestIndex, type Reference, referenceKey } from "./manifest-index.ts";
import { textsIn, valueAt } from "../files/manifests.ts";

interface Labelled {
  readonly labels: Labels;
  readonly reference: Reference;
}

/** It may name too many, since it mixes all definitions of an object. A ClusterCache then does the exact matching. */
export class Relations {
  readonly #podsAndTemplates = new Map<string, LabelIndex<Labelled>>();
  readonly #selectors = new Map<string, SelectorIndex>();
  /** By the key under which they are filed. Environments that differ in nothing are filed once. */
  readonly #filed = new Map<string, Reference>();
  /** The keys of the autoscalers, horizontal and vertical, of each workload. */
  readonly #byTarget = new Multimap<string>();

  constructor(index: ManifestIndex, autoscalers: readonly Autoscaler[]) {
    for (const pod of index.live("", "Pod")) this.#fileLabels(pod, valueAt(pod.body, "metadata", "labels"));
    for (const object of index.objects) {
      const spec = valueAt(object.body, "spec", "jobTemplate", "spec") ?? valueAt(object.body, "spec");
      this.#fileLabels(object, valueAt(spec, "template", "metadata", "labels"));
    }
    for (const { manifest, hpa, target } of autoscalers) {
      this.#fileTarget(manifest, hpa.targetRef);
      if (!target.manifest || target.lookup.state !== "found") continue;
      this.#fileLabels(target.manifest, target.lookup.value.template?.labels);
      this.#fileSelector(target.manifest, selectorOf(target.lookup));
    }
    for (const object of index.all(KINDS.PodDisruptionBudget.group, "PodDisruptionBudget")) {
      const budget = orFileError(() => blaming(object, () => projectBudget(object.body)));
      if (!(budget instanceof FileError)) this.#fileSelector(object, budget.selector);
    }
    for (const object of index.all(KINDS.VerticalPodAutoscaler.group, "VerticalPodAutoscaler")) {
      const vertical = orFileError(() => blaming(object, () => projectVerticalAutoscaler(object.body)));
      if (!(vertical instanceof FileError)) this.#fileTarget(object, vertical.targetRef);
    }
  }

  /** The pods, and the objects with a pod template, that the selector matches. */
  selectedBy(namespace: string, selector: Selector | undefined): Labelled[] {
    return (selector && this.#podsAndTemplates.get(namespace)?.select(selector)) ?? [];
  }

  /** The HPAs' targets and the budgets that select these labels. */
  selecting(namespace: string, labels: Labels): Reference[] {
    return this.#named(this.#selectors.get(namespace)?.namesSelecting(labels) ?? []);
  }

  autoscalersOf(workload: Reference): Reference[] {
    return this.#named(this.#byTarget.get(referenceKey(workload)));
  }

  #fileLabels(reference: Reference, written: unknown): void {
    if (!isMapping(written)) return;
    const labels = textsIn(written);
    if (!this.#newKey(reference, labels)) return;
    const index = this.#podsAndTemplates.get(reference.namespace) ?? new LabelIndex<Labelled>();
    this.#podsAndTemplates.set(reference.namespace, index);
    index.add({ labels, reference });
  }

  #fileSelector(reference: Reference, selector: Selector | undefined): void {
    const key = selector && this.#newKey(reference, selector);
    if (!key) return;
    const index = this.#selectors.get(reference.namespace) ?? new SelectorIndex();
    this.#selectors.set(reference.namespace, index);
    index.set(key, selector);
  }

  #fileTarget(reference: Reference, targetRef: TargetRef): void {
    const key = this.#newKey(reference, targetRef);
    if (key) this.#byTarget.add(referenceKey({ ...targetRef, namespace: reference.namespace }), key);
  }

  #newKey(reference: Reference, detail: object): string | undefined {
    const key = `${referenceKey(reference)} ${JSON.stringify(detail)}`;
    if (this.#filed.has(key)) return undefined;
    this.#filed.set(key, reference);
    return key;
  }

  #named(keys: Iterable<string>): Reference[] {
    return [...keys].flatMap((key) => this.#filed.get(key) ?? []);
  }
}
