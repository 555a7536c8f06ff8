// A cluster's nodes and their pods, optionally with some nodes lost. Lookups that many HPAs share are computed once.
import type { Labels, Selector } from "../autoscaling/objects.ts";
import { isFinished, isInfeasible } from "../autoscaling/pod-groups.ts";
import type { AntiAffinity, Node, NodeChoice, NodeView, PlacedPod } from "../autoscaling/scheduling.ts";
import { matches } from "../autoscaling/selector.ts";
import { groupBy } from "../common/group-by.ts";
import { remembered } from "../common/remembered.ts";
import { UNREACHABLE } from "./node-choice.ts";
import { ONE, podSize } from "./pod-size.ts";

/** The nodes with this label are unreachable, and their pods evicted. */
export interface Loss {
  readonly label: string;
  readonly value: string;
}

/** A node with its index into the arrays that `free` returns. */
export interface ClusterNode extends Node {
  readonly index: number;
}

export interface BoundPod extends PlacedPod {
  readonly node: ClusterNode;
}

const ZONE = "topology.kubernetes.io/zone";

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function coversOtherNamespaces({ namespaces, namespaceSelector }: AntiAffinity): boolean {
  return namespaces.length > 0 || namespaceSelector !== undefined;
}

export function byOwner(boundPods: readonly BoundPod[]): BoundPod[][] {
  return [...groupBy(boundPods, ({ pod }) => `${pod.namespace}/${pod.owner?.name ?? pod.name}`).values()];
}

/**
 * How much of a resource a pod holds on its node. During an in-place resize it holds the larger of its two sizes,
 * unless the resize is infeasible.
 */
export function requestedOnNode({ pod: { spec, resize } }: PlacedPod, resource: string): number {
  if (resource === "pods") return Number(ONE);
  const [wanted = 0, inForce = 0] = [spec, resize?.inForce ?? spec].map((one) =>
    Number(podSize(one).requests[resource] ?? 0n),
  );
  return isInfeasible(resize) ? inForce : Math.max(wanted, inForce);
}

export class Cluster {
  readonly serverMinor?: number;
  readonly loss?: Loss;
  readonly nodes: readonly ClusterNode[];
  readonly boundPods: readonly BoundPod[];
  readonly evicted: readonly BoundPod[];
  readonly #byName: ReadonlyMap<string | undefined, ClusterNode>;
  readonly #byNamespace: ReadonlyMap<string, readonly BoundPod[]>;
  readonly #byLabel = new Map<string, ReadonlyMap<string | undefined, readonly BoundPod[]>>();
  readonly #free = new Map<string, Float64Array>();
  readonly #below = new Map<number, ReadonlyMap<ClusterNode, readonly BoundPod[]>>();
  readonly #deviceResources: readonly string[];
  readonly #byChoice = new Map<NodeChoice, Map<string, readonly ClusterNode[]>>();
  readonly #sets = new Map<string, readonly ClusterNode[]>();
  /**
   * One pod of each owner that has anti-affinity, by namespace. Pods whose terms cover other namespaces are under the
   * key undefined.
   */
  readonly #repelling: ReadonlyMap<string | undefined, readonly BoundPod[]>;

  constructor({ nodes, pods, serverMinor, deviceResources = [] }: NodeView, loss?: Loss) {
    this.serverMinor = serverMinor;
    this.#deviceResources = deviceResources;
    this.loss = loss;
    this.nodes = acrossZones(nodes).map((node, index) =>
      this.isLost(node)
        ? { ...node, index, ready: false, taints: [...node.taints, ...UNREACHABLE] }
        : { ...node, index },
    );
    this.#byName = new Map(this.nodes.map((node) => [node.name, node]));
    // A terminating pod frees its capacity within moments, so it is not counted.
    const bound = pods.flatMap(({ pod, placement }) => {
      const node = this.nodeNamed(pod.node);
      return node && !isFinished(pod) && pod.terminatingSince === undefined ? { pod, placement, node } : [];
    });
    this.boundPods = bound.filter(({ node }) => !this.isLost(node));
    this.evicted = bound.filter(({ node }) => this.isLost(node));
    this.#byNamespace = groupBy(this.boundPods, ({ pod }) => pod.namespace);
    const repelling = byOwner(this.boundPods.filter(({ placement }) => placement.antiAffinity.length > 0)).flatMap(
      (pods) => pods.slice(0, 1),
    );
    this.#repelling = groupBy(repelling, ({ pod, placement }) =>
      placement.antiAffinity.some(coversOtherNamespaces) ? undefined : pod.namespace,
    );
  }

  nodeNamed(name: string | undefined): ClusterNode | undefined {
    return this.#byName.get(name);
  }

  isLost({ labels }: Node): boolean {
    return this.loss !== undefined && labelOf(labels, this.loss.label) === this.loss.value;
  }

  /**
   * The nodes that pass `test`, cached by node choice and `purpose`, which must identify the test. Equal sets share one
   * array.
   */
  nodesFor(choice: NodeChoice, purpose: string, test: (node: ClusterNode) => boolean): readonly ClusterNode[] {
    const byPurpose = remembered(this.#byChoice, choice, () => new Map<string, readonly ClusterNode[]>());
    return remembered(byPurpose, purpose, () => {
      const nodes = this.nodes.filter(test);
      return remembered(this.#sets, nodes.map(({ index }) => index).join(), () => nodes);
    });
  }

  /** Pods whose anti-affinity may concern this namespace. */
  repelling(namespace: string): BoundPod[] {
    return [namespace, undefined].flatMap((key) => this.#repelling.get(key) ?? []);
  }

  selected(namespace: string, selector: Selector): BoundPod[] {
    const all = this.#byNamespace.get(namespace) ?? [];
    const narrowed = selector
      .filter(({ operator }) => operator === "In")
      .map(({ key, values }) => {
        const byValue = remembered(this.#byLabel, `${namespace} ${key}`, () =>
          groupBy(all, ({ pod }) => labelOf(pod.labels, key)),
        );
        return [...new Set(values)].map((value) => byValue.get(value) ?? []);
      });
    const size = (lists: readonly (readonly BoundPod[])[]): number =>
      lists.reduce((sum, { length }) => sum + length, 0);
    const [fewest = [all]] = narrowed.sort((a, b) => size(a) - size(b));
    return fewest.flat().filter(({ pod }) => matches(selector, pod.labels));
  }

  /**
   * The pods below this priority on each node, highest priority first and then oldest first, as the scheduler orders
   * them.
   */
  podsBelow(priority: number): ReadonlyMap<ClusterNode, readonly BoundPod[]> {
    return remembered(this.#below, priority, () => {
      const lower = this.boundPods
        .filter(({ placement }) => placement.priority < priority)
        .sort((a, b) => b.placement.priority - a.placement.priority || (a.pod.startedAt ?? 0) - (b.pod.startedAt ?? 0));
      return groupBy(lower, ({ node }) => node);
    });
  }

  /** Whether the scheduler looks for this resource among the node's devices, which are not read, and not in `allocatable`. */
  isServedByDevices(resource: string, { allocatable }: Node): boolean {
    return this.#deviceResources.includes(resource) && !allocatable[resource];
  }

  /** Each node's free amount of a resource, for a pod that may preempt pods below this priority. */
  free(resource: string, priority: number): Float64Array {
    return remembered(this.#free, `${priority} ${resource}`, () => {
      const free = Float64Array.from(this.nodes, (node) =>
        this.isServedByDevices(resource, node) ? Infinity : Number(node.allocatable[resource] ?? 0n),
      );
      for (const bound of this.boundPods) {
        const { index } = bound.node;
        if (bound.placement.priority >= priority) free[index] = (free[index] ?? 0) - requestedOnNode(bound, resource);
      }
      return free;
    });
  }
}

/**
 * Orders the nodes as the scheduler does, alternating between zones, so that a pod that needs another zone soon finds a
 * node.
 */
function acrossZones(nodes: readonly Node[]): Node[] {
  const zones = groupBy(nodes, ({ labels }) => labels[ZONE]).values();
  return [...zones]
    .flatMap((zone) => zone.map((node, turn) => ({ node, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ node }) => node);
}
