// Indexes that keep label matching from growing with the namespace: pods by selector, and selectors by pod.
import type { Labels, Pod, Selector } from "../autoscaling/objects.ts";
import { matches } from "../autoscaling/selector.ts";
import { Multimap } from "./multimap.ts";

function pairsOf(labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

/**
 * Label pairs of which anything that the selector matches has one: those of the `In` requirement with the fewest
 * entries in `index`. Undefined if it has no such requirement.
 */
function narrowestPairs(selector: Selector, index: Multimap<unknown>): string[] | undefined {
  let narrowest: { pairs: string[]; size: number } | undefined;
  for (const { key, operator, values } of selector) {
    if (operator !== "In") continue;
    const pairs = [...new Set(values)].map((value) => `${key}=${value}`);
    const size = pairs.reduce((sum, pair) => sum + index.count(pair), 0);
    if (!narrowest || size < narrowest.size) narrowest = { pairs, size };
  }
  return narrowest?.pairs;
}

export class LabelIndex<Item extends { readonly labels: Labels }> {
  readonly #all = new Set<Item>();
  readonly #byPair = new Multimap<Item>();

  add(item: Item): void {
    this.#all.add(item);
    for (const pair of pairsOf(item.labels)) this.#byPair.add(pair, item);
  }

  delete(item: Item): void {
    this.#all.delete(item);
    for (const pair of pairsOf(item.labels)) this.#byPair.delete(pair, item);
  }

  select(selector: Selector): Item[] {
    const pairs = narrowestPairs(selector, this.#byPair);
    const candidates = pairs?.flatMap((pair) => [...this.#byPair.get(pair)]) ?? [...this.#all];
    return candidates.filter(({ labels }) => matches(selector, labels));
  }
}

/** The pods that have the very same labels, as those of one ReplicaSet do. They are indexed and matched as one. */
export interface Cohort {
  readonly labels: Labels;
  readonly pods: Set<Pod>;
}

export class PodIndex {
  readonly #byName = new Map<string, Pod>();
  readonly #cohorts = new Map<string, Cohort>();
  readonly #byLabels = new LabelIndex<Cohort>();

  get size(): number {
    return this.#byName.size;
  }

  get(name: string): Pod | undefined {
    return this.#byName.get(name);
  }

  values(): Iterable<Pod> {
    return this.#byName.values();
  }

  /**
   * Takes ownership of the pod: its labels are replaced by its cohort's equal ones, so that they are in memory once.
   */
  set(pod: Pod): void {
    this.delete(pod.name);
    const key = JSON.stringify(pod.labels);
    let cohort = this.#cohorts.get(key);
    if (!cohort) {
      cohort = { labels: pod.labels, pods: new Set() };
      this.#cohorts.set(key, cohort);
      this.#byLabels.add(cohort);
    }
    cohort.pods.add(Object.assign(pod, { labels: cohort.labels }));
    this.#byName.set(pod.name, pod);
  }

  delete(name: string): void {
    const pod = this.#byName.get(name);
    if (!pod) return;
    this.#byName.delete(name);
    const key = JSON.stringify(pod.labels);
    const cohort = this.#cohorts.get(key);
    if (!cohort?.pods.delete(pod) || cohort.pods.size > 0) return;
    this.#cohorts.delete(key);
    this.#byLabels.delete(cohort);
  }

  select(selector: Selector): Cohort[] {
    return this.#byLabels.select(selector);
  }
}

/** The index key for selectors with no `In` requirement. Every lookup has to try them. */
const UNANCHORED = "";

export class SelectorIndex {
  readonly #entries = new Map<string, { readonly selector: Selector; readonly pairs: readonly string[] }>();
  readonly #byPair = new Multimap<string>();

  /** Indexes a selector under a name, replacing any earlier one. */
  set(name: string, selector: Selector | undefined): void {
    for (const pair of this.#entries.get(name)?.pairs ?? []) this.#byPair.delete(pair, name);
    this.#entries.delete(name);
    if (!selector) return;
    const pairs = narrowestPairs(selector, this.#byPair) ?? [UNANCHORED];
    this.#entries.set(name, { selector, pairs });
    for (const pair of pairs) this.#byPair.add(pair, name);
  }

  namesSelecting(labels: Labels): string[] {
    if (this.#entries.size === 0) return [];
    const names: string[] = [];
    for (const pair of [UNANCHORED, ...pairsOf(labels)]) {
      for (const name of this.#byPair.get(pair)) {
        const entry = this.#entries.get(name);
        if (entry && matches(entry.selector, labels)) names.push(name);
      }
    }
    return names;
  }
}
