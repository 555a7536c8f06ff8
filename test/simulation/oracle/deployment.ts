// A Deployment with its kubelets: it keeps the number of pods that was asked for, and rolls out new revisions.
import type { Pod, PodSpec, Selector, Workload } from "../../../src/autoscaling/objects.ts";
import { isFinished, isReady } from "../../../src/autoscaling/pod-groups.ts";
import { isSameData } from "../../../src/common/same-data.ts";

export interface Revision {
  readonly name: string;
  readonly spec: PodSpec;
  /** From a pod's creation to Ready. */
  readonly startupMs: number;
  /** Its pods never turn Ready, and wait for this reason. */
  readonly waitingReason?: string;
}

/** What a kubelet reports of a pod at a time, in place of the ordinary start. */
export type Fate = (now: number) => Partial<Pod>;

/** In pods. */
export interface Strategy {
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

const NO_ROLLOUT: Strategy = { maxSurge: 0, maxUnavailable: 0 };
const NAMESPACE = "simulation";
const SELECTOR: Selector = [{ key: "app", operator: "In", values: ["web"] }];

export class SimulatedDeployment {
  asked: number;
  /** Oldest first. A pod that changes is replaced by a new object, and so is the list. */
  pods: readonly Pod[] = [];
  #revision: Revision;
  #strategy = NO_ROLLOUT;
  #created = 0;
  /** Given to each new pod. */
  fateOf?: (pod: Pod) => Fate | undefined;
  readonly #fates = new Map<string, Fate>();
  readonly #readyAt = new Map<string, number>();

  /** The first pods were created at `createdAt`. */
  constructor(revision: Revision, replicas: number, createdAt: number) {
    this.#revision = revision;
    this.asked = replicas;
    this.advanceTo(createdAt);
  }

  get workload(): Workload {
    return {
      namespace: NAMESPACE,
      name: "web",
      uid: "web",
      group: "apps",
      kind: "Deployment",
      asked: this.asked,
      statusReplicas: this.pods.filter((pod) => !isFinished(pod)).length,
      selector: SELECTOR,
      template: { labels: { app: "web" }, spec: this.#revision.spec },
    };
  }

  rollOut(revision: Revision, strategy: Strategy): void {
    this.#revision = revision;
    this.#strategy = strategy;
  }

  /** The pod is gone at once, as with its node. */
  lose({ name }: Pod): void {
    this.#readyAt.delete(name);
    this.pods = this.pods.filter((pod) => pod.name !== name);
  }

  /** The pod ends and stays, as after an eviction or a node's shutdown. */
  finish(pod: Pod, phase: "Succeeded" | "Failed", now: number, eviction?: string): void {
    this.#readyAt.delete(pod.name);
    this.#update(pod, { phase, ready: "False", readyChangedAt: now, ended: { at: now, eviction } });
  }

  doom({ name }: Pod, fate: Fate): void {
    this.#readyAt.delete(name);
    this.#fates.set(name, fate);
  }

  advanceTo(now: number): void {
    for (const pod of this.#fates.size > 0 ? this.pods : []) {
      const changes = this.#fates.get(pod.name)?.(now);
      if (changes && !isSameData({ ...pod, ...changes }, pod)) this.#update(pod, changes);
    }
    for (const pod of this.#readyAt.size > 0 ? this.pods : []) {
      const readyAt = this.#readyAt.get(pod.name) ?? Infinity;
      if (readyAt > now) continue;
      this.#readyAt.delete(pod.name);
      this.#update(pod, { ready: "True", readyChangedAt: readyAt });
    }
    this.#reconcile(now);
  }

  #reconcile(now: number): void {
    const { asked } = this;
    const { maxSurge, maxUnavailable } = this.#strategy;
    const live = this.pods.filter((pod) => !isFinished(pod));
    const current = live.filter(({ labels }) => labels["pod-template-hash"] === this.#revision.name);
    const old = current.length < live.length ? live.filter((pod) => !current.includes(pod)) : [];

    const oldToKeep = Math.max(0, asked - maxUnavailable - current.filter(isReady).length);
    this.#shrink(old, oldToKeep);
    this.#shrink(current, asked);
    const room = asked + maxSurge - Math.min(old.length, oldToKeep);
    for (let count = current.length; count < Math.min(asked, room); count++) this.#create(now);
  }

  /** As a ReplicaSet does, it removes the unready pods first, and then the newest. */
  #shrink(pods: readonly Pod[], size: number): void {
    if (pods.length <= size) return;
    for (const pod of [...pods.filter(isReady), ...pods.filter((other) => !isReady(other))].slice(size)) this.lose(pod);
  }

  #create(now: number): void {
    const { name: hash, spec, startupMs, waitingReason } = this.#revision;
    const name = `web-${hash}-${this.#created++}`;
    const pod: Pod = {
      namespace: NAMESPACE,
      name,
      labels: { app: "web", "pod-template-hash": hash },
      owner: { group: "apps", kind: "ReplicaSet", name: `web-${hash}` },
      spec,
      node: `node-${this.#created}`,
      phase: "Running",
      createdAt: now,
      startedAt: now,
      ready: "False",
      readyChangedAt: now,
      restarted: waitingReason !== undefined,
      waitingReason,
    };
    this.pods = [...this.pods, pod];
    if (waitingReason === undefined) this.#readyAt.set(name, now + startupMs);
    const fate = this.fateOf?.(pod);
    if (fate) this.doom(pod, fate);
  }

  #update({ name }: Pod, changes: Partial<Pod>): void {
    this.pods = this.pods.map((pod) => (pod.name === name ? { ...pod, ...changes } : pod));
  }
}
