import { setImmediate as nextTurn } from "node:timers/promises";
import type { Logger } from "pino";
import { type HpaHealthStatus, isFault } from "../api/hpa-health.ts";
import { quotesQuota } from "../api/reasons.ts";
import type { Hpa, Labels } from "../autoscaling/objects.ts";
import type { ClusterCache } from "../cluster/cache.ts";
import { gatherSnapshot } from "../cluster/gather.ts";
import { healthMetadataOf } from "../cluster/health-object.ts";
import { Multimap } from "../cluster/multimap.ts";
import { internSentences } from "../cluster/project/pool.ts";
import { keyOf } from "../common/object-key.ts";
import { diagnose } from "../diagnosis/diagnose.ts";
import type { Settings } from "../diagnosis/settings.ts";
import type { Snapshot } from "../diagnosis/snapshot.ts";
import type { Verdict } from "../diagnosis/verdict/verdict.ts";
import { ApiRefusals } from "./api-refusals.ts";
import type { ChangeLog } from "./change-log.ts";
import type { EvidenceStore } from "./evidence-store.ts";
import { KeyedQueue, type Scheduling } from "./keyed-queue.ts";
import { PRIORITY } from "./request-budget.ts";
import type { ScalePoller } from "./scale-poller.ts";
import type { StatusWriter } from "./status-writer.ts";
import type { StoredHealths } from "./stored-healths.ts";

export interface ReconcilerOptions {
  readonly settings: Settings;
  readonly cache: ClusterCache;
  readonly stored: StoredHealths;
  readonly changes: ChangeLog;
  readonly evidence: EvidenceStore;
  readonly poller: ScalePoller;
  readonly writer: StatusWriter;
  readonly apiRefusals: ApiRefusals;
  readonly now: () => number;
  readonly serverMinor: () => number | undefined;
  readonly isActive: (namespace: string) => boolean;
  readonly onReconciled: (seconds: number) => void;
  readonly onError: (error: unknown, key: string) => void;
  readonly log: Logger;
}

export interface Tracked {
  hpa: Hpa;
  /** The last verdict that was not provisional. */
  verdict?: Verdict;
  /** The labels to copy. */
  labels?: Labels;
}

interface Entry extends Tracked {
  /** The HPA was there before this copy began to work, so its first verdict is less urgent than a change. */
  readonly inherited: boolean;
  podCount: number;
  /** Nothing has happened since a verdict that awaits only samples, so the next run need only ask for them. */
  resting: boolean;
}

// A burst of events is diagnosed once. The wait grows with the workload, as the cost of a diagnosis does.
const COALESCE = { leastMs: 20, perPodMs: 0.2, mostMs: 1000 };
/** A quota is written once for each pod that comes or goes. */
const QUOTA_COALESCE_MS = 1000;
/** How long diagnoses may run back to back before the event loop gets a turn. */
const TIME_SLICE_MS = 10;
/**
 * Samples are read separately for each HPA, since one list for a namespace would raise the peak memory for little gain.
 */
const ROUTINE_SAMPLES = { kind: "samples", essential: false } as const;

/** Diagnoses each HPA whenever its inputs change or its verdict says so, and holds the verdicts. */
export class Reconciler {
  readonly #options: ReconcilerOptions;
  readonly #entries = new Map<string, Entry>();
  /** The keys of the HPAs whose verdict says what a quota allows, by namespace. */
  readonly #quotingQuota = new Multimap<string>();
  readonly #queue: KeyedQueue;
  #yieldedAt = 0;

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    this.#queue = new KeyedQueue({ concurrency: 1, work: this.#work.bind(this), onError: options.onError });
  }

  get depth(): number {
    return this.#queue.depth;
  }

  has(key: string): boolean {
    return this.#entries.has(key);
  }

  tracked(): Tracked[] {
    return [...this.#entries.values()];
  }

  track(hpa: Hpa): void {
    const entry = this.#entries.get(keyOf(hpa));
    const inherited = !this.#options.isActive(hpa.namespace);
    if (entry) entry.hpa = hpa;
    else this.#entries.set(keyOf(hpa), { hpa, inherited, podCount: 0, resting: false });
    this.touch(keyOf(hpa));
  }

  forget(key: string): void {
    this.#quotingQuota.delete(this.#entries.get(key)?.hpa.namespace ?? "", key);
    this.#entries.delete(key);
    this.#queue.cancel(key);
  }

  touch(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry || !this.#options.isActive(entry.hpa.namespace)) return;
    const delayMs = Math.min(COALESCE.leastMs + entry.podCount * COALESCE.perPodMs, COALESCE.mostMs);
    this.#wake(key, { priority: PRIORITY.prompt, delayMs });
  }

  /** Only a verdict that says what the quota allows can change with it. */
  quotaChanged(namespace: string): void {
    for (const key of this.#quotingQuota.get(namespace)) {
      this.#wake(key, { priority: PRIORITY.ordinary, delayMs: QUOTA_COALESCE_MS });
    }
  }

  /** For when every HPA is due at once. Those that are touched meanwhile do not wait behind them. */
  sweep(key: string): void {
    this.#wake(key);
  }

  #wake(key: string, scheduling?: Scheduling): void {
    const entry = this.#entries.get(key);
    if (entry) entry.resting = false;
    this.#queue.add(key, scheduling);
  }

  async #work(key: string): Promise<void> {
    if (performance.now() - this.#yieldedAt > TIME_SLICE_MS) {
      await nextTurn();
      this.#yieldedAt = performance.now();
    }
    const { isActive, poller, cache, evidence, onReconciled } = this.#options;
    const entry = this.#entries.get(key);
    // The key is queued again when the namespace turns active, and when the poller has caught up.
    if (!entry || !isActive(entry.hpa.namespace) || poller.isBehind(key)) return;
    const target = entry.resting && cache.targetOf(entry.hpa);
    entry.resting = false;
    if (target) return evidence.request({ hpa: entry.hpa, target }, ROUTINE_SAMPLES, PRIORITY.routine);
    const startedAt = performance.now();
    this.#reconcile(key, entry);
    onReconciled((performance.now() - startedAt) / 1000);
  }

  #reconcile(key: string, entry: Entry): void {
    const { evidence, changes, writer, apiRefusals, log } = this.#options;
    const snapshot = this.#snapshotOf(key, entry);
    const verdict = diagnose(snapshot);
    const isNews = entry.verdict !== undefined || !entry.inherited;
    entry.podCount = snapshot.pods.state === "found" ? snapshot.pods.value.length : 0;

    const { status } = verdict;
    const previous = snapshot.previous?.status;
    const priority = writePriority(previous, status, isNews);
    for (const request of verdict.missingEvidence) {
      // The samples of a scale-up cannot be taken later.
      const pressing = request.essential || verdict.memory.scaleUps;
      const least = isNews ? PRIORITY.prompt : PRIORITY.backlog;
      evidence.request(snapshot, request, pressing ? Math.max(priority, least) : PRIORITY.routine);
    }
    if (verdict.recheckAt !== undefined) this.#queue.add(key, { delayMs: verdict.recheckAt - snapshot.now });
    if (verdict.missingEvidence.some(({ essential }) => essential)) return;

    internSentences(verdict);
    entry.verdict = verdict;
    entry.resting = verdict.awaitsOnlySamples && !verdict.memory.scaleUps;
    const healthMetadata = healthMetadataOf(snapshot);
    entry.labels = healthMetadata.labels;
    this.#quotingQuota.delete(entry.hpa.namespace, key);
    if (status.findings.some(({ reason }) => quotesQuota(reason))) this.#quotingQuota.add(entry.hpa.namespace, key);
    changes.forget(key);
    apiRefusals.update(key, verdict.dependencies);
    writer.publish(entry.hpa, verdict, priority, healthMetadata);
    if (status.state !== previous?.state || status.reason !== previous.reason) {
      const level = isFault(status) || (previous && isFault(previous)) ? "info" : "debug";
      log[level]({ hpa: key, state: status.state, reason: status.reason, detail: status.message }, "verdict changed");
    }
  }

  #snapshotOf(key: string, { hpa, verdict }: Entry): Snapshot {
    const { cache, settings, now, serverMinor, stored, changes, evidence } = this.#options;
    const storedStatus = stored.statusOf(hpa, cache.in(hpa.namespace).scaledObjectOf(hpa));
    const snapshot = gatherSnapshot(cache, hpa, {
      now: now(),
      settings,
      serverMinor: serverMinor(),
      source: "watch",
      evidence: {},
      observedChanges: changes.get(key),
      previous: verdict ?? (storedStatus && { status: storedStatus }),
    });
    return { ...snapshot, evidence: evidence.evidenceFor(snapshot) };
  }
}

function writePriority(previous: HpaHealthStatus | undefined, status: HpaHealthStatus, isNews: boolean): number {
  const turned = status.state !== previous?.state || status.reason !== previous.reason;
  if (turned && isFault(status)) return isNews ? PRIORITY.urgent : PRIORITY.backlog;
  // History that is not stored yet is lost if the process dies.
  const eventful = turned || status.history.at(-1) !== previous.history.at(-1);
  return eventful && isNews ? PRIORITY.prompt : PRIORITY.ordinary;
}
