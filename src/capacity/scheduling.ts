// Simulates how many more pods of one workload fit on the nodes, if nothing else scales up.
import type { Pod } from "../autoscaling/objects.ts";
import type { NodeChoice, PlacedPod } from "../autoscaling/scheduling.ts";
import { matches } from "../autoscaling/selector.ts";
import { count } from "../common/phrases.ts";
import { accepts, acceptsNew, nodesName, nodesText, tolerates, UNREACHABLE } from "./node-choice.ts";
import {
  type Constraint,
  placementConstraintsOf,
  firstOfEachDomain,
  hasSpreadLabels,
  HOSTNAME,
  repels,
  spreadLabels,
  spreadConstraints,
} from "./placement.ts";
import { podSize } from "./pod-size.ts";
import { preempt, type Preemption } from "./preemption.ts";
import { type Filter, capacityAlone, type SharedCapacity } from "./free-capacity.ts";
import { type ClusterNode, coversOtherNamespaces, type Cluster } from "./cluster.ts";

export interface NodeLimit {
  readonly kind: "Nodes" | "Placement";
  readonly name: string;
  readonly message: string;
}

/** `limit` is absent where all that were wanted fit. */
export interface SchedulingFit {
  readonly more: number;
  readonly limit?: NodeLimit;
}

/** The most pods that Kubernetes supports in a cluster. It bounds the work if a maximum or a need is absurd. */
const MOST_PODS = 150_000;

/** Simulates the scheduling of more pods like `next`. */
export class SchedulingSimulation {
  readonly next: PlacedPod;
  /** The nodes that it accepts. */
  readonly nodes: readonly ClusterNode[];
  readonly #cluster: Cluster;
  readonly #constraints: readonly Constraint[];

  constructor(cluster: Cluster, next: PlacedPod) {
    this.next = next;
    this.#cluster = cluster;
    this.#constraints = placementConstraintsOf(cluster, next);
    this.nodes = this.#nodesThat("accepted", accepts);
  }

  get priority(): number {
    return this.next.placement.priority;
  }

  /** It can preempt pods below this priority. */
  get rank(): number {
    const { preempts, priority } = this.next.placement;
    return preempts ? priority : -Infinity;
  }

  get nodesName(): string {
    return nodesName(this.next.placement.choice);
  }

  /** Places up to `wanted` pods on shared nodes, starting at index `first`, and preempts for those that do not fit. */
  placeIn(capacity: SharedCapacity, wanted: number, first: number): Preemption {
    const { nodes, rank: priority } = this;
    const { requests } = podSize(this.next.pod.spec);
    const filters = opened(this.#constraints);
    const isFull = capacity.isKnownFull(nodes, requests);
    const placed = isFull ? 0 : schedule(nodes, [capacity.filterFor(requests), ...filters], wanted, first);
    if (!isFull && placed < wanted) capacity.noteShortage(nodes);
    const rest = preempt(this.#cluster, capacity, { priority, requests, nodes, filters }, wanted - placed);
    return { ...rest, placed: placed + rest.placed };
  }

  fitAlone(wanted: number): SchedulingFit {
    const { requests } = podSize(this.next.pod.spec);
    const withCapacity = (constraints: readonly Constraint[]): number =>
      schedule(this.nodes, [...opened(constraints), capacityAlone(this.#cluster, this.rank, requests)], wanted);
    const more = Math.min(...exactlyCountableSets(this.#constraints).map(withCapacity));
    if (more >= wanted) return { more };
    const limit = withCapacity([]) > more ? this.#tightestLimit(this.#constraints, withCapacity) : this.#full();
    return { more, limit };
  }

  /**
   * How many fit with any number of new nodes like the remaining ones. A node autoscaler cannot lift a limit that this
   * finds.
   */
  fitWithNewNodes(wanted: number): SchedulingFit {
    const lasting = this.#constraints.filter(({ topologyKey }) => topologyKey !== HOSTNAME);
    const keys = lasting.map(({ topologyKey }) => topologyKey);
    // Capacity is unlimited here, so one node can represent its whole topology domain.
    const isFirst = firstOfEachDomain(keys);
    const nodes = this.#nodesThat(`new in ${keys.join()}`, (choice, node) => acceptsNew(choice, node) && isFirst(node));
    if (nodes.length === 0) return this.#isTiedToLoss() ? { more: 0, limit: this.#full() } : { more: wanted };
    const withNodes = (constraints: readonly Constraint[]): number =>
      constraints.length === 0 ? wanted : schedule(nodes, opened(constraints), wanted);
    const more = Math.min(...exactlyCountableSets(lasting).map(withNodes));
    return more >= Math.min(wanted, MOST_PODS)
      ? { more: wanted }
      : { more, limit: this.#tightestLimit(lasting, withNodes) };
  }

  /** The constraints that are not simulated, and that may keep the real count below the computed one. */
  unmodelled(own: ReadonlySet<Pod>): string[] {
    const { pod, placement } = this.next;
    const isOther = (other: { readonly pod: Pod }): boolean => !own.has(other.pod);
    const looksFurther = placement.antiAffinity.some((term) => !repels(term, pod, pod) || coversOtherNamespaces(term));
    const isRepelled = this.#cluster
      .repelling(pod.namespace)
      .some(
        (other) =>
          other.placement.antiAffinity.some((term) =>
            term.namespaceSelector ? matches(term.selector, pod.labels) : repels(term, other.pod, pod),
          ) && isOther(other),
      );
    const present = {
      "anti-affinity to other pods": looksFurther || isRepelled,
      "placement rules that count other pods": this.#constraints.some(({ counted }) => counted.some(isOther)),
      "several placement rules at once": exactlyCountableSets(this.#constraints).length > 1,
      "devices that a DeviceClass serves": Object.keys(podSize(pod.spec).requests).some(
        (resource) =>
          resource.includes("/") && this.nodes.some((node) => this.#cluster.isServedByDevices(resource, node)),
      ),
      "a toleration of unreachable nodes": this.#cluster.loss && tolerates(placement.choice, UNREACHABLE),
    };
    return [...placement.unmodelled, ...Object.entries(present).flatMap(([what, isThere]) => (isThere ? what : []))];
  }

  #nodesThat(purpose: string, test: (choice: NodeChoice, node: ClusterNode) => boolean): readonly ClusterNode[] {
    const { next } = this;
    const { choice } = next.placement;
    return this.#cluster.nodesFor(
      choice,
      `${purpose} ${spreadLabels(next)}`,
      (node) => hasSpreadLabels(next, node) && test(choice, node),
    );
  }

  /**
   * An empty node pool may just be scaled to zero. It cannot come back if the pod requires the very label that is lost.
   */
  #isTiedToLoss(): boolean {
    const { loss } = this.#cluster;
    return this.next.placement.choice.terms.every(({ labels }) =>
      labels.some(
        ({ key, operator, values }) =>
          key === loss?.label && operator === "In" && values.every((value) => value === loss.value),
      ),
    );
  }

  #full(): NodeLimit {
    const name = this.nodesName;
    const message =
      this.nodes.length > 0
        ? `${nodesText(name)} have no capacity for more pods`
        : `none of ${nodesText(name)} accepts its pods`;
    return { kind: "Nodes", name, message };
  }

  /** Names the constraint that admits the fewest pods on its own. */
  #tightestLimit(constraints: readonly Constraint[], fit: (constraints: readonly Constraint[]) => number): NodeLimit {
    const [tightest] = constraints
      .map((constraint) => ({ constraint, more: fit([constraint]) }))
      .sort((a, b) => a.more - b.more);
    if (!tightest) return this.#full();
    const { topologyKey: name, spread } = tightest.constraint;
    if (!spread) return { kind: "Placement", name, message: `its anti-affinity allows one pod for each ${name}` };

    const helps = (change: Partial<typeof spread>): boolean =>
      fit(spreadConstraints(this.#cluster, this.next, { ...spread, ...change })) > tightest.more;
    const cap = `no other may be more than ${count(spread.maxSkew, "pod")} (maxSkew) ahead of it`;
    const honor = "set nodeTaintsPolicy: Honor in its topologySpreadConstraints";
    const message = helps({ honorsTaints: true })
      ? `a ${name} whose nodes are unreachable or tainted still counts for its topology spread, so ${cap}: ${honor}`
      : helps({ honorsTaints: true, minDomains: 1 })
        ? `its spread over ${name} has fewer usable domains than minDomains: lower that${helps({ minDomains: 1 }) ? "" : `, and ${honor}`}`
        : `one ${name} of its topology spread has no capacity left, so ${cap}`;
    return { kind: "Placement", name, message };
  }
}

/**
 * Under one constraint, the number of pods that fit does not depend on where each goes, and one-pod-per-node
 * anti-affinity does not change that. Under several constraints it does, so each is simulated alone, and the lowest
 * result is an upper bound.
 */
function exactlyCountableSets(constraints: readonly Constraint[]): Constraint[][] {
  const onePerNode = constraints.filter(({ topologyKey, spread }) => topologyKey === HOSTNAME && !spread);
  const others = constraints.filter((constraint) => !onePerNode.includes(constraint));
  return others.length === 0 ? [onePerNode] : others.map((other) => [...onePerNode, other]);
}

function opened(constraints: readonly Constraint[]): Filter[] {
  return constraints.map((constraint) => constraint.open());
}

/** Places pods on the nodes round-robin, until a whole round has placed none. */
function schedule(nodes: readonly ClusterNode[], filters: readonly Filter[], wanted: number, first = 0): number {
  const most = Math.min(wanted, MOST_PODS);
  let placed = 0;
  for (let turn = first, refusals = 0; placed < most && refusals < nodes.length; turn++) {
    const node = nodes[turn % nodes.length];
    if (node && filters.every((filter) => filter.admits(node))) {
      for (const filter of filters) filter.add(node);
      placed++;
      refusals = 0;
    } else refusals++;
  }
  return placed;
}
