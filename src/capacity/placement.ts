// Anti-affinity and topology spread, as the scheduler applies them to the next pod of a workload.
import type { Pod, Selector } from "../autoscaling/objects.ts";
import type { AntiAffinity, PlacedPod, Spread } from "../autoscaling/scheduling.ts";
import { matches } from "../autoscaling/selector.ts";
import { selects, tolerates } from "./node-choice.ts";
import type { Filter } from "./free-capacity.ts";
import { type ClusterNode, labelOf, coversOtherNamespaces, type Cluster } from "./cluster.ts";

export const HOSTNAME = "kubernetes.io/hostname";

/** Before Kubernetes 1.38, a spread whose selector is empty counts no pod. Since then it counts all of its namespace. */
const EMPTY_SELECTOR_COUNTS_SINCE = 38;

export interface Constraint {
  readonly topologyKey: string;
  /** Absent for anti-affinity. */
  readonly spread?: Spread;
  /** The running pods that it counts. */
  readonly counted: readonly { readonly pod: Pod }[];
  /** A filter that starts from those pods. */
  open(): Filter;
}

export function placementConstraintsOf(cluster: Cluster, next: PlacedPod): Constraint[] {
  const { pod, placement } = next;
  return [
    ...placement.antiAffinity
      .filter((term) => repels(term, pod, pod))
      .map((term) => antiAffinityConstraint(cluster, pod, term)),
    ...placement.spreads.flatMap((spread) => spreadConstraints(cluster, next, spread)),
  ];
}

/**
 * Whether an anti-affinity term of `owner` certainly matches `other`. Namespace labels are not read, so a
 * namespaceSelector matches only if it is empty.
 */
export function repels(term: AntiAffinity, owner: Pod, other: Pod): boolean {
  const { selector, namespaces, namespaceSelector } = term;
  const covered = coversOtherNamespaces(term)
    ? namespaces.includes(other.namespace) || namespaceSelector?.length === 0
    : owner.namespace === other.namespace;
  return covered && matches(selector, other.labels);
}

/** A topology spread constraint excludes every node that lacks its topology key, and does not count the pods there. */
export function hasSpreadLabels({ placement }: PlacedPod, { labels }: ClusterNode): boolean {
  return placement.spreads.every(({ topologyKey }) => labelOf(labels, topologyKey) !== undefined);
}

export function spreadLabels({ placement }: PlacedPod): string {
  return placement.spreads.map(({ topologyKey }) => topologyKey).join();
}

/** A test that passes one node for each combination of these labels' values. */
export function firstOfEachDomain(topologyKeys: readonly string[]): (node: ClusterNode) => boolean {
  const seen = new Set<string>();
  return ({ labels }) => {
    const domain = JSON.stringify(topologyKeys.map((key) => labelOf(labels, key)));
    const isFirst = !seen.has(domain);
    seen.add(domain);
    return isFirst;
  };
}

function antiAffinityConstraint(cluster: Cluster, pod: Pod, { topologyKey, selector }: AntiAffinity): Constraint {
  const counted = cluster.selected(pod.namespace, selector);
  const domainOf = ({ labels }: ClusterNode): string | undefined => labelOf(labels, topologyKey);
  return {
    topologyKey,
    counted,
    open(): Filter {
      const taken = new Set(counted.map(({ node }) => domainOf(node)));
      // A node without the label is in no domain, and takes any number.
      return {
        admits: (node) => domainOf(node) === undefined || !taken.has(domainOf(node)),
        add: (node) => taken.add(domainOf(node)),
      };
    },
  };
}

export function spreadConstraints(cluster: Cluster, next: PlacedPod, spread: Spread): Constraint[] {
  const { pod, placement } = next;
  const { topologyKey, honorsAffinity, honorsTaints } = spread;
  const selector = selectorOf(spread, pod);
  if (!selector || (selector.length === 0 && (cluster.serverMinor ?? 0) < EMPTY_SELECTOR_COUNTS_SINCE)) return [];
  const counts = (node: ClusterNode): boolean =>
    hasSpreadLabels(next, node) &&
    (!honorsAffinity || selects(placement.choice, node)) &&
    (!honorsTaints || tolerates(placement.choice, node.taints));
  const purpose = `domains of ${topologyKey} ${honorsAffinity} ${honorsTaints} ${spreadLabels(next)}`;
  const isFirstOfDomain = firstOfEachDomain([topologyKey]);
  const domains = cluster.nodesFor(placement.choice, purpose, (node) => counts(node) && isFirstOfDomain(node)).length;
  const counted = cluster.selected(pod.namespace, selector).filter(({ node }) => counts(node));
  const nodes = counted.map(({ node }) => node);
  return [
    { topologyKey, spread, counted, open: () => new Skew(spread, domains, nodes, matches(selector, pod.labels)) },
  ];
}

function selectorOf({ selector, matchLabelKeys }: Spread, { labels }: Pod): Selector | undefined {
  const alike = matchLabelKeys.flatMap((key) => {
    const value = labelOf(labels, key);
    return value === undefined ? [] : { key, operator: "In" as const, values: [value] };
  });
  return selector && [...selector, ...alike];
}

/** No domain may get more than maxSkew ahead of the emptiest. */
class Skew implements Filter {
  readonly #spread: Spread;
  /** How many domains must reach a count before the minimum rises. With fewer domains than minDomains it never does. */
  readonly #domains: number;
  readonly #countsItself: boolean;
  readonly #pods = new Map<string | undefined, number>();
  /** For each count from one up, how many domains have reached it. */
  readonly #reached: number[] = [];
  #least = 0;

  constructor(spread: Spread, domains: number, running: readonly ClusterNode[], countsItself: boolean) {
    this.#spread = spread;
    this.#domains = Math.max(domains, spread.minDomains);
    this.#countsItself = countsItself;
    for (const node of running) this.#count(node);
  }

  admits(node: ClusterNode): boolean {
    return this.#podsAt(node) + Number(this.#countsItself) - this.#least <= this.#spread.maxSkew;
  }

  add(node: ClusterNode): void {
    if (this.#countsItself) this.#count(node);
  }

  #podsAt({ labels }: ClusterNode): number {
    return this.#pods.get(labels[this.#spread.topologyKey]) ?? 0;
  }

  #count(node: ClusterNode): void {
    const before = this.#podsAt(node);
    this.#pods.set(node.labels[this.#spread.topologyKey], before + 1);
    this.#reached[before] = (this.#reached[before] ?? 0) + 1;
    if (this.#reached[before] === this.#domains) this.#least = before + 1;
  }
}
