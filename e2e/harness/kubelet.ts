import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, pathOf, type Api, type KubeObject } from "./api.ts";
import type { Pace } from "./pace.ts";
import {
  conditionOf,
  containerStatusesOf,
  type Life,
  type PodBehavior,
  type PodEvent,
  timestamp,
  viewOf,
} from "./pod-status.ts";

export type { PodBehavior };

const ANNOTATION = "e2e.hpahealth.dev/behavior";
export const NODES = ["node-a", "node-b"];

/** In a real cluster's seconds: until the node controller gives a silent node up, and until a new kubelet has probed. */
const [NODE_GRACE_SECONDS, FIRST_PROBE_SECONDS] = [53, 5];

export const behaviorAnnotation = (behavior: PodBehavior) => ({ [ANNOTATION]: JSON.stringify(behavior) });
export const isReady = (pod: KubeObject) =>
  conditionOf(pod, "Ready")?.status === "True" && !pod.metadata.deletionTimestamp;
export const secondsReady = (pod: KubeObject) =>
  isReady(pod) ? (Date.now() - Date.parse(conditionOf(pod, "Ready")!.lastTransitionTime)) / 1000 : 0;
export const secondsRunning = (pod: KubeObject) => (Date.now() - Date.parse(pod.status.startTime)) / 1000;

/** A Warning Event on this object, as of now. */
export function warningOn({ apiVersion, kind, metadata }: KubeObject, reason: string, message: string): KubeObject {
  const { namespace, name, uid } = metadata;
  const now = timestamp(Date.now());
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace, generateName: `${name}-` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type: "Warning",
    reason,
    message,
    firstTimestamp: now,
    lastTimestamp: now,
  };
}

const isGoneOrChanged = (error: unknown) => error instanceof ApiError && [404, 409].includes(error.code);

/** What is kept of a pod from one sync to the next. */
interface Kept {
  life?: Life;
  /** The last status that was written, as JSON. */
  written?: string;
  /** By reason. */
  events: Map<string, KubeObject>;
  busy?: boolean;
  timer?: NodeJS.Timeout;
}

/** Stands in for the kubelets of all nodes: gives bound pods a status and Events, and finishes their deletion. */
export class Kubelet {
  private readonly byNamespace = new Map<string, Map<string, KubeObject>>();
  /** By the pod's UID. */
  private readonly kept = new Map<string, Kept>();
  private readonly stoppedNodes = new Set<string>();
  /** By node. */
  private readonly unprobedUntil = new Map<string, number>();
  private stopped = false;

  constructor(
    private readonly api: Api,
    private readonly pace: Pace,
  ) {}

  async start() {
    for (const name of NODES) await this.addNode(name);
    this.api.watch(pathOf("Pod"), (pod, deleted) => {
      const { namespace, uid } = pod.metadata;
      const pods = this.byNamespace.get(namespace) ?? new Map();
      this.byNamespace.set(namespace, pods);
      if (deleted) for (const known of [pods, this.kept]) known.delete(uid);
      else pods.set(uid, pod);
      void this.sync(namespace, uid);
    });
  }

  addNode(name: string, spec: object = {}) {
    const allocatable = { cpu: "10000", memory: "100Ti", pods: "20000" };
    return this.api.create({
      apiVersion: "v1",
      kind: "Node",
      metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" } },
      spec,
      status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
    });
  }

  stop() {
    this.stopped = true;
  }

  /** Whether the pod's kubelet is there to be asked for its usage. */
  answersFor(pod: KubeObject) {
    return !this.stoppedNodes.has(pod.spec.nodeName);
  }

  /** Stops one node's kubelet. Returns once the node and its pods are marked as the node controller would mark them. */
  async stopNode(name: string) {
    this.stoppedNodes.add(name);
    await sleep(this.pace(NODE_GRACE_SECONDS));
    await this.setNodeReady(name, "Unknown");
    for (const pod of this.podsOn(name)) {
      await this.patchStatus(pod, {
        status: { conditions: [{ type: "Ready", status: "False", lastTransitionTime: timestamp(Date.now()) }] },
      });
      await this.send(pod, { reason: "NodeNotReady", message: "Node is not ready", count: 1 });
    }
  }

  /** Starts one node's kubelet anew, whether or not it was stopped. The containers run on. */
  async restartNode(name: string) {
    await this.setNodeReady(name, "True");
    this.stoppedNodes.delete(name);
    this.unprobedUntil.set(name, Date.now() + this.pace(FIRST_PROBE_SECONDS));
    await Promise.all(
      this.podsOn(name).map(({ metadata: { namespace, uid } }) => {
        this.keptOf(uid).written = undefined;
        return this.sync(namespace, uid);
      }),
    );
  }

  pods(namespace: string): KubeObject[] {
    return [...(this.byNamespace.get(namespace)?.values() ?? [])];
  }

  /** Changes how a pod that already exists behaves. */
  setBehavior({ metadata }: KubeObject, behavior: PodBehavior) {
    const path = pathOf("Pod", metadata.namespace, metadata.name);
    return this.api.patch(path, { metadata: { annotations: behaviorAnnotation(behavior) } });
  }

  private podsOn(node: string) {
    return [...this.byNamespace.keys()].flatMap((name) => this.pods(name)).filter(({ spec }) => spec.nodeName === node);
  }

  private setNodeReady(name: string, status: string) {
    const conditions = [{ type: "Ready", status, lastTransitionTime: timestamp(Date.now()) }];
    return this.api.patch(`${pathOf("Node", undefined, name)}/status`, { status: { conditions } });
  }

  private keptOf(uid: string): Kept {
    const kept = this.kept.get(uid) ?? { events: new Map() };
    this.kept.set(uid, kept);
    return kept;
  }

  private async sync(namespace: string, uid: string) {
    const latest = () => this.byNamespace.get(namespace)?.get(uid);
    const pod = latest();
    if (this.stopped || !pod?.spec.nodeName || !this.answersFor(pod)) return;
    const kept = this.keptOf(uid);
    if (kept.busy) return;
    kept.busy = true;
    // A conflict or a vanished pod brings its own watch event. Anything else is an API server that is away.
    const changesAt = await this.write(pod, kept).catch((error) =>
      isGoneOrChanged(error) ? Infinity : Date.now() + 500,
    );
    kept.busy = false;
    clearTimeout(kept.timer);
    const delayMs = latest() === pod ? changesAt - Date.now() : 0;
    if (delayMs < Infinity) kept.timer = setTimeout(() => void this.sync(namespace, uid), Math.max(0, delayMs)).unref();
  }

  private lifeOf(pod: KubeObject, earlier: Life | undefined, now: number): Life {
    const behavior: PodBehavior = JSON.parse(pod.metadata.annotations?.[ANNOTATION] ?? "{}");
    const isSame = earlier && JSON.stringify(earlier.behavior) === JSON.stringify(behavior);
    const since = earlier ? now : now - 1000 * (behavior.startedSecondsAgo ?? 0);
    return {
      ...(isSame ? earlier : { behavior, since, before: containerStatusesOf(pod) }),
      pod,
      deletedAt: earlier?.deletedAt ?? (pod.metadata.deletionTimestamp && now),
      unprobedUntil: this.unprobedUntil.get(pod.spec.nodeName),
    };
  }

  /** Returns when the passing of time will next change the pod, or Infinity. */
  private async write(pod: KubeObject, kept: Kept): Promise<number> {
    const { namespace, name, uid, resourceVersion, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (deletionGracePeriodSeconds === 0) return Infinity;
    if (["Succeeded", "Failed"].includes(pod.status.phase)) {
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      if (deletionTimestamp) await this.api.delete(pathOf("Pod", namespace, name), options);
      return Infinity;
    }
    const now = Date.now();
    kept.life = this.lifeOf(pod, kept.life, now);
    const { status, events, changesAt } = viewOf(kept.life, now, this.pace);
    for (const event of events) await this.send(pod, event);
    if (JSON.stringify(status) !== kept.written) {
      await this.patchStatus(pod, { metadata: { resourceVersion }, status });
      kept.written = JSON.stringify(status);
    }
    return changesAt;
  }

  private patchStatus({ metadata }: KubeObject, patch: object) {
    const path = `${pathOf("Pod", metadata.namespace, metadata.name)}/status`;
    return this.api.send("PATCH", path, patch, "application/strategic-merge-patch+json");
  }

  /** An Event that happens again is counted in the same object. */
  private async send(pod: KubeObject, { type = "Warning", reason, message, container, count }: PodEvent) {
    const { events } = this.keptOf(pod.metadata.uid);
    const sent = events.get(reason);
    if (count <= (sent?.count ?? 0)) return;
    const event = warningOn({ ...pod, apiVersion: "v1", kind: "Pod" }, reason, message);
    const involvedObject = { ...event.involvedObject, fieldPath: container && `spec.containers{${container}}` };
    const again = { count, lastTimestamp: event.lastTimestamp };
    try {
      const stored = sent
        ? await this.api.patch(pathOf("Event", sent.metadata.namespace, sent.metadata.name), again)
        : await this.api.create({ ...event, involvedObject, type, count });
      events.set(reason, stored);
    } catch (error) {
      // A namespace that is being deleted takes no Event, and its pods must still end.
      if (!(error instanceof ApiError && error.code < 500)) throw error;
    }
  }
}
