// Tracks the nodes' free capacity during a scheduling simulation.
import type { Resources } from "../autoscaling/objects.ts";
import { remembered } from "../common/remembered.ts";
import { ONE } from "./pod-size.ts";
import { type BoundPod, type Cluster, type ClusterNode, requestedOnNode } from "./cluster.ts";

/** One of the scheduler's filters, for the pods of one workload as they are added. */
export interface Filter {
  admits(node: ClusterNode): boolean;
  add(node: ClusterNode): void;
}

/**
 * The capacity filter for one workload that grows alone. It copies nothing, so its cost does not depend on the number
 * of nodes.
 */
export function capacityAlone(cluster: Cluster, priority: number, requests: Resources): Filter {
  const needs = needsOf(requests).map(({ resource, amount }) => ({ amount, free: cluster.free(resource, priority) }));
  const added = new Map<ClusterNode, number>();
  const withNext = (node: ClusterNode): number => (added.get(node) ?? 0) + 1;
  return {
    admits: (node) => needs.every(({ amount, free }) => (free[node.index] ?? 0) >= amount * withNext(node)),
    add: (node) => added.set(node, withNext(node)),
  };
}

/** The free capacity that several workloads use up, one after another. */
export class SharedCapacity {
  readonly #cluster: Cluster;
  readonly #evicted = new Set<BoundPod>();
  readonly #left = new Map<string, Float64Array>();
  /**
   * For each set of nodes, the largest free amount of each resource on any one node, as of the last pod that did not
   * fit.
   */
  readonly #most = new Map<readonly ClusterNode[], Map<string, number>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  filterFor(requests: Resources): Filter {
    const needs = needsOf(requests).map(({ resource, amount }) => ({ amount, left: this.#leftOf(resource) }));
    return {
      admits: ({ index }) => needs.every(({ amount, left }) => (left[index] ?? 0) >= amount),
      add({ index }): void {
        for (const { amount, left } of needs) left[index] = (left[index] ?? 0) - amount;
      },
    };
  }

  /** Once a pool is full, this saves trying each of its nodes again for every workload. */
  isKnownFull(nodes: readonly ClusterNode[], requests: Resources): boolean {
    return needsOf(requests).some(
      ({ resource, amount }) => amount > (this.#most.get(nodes)?.get(resource) ?? Infinity),
    );
  }

  noteShortage(nodes: readonly ClusterNode[]): void {
    const mostIn = (left: Float64Array): number =>
      nodes.reduce((most, { index }) => Math.max(most, left[index] ?? 0), 0);
    this.#most.set(nodes, new Map([...this.#left].map(([resource, left]) => [resource, mostIn(left)])));
  }

  /**
   * The lower-priority pods to preempt so that the pod fits, or undefined if preempting all is not enough. Like the
   * scheduler, this removes them all and then adds each back while the pod still fits.
   */
  victimsOn({ index }: ClusterNode, requests: Resources, lower: readonly BoundPod[]): BoundPod[] | undefined {
    const present = lower.filter((pod) => !this.#evicted.has(pod));
    const needs = needsOf(requests).map(({ resource, amount }) => ({
      resource,
      spare: present.reduce(
        (sum, pod) => sum + requestedOnNode(pod, resource),
        (this.#leftOf(resource)[index] ?? 0) - amount,
      ),
    }));
    if (needs.some(({ spare }) => spare < 0)) return undefined;
    const victims: BoundPod[] = [];
    for (const pod of present) {
      if (needs.some(({ resource, spare }) => requestedOnNode(pod, resource) > spare)) victims.push(pod);
      else for (const need of needs) need.spare -= requestedOnNode(pod, need.resource);
    }
    return victims;
  }

  evict(victim: BoundPod): void {
    const { index } = victim.node;
    for (const resource of Object.keys(victim.node.allocatable)) {
      const left = this.#leftOf(resource);
      left[index] = (left[index] ?? 0) + requestedOnNode(victim, resource);
    }
    this.#evicted.add(victim);
    this.#most.clear();
  }

  #leftOf(resource: string): Float64Array {
    return remembered(this.#left, resource, () => this.#cluster.free(resource, -Infinity).slice());
  }
}

/** A pod takes its requests and one pod slot. */
function needsOf(requests: Resources): { resource: string; amount: number }[] {
  return Object.entries({ ...requests, pods: ONE })
    .filter(([, amount]) => amount > 0n)
    .map(([resource, amount]) => ({ resource, amount: Number(amount) }));
}
