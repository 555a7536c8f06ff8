import type { Hpa } from "../autoscaling/objects.ts";
import type { ClusterCache } from "../cluster/cache.ts";
import { findTarget } from "../cluster/read-target.ts";
import { workloadKindOf } from "../cluster/target-ref.ts";
import { keyOf } from "../common/object-key.ts";
import type { TargetLookup } from "../diagnosis/snapshot.ts";
import { Discovery } from "../kube/discovery.ts";
import { hasCode, stableCause } from "../kube/errors.ts";
import type { ChangeLog } from "./change-log.ts";
import { KeyedQueue, type Urgency } from "./keyed-queue.ts";
import { PRIORITY, type RequestBudget } from "./request-budget.ts";

export interface ScalePollerOptions {
  readonly cache: ClusterCache;
  readonly changes: ChangeLog;
  readonly budget: Pick<RequestBudget, "at">;
  readonly syncPeriodMs: number;
  readonly now: () => number;
  readonly isActive: (namespace: string) => boolean;
  /** `isBehind` has turned false. */
  readonly onRead: (key: string) => void;
}

interface Poll {
  hpa: Hpa;
  /** What was read last is known to be out of date. */
  behind: boolean;
  /** Counts up whenever a read that is on its way would be too old. */
  generation: number;
  /** The replicas as last read, or as the HPA last set them. Absent after a time in which they were not followed. */
  known?: { readonly uid: string; readonly asked: number; readonly changeReadAt?: number };
  failingSince?: number;
}

const CONCURRENCY = 8;
/** A rollout's pods come and go in bursts. */
const AFTER_POD_CHANGE_MS = 500;
/** The controller writes the scale first and its own status a moment later. */
const STATUS_LAG_MS = 5000;
/** For this long, a transient failure does not replace the last good read. */
const PATIENCE_MS = 45_000;

/** Follows the targets that have no informer, by reading their `/scale`. */
export class ScalePoller {
  readonly #options: ScalePollerOptions;
  readonly #discovery: Discovery;
  readonly #polls = new Map<string, Poll>();
  readonly #queue: KeyedQueue;

  constructor(options: ScalePollerOptions) {
    this.#options = options;
    this.#discovery = new Discovery(options.budget.at({ priority: PRIORITY.prompt }));
    // A failure becomes part of the verdict, or passes, so there is nothing to log.
    this.#queue = new KeyedQueue({ concurrency: CONCURRENCY, work: this.#read.bind(this), onError: () => {} });
  }

  /** While true, the cached target disagrees with the HPA or the change log, and must not be diagnosed. */
  isBehind(key: string): boolean {
    return this.#polls.get(key)?.behind ?? false;
  }

  hpaChanged(hpa: Hpa): void {
    if (workloadKindOf(hpa.targetRef)) return;
    const poll = this.#polls.get(keyOf(hpa));
    if (!poll) return this.restart(hpa);
    const [before, after] = [poll.hpa.status, hpa.status];
    poll.hpa = hpa;
    if (before.lastScaleAt !== after.lastScaleAt) this.#recordRescale(poll);
    else if (before.currentReplicas === after.currentReplicas && before.desiredReplicas === after.desiredReplicas)
      return;
    poll.behind = true;
    poll.generation++;
    this.#queue.add(keyOf(hpa), { priority: PRIORITY.prompt });
  }

  podCountChanged(hpa: Hpa): void {
    if (!this.#polls.has(keyOf(hpa))) return;
    this.#queue.add(keyOf(hpa), { priority: PRIORITY.ordinary, delayMs: AFTER_POD_CHANGE_MS });
  }

  /** Starts afresh. What changed meanwhile was not seen to happen, so it is not logged. */
  restart(hpa: Hpa): void {
    if (workloadKindOf(hpa.targetRef)) return;
    this.#polls.set(keyOf(hpa), { hpa, behind: true, generation: 0 });
    this.#queue.add(keyOf(hpa), { priority: PRIORITY.prompt });
  }

  forget(key: string): void {
    this.#polls.delete(key);
    this.#queue.cancel(key);
  }

  #recordRescale(poll: Poll): void {
    const { hpa, known } = poll;
    const { currentReplicas: from, desiredReplicas: to } = hpa.status;
    const { changes, isActive } = this.#options;
    if (!known || !isActive(hpa.namespace)) return;
    const at = this.#options.now();
    poll.known = { uid: known.uid, asked: to };
    // A read saw it first. The diagnosis tells from the HPA's status whose change that was.
    if (known.asked === to && at - (known.changeReadAt ?? 0) < STATUS_LAG_MS) return;
    if (known.asked !== from) changes.add(keyOf(hpa), { at, from: known.asked, to: from, viaScale: true });
    if (from !== to) changes.add(keyOf(hpa), { at, from, to, manager: "kube-controller-manager", viaScale: true });
  }

  async #read(key: string, urgency: Urgency): Promise<void> {
    const { budget, isActive, syncPeriodMs } = this.#options;
    const poll = this.#polls.get(key);
    if (!poll || !isActive(poll.hpa.namespace)) return;
    const { generation } = poll;
    const target = await findTarget(budget.at(urgency), this.#discovery, poll.hpa).catch((error: unknown) =>
      this.#unreadable(poll, error),
    );
    if (this.#polls.get(key) !== poll || poll.generation !== generation || !isActive(poll.hpa.namespace)) return;
    this.#accept(key, poll, target);
    this.#queue.add(key, { priority: PRIORITY.ordinary, delayMs: Math.max(2 * syncPeriodMs, 1000) });
  }

  /** Throws instead, so that the read is tried again, while there is a good one to fall back on. */
  #unreadable(poll: Poll, error: unknown): TargetLookup {
    poll.failingSince ??= Date.now();
    const wasFound = this.#options.cache.targetOf(poll.hpa)?.state === "found";
    if (wasFound && !hasCode(error, 403) && Date.now() - poll.failingSince < PATIENCE_MS) throw error;
    return { state: "unreadable", cause: stableCause(error) };
  }

  #accept(key: string, poll: Poll, target: TargetLookup): void {
    const { cache, changes, onRead } = this.#options;
    const { known, behind } = poll;
    if (target.state !== "unreadable") poll.failingSince = undefined;
    if (target.state !== "found") {
      poll.known = undefined;
    } else if (known?.uid !== target.value.uid) {
      poll.known = { uid: target.value.uid, asked: target.value.asked };
    } else if (known.asked !== target.value.asked) {
      const at = this.#options.now();
      changes.add(key, { at, from: known.asked, to: target.value.asked, viaScale: true });
      poll.known = { uid: known.uid, asked: target.value.asked, changeReadAt: at };
    }
    poll.behind = false;
    cache.setScaleTarget(poll.hpa, target);
    if (behind) onRead(key);
  }
}
