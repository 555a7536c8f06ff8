import type { Companion, DisruptionBudget } from "../autoscaling/companions.ts";
import type { Labels, Workload } from "../autoscaling/objects.ts";
import { matches } from "../autoscaling/selector.ts";
import { kindAndName } from "../common/object-key.ts";
import { SelectorIndex } from "./label-index.ts";
import { Multimap } from "./multimap.ts";
import { targetKey } from "./target-ref.ts";

/** `labels` are those of the target's pods. */
export function concerns(companion: Companion, target: Workload, labels: Labels | undefined): boolean {
  switch (companion.kind) {
    case "PodDisruptionBudget":
      return companion.selector !== undefined && labels !== undefined && matches(companion.selector, labels);
    case "VerticalPodAutoscaler":
      return targetKey(companion.targetRef) === targetKey(target);
    case "PersistentVolumeClaim":
      return target.claims?.includes(companion.name) ?? false;
    case "LimitRange":
      return true;
    case "Job":
    case "CronJob":
      return typeof target.selector !== "string" && matches(target.selector, companion.template.labels);
  }
}

type Identity = Pick<Companion, "name"> & { readonly kind: string };

/** The index key for the kinds that may concern any target. A namespace has few of those. */
const ANY_TARGET = "";

/** The companions of one namespace, indexed so that the time to find a target's does not grow with their number. */
export class CompanionIndex {
  readonly #byKey = new Map<string, Companion>();
  readonly #budgets = new SelectorIndex();
  readonly #byTarget = new Multimap<string>();

  get size(): number {
    return this.#byKey.size;
  }

  values(): Iterable<Companion> {
    return this.#byKey.values();
  }

  get(identity: Identity): Companion | undefined {
    return this.#byKey.get(kindAndName(identity));
  }

  set(identity: Identity, after: Companion | undefined): void {
    const key = kindAndName(identity);
    for (const target of targetsOf(this.#byKey.get(key))) this.#byTarget.delete(target, key);
    for (const target of targetsOf(after)) this.#byTarget.add(target, key);
    this.#budgets.set(key, after?.kind === "PodDisruptionBudget" ? after.selector : undefined);
    if (after) this.#byKey.set(key, after);
    else this.#byKey.delete(key);
  }

  budgetsCovering(labels: Labels | undefined): DisruptionBudget[] {
    const keys = labels ? this.#budgets.namesSelecting(labels) : [];
    return this.#named(keys).filter((companion) => companion.kind === "PodDisruptionBudget");
  }

  concerning(target: Workload, labels: Labels | undefined): Companion[] {
    const candidates = this.#named([
      ...this.#byTarget.get(targetKey(target)),
      ...this.#byTarget.get(ANY_TARGET),
      ...new Set(target.claims?.map((name) => kindAndName({ kind: "PersistentVolumeClaim", name }))),
    ]);
    return [...this.budgetsCovering(labels), ...candidates.filter((one) => concerns(one, target, labels))];
  }

  #named(keys: readonly string[]): Companion[] {
    return keys.flatMap((key) => this.#byKey.get(key) ?? []);
  }
}

/** A budget is found by its selector instead, and a claim by its name. */
function targetsOf(companion: Companion | undefined): string[] {
  if (!companion || companion.kind === "PodDisruptionBudget" || companion.kind === "PersistentVolumeClaim") return [];
  return [companion.kind === "VerticalPodAutoscaler" ? targetKey(companion.targetRef) : ANY_TARGET];
}
