import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Hpa } from "../autoscaling/objects.ts";
import { ClusterCache } from "../cluster/cache.ts";
import { isWorkloadKind, type ListScope } from "../cluster/kinds.ts";
import { keyOf } from "../common/object-key.ts";
import type { Settings } from "../diagnosis/settings.ts";
import { metricsApiStatuses } from "../diagnosis/verdict/metrics-apis.ts";
import type { KubeClient } from "../kube/client.ts";
import type { ObjectStore } from "../kube/informer.ts";
import type { Role } from "../kube/lease.ts";
import { ApiRefusals } from "./api-refusals.ts";
import { ChangeLog } from "./change-log.ts";
import { EvidenceStore } from "./evidence-store.ts";
import { type ScrapedFleet, renderFleet } from "./gauges.ts";
import type { Endpoints } from "./http-server.ts";
import { electedLeadership, type Leadership, SOLE_COPY } from "./leadership.ts";
import { Leftovers } from "./leftovers.ts";
import { ProblemLog } from "./problem-log.ts";
import { Reconciler } from "./reconciler.ts";
import { RequestBudget } from "./request-budget.ts";
import { ScalePoller } from "./scale-poller.ts";
import { StatusWriter } from "./status-writer.ts";
import { StoredHealths } from "./stored-healths.ts";
import { StoredReviews } from "./stored-reviews.ts";
import { Telemetry } from "./telemetry.ts";
import { type WatchedKind, Watches } from "./watches.ts";

export interface OperatorOptions {
  readonly client: KubeClient;
  readonly settings: Settings;
  /** Empty for the whole cluster. */
  readonly namespaces: readonly string[];
  /** Absent where this is the only copy. */
  readonly leaseNamespace?: string;
  readonly copyLabels: readonly string[];
  readonly numberIntervalMs: number;
  readonly requestsPerSecond: number;
  readonly version: string;
  readonly log: Logger;
}

/** How long a stop waits for the writes that are due. The next leader makes up for the rest. */
const FLUSH_MS = 2000;

/** Wires the parts together, and starts and stops their work as the caches and the Lease allow. */
export class Operator implements Endpoints {
  readonly #cache: ClusterCache;
  readonly #stored: StoredHealths;
  readonly #reviews = new StoredReviews();
  readonly #changes = new ChangeLog();
  readonly #watches: Watches;
  readonly #leadership: Leadership;
  readonly #poller: ScalePoller;
  readonly #evidence: EvidenceStore;
  readonly #apiRefusals: ApiRefusals;
  readonly #writer: StatusWriter;
  readonly #leftovers: Leftovers;
  readonly #reconciler: Reconciler;
  readonly #telemetry: Telemetry;
  readonly #now: () => number;
  readonly #copiesLabels: boolean;
  readonly #scopes: readonly ListScope[];
  #evaluatedAt?: number;
  #stopped = false;

  constructor(options: OperatorOptions) {
    const { client, settings, namespaces, leaseNamespace, numberIntervalMs, log } = options;
    const now = (this.#now = client.clock.now);
    const problems = new ProblemLog(log);
    const budget = new RequestBudget(client, options.requestsPerSecond);
    const telemetry = (this.#telemetry = new Telemetry(options.version));
    const changes = this.#changes;
    const isActive = this.#isActive.bind(this);
    const touch = (key: string): void => this.#reconciler.touch(key);
    const onError = (err: unknown, key: string): void => {
      telemetry.failed();
      problems.report("cannot diagnose an HPA; trying again", { err, hpa: key }, String(err));
    };

    const cache = (this.#cache = new ClusterCache(
      {
        followsTouches: isActive,
        touched: (hpa) => touch(keyOf(hpa)),
        hpaChanged: (before, after) => this.#hpaChanged(before, after),
        podCountChanged: (hpa) => this.#poller.podCountChanged(hpa),
        quotaChanged: (namespace) => this.#reconciler.quotaChanged(namespace),
      },
      { labels: options.copyLabels },
    ));
    this.#scopes = namespaces.length > 0 ? [...new Set(namespaces)] : [undefined];
    this.#copiesLabels = options.copyLabels.length > 0;
    const stored = (this.#stored = new StoredHealths(
      (key) => this.#reconciler.has(key),
      (key) => (this.#reconciler.has(key) ? this.#writer : this.#leftovers).review(key),
    ));
    this.#watches = new Watches({
      client,
      namespaces,
      cache,
      storeFor: (kind, namespace) => this.#storeFor(kind, namespace),
      onCurrent: (namespace) => this.#resume(namespace),
      log,
      problems,
    });
    this.#leadership =
      leaseNamespace === undefined
        ? SOLE_COPY
        : electedLeadership({
            api: client,
            now,
            namespace: leaseNamespace,
            onRole: (role) => this.#roleChanged(role),
            log,
            problems,
          });
    const { syncPeriodMs } = settings.controller;
    this.#poller = new ScalePoller({ cache, changes, budget, syncPeriodMs, now, isActive, onRead: touch });
    this.#evidence = new EvidenceStore({ budget, now, problems, isActive, onRead: touch, onError });
    const apiRefusals = (this.#apiRefusals = new ApiRefusals(syncPeriodMs, (key) => this.#writer.review(key)));
    this.#writer = new StatusWriter({
      budget,
      stored,
      apiRefusals,
      numberIntervalMs,
      now,
      isActive,
      problems,
      onError: () => telemetry.failed(),
    });
    this.#leftovers = new Leftovers({ cache, stored, budget, isActive, problems });
    this.#reconciler = new Reconciler({
      settings,
      cache,
      stored,
      changes,
      evidence: this.#evidence,
      poller: this.#poller,
      writer: this.#writer,
      apiRefusals,
      now,
      serverMinor: () => this.#watches.serverMinor,
      isActive,
      onReconciled: (seconds) => telemetry.reconciled(seconds),
      onError,
      log,
    });
  }

  /** Works until `stopRequested` resolves, then finishes its writes and hands the Lease over. */
  async run(stopRequested: Promise<unknown>): Promise<void> {
    const stop = new AbortController();
    const running = Promise.all([this.#watches.run(stop.signal), this.#leadership.run(stop.signal)]);
    await Promise.race([stopRequested, running]);
    await Promise.race([this.#writer.idle(), sleep(FLUSH_MS)]);
    this.#stopped = true;
    // A write that is on its way must land before another copy reads what is stored.
    await Promise.race([this.#writer.idle(), sleep(FLUSH_MS)]);
    stop.abort();
    await Promise.race([running, sleep(FLUSH_MS)]);
  }

  unreadiness(): string[] {
    return [...new Set([this.#watches, this.#leadership, this.#writer].flatMap((part) => part.unreadiness()))];
  }

  async *metrics(): AsyncGenerator<string> {
    const { role } = this.#leadership;
    const fleet = role === "standby" ? { hpas: [] } : this.#fleet(role);
    yield await this.#telemetry.render({
      queueDepth: this.#reconciler.depth,
      writeQueueDepth: this.#writer.depth,
      leader: role === "leader",
      lastContacts: this.#watches.lastContacts(),
    });
    for (const chunk of renderFleet(fleet)) {
      yield chunk;
      await nextTurn();
    }
  }

  #fleet(role: "leader" | "lapsed"): ScrapedFleet {
    if (role === "leader" && this.#watches.allCurrent) this.#evaluatedAt = this.#now();
    const isStale = (namespace: string): boolean => role === "lapsed" || this.#watches.isStale(namespace);
    const tracked = this.#reconciler.tracked();
    const hpas = tracked.flatMap(({ hpa, verdict, labels = {} }): ScrapedFleet["hpas"] => {
      // One that has no verdict yet is left out, or every start would begin with a fleet of Unknowns.
      if (!verdict) return [];
      const refusedWithAll = this.#apiRefusals.isInOutage(keyOf(hpa));
      return [
        {
          hpa,
          verdict: isStale(hpa.namespace) ? "stale" : verdict,
          refusedWithAll,
          labels: this.#copiesLabels ? labels : undefined,
          review: this.#reviews.get(keyOf(hpa)),
        },
      ];
    });
    const knowsCluster = role === "leader" && !this.#watches.allStale;
    const dependencies = hpas.flatMap(({ verdict }) => (verdict === "stale" ? [] : verdict.dependencies));
    const metricsApis = knowsCluster
      ? metricsApiStatuses(this.#cache.clusterWide("APIService"), dependencies)
      : undefined;
    const awaited = new Set(tracked.flatMap(({ hpa, verdict }) => (verdict ? [] : hpa.namespace)));
    const scopes = this.#scopes.map((namespace) => ({
      namespace,
      allReported:
        this.#isActive(namespace ?? "") && (namespace === undefined ? awaited.size === 0 : !awaited.has(namespace)),
    }));
    return { hpas, metricsApis, scopes, evaluatedAt: this.#evaluatedAt };
  }

  /** Whether HPAs of that namespace may be diagnosed and their status written, at this very moment. */
  #isActive(namespace: string): boolean {
    return !this.#stopped && this.#watches.isCurrent(namespace) && this.#leadership.role === "leader";
  }

  #storeFor(kind: WatchedKind, namespace: string | undefined): ObjectStore {
    if (kind === "HpaHealth") return this.#stored.storeFor(namespace);
    if (kind === "HpaReview") return this.#reviews.storeFor(namespace);
    return {
      put: (object, watched) => {
        if (watched && isWorkloadKind(kind)) this.#changes.observe(this.#cache, kind, object, this.#now());
        this.#cache.put(kind, object);
      },
      remove: (object) => this.#cache.remove(kind, object),
      retain: (keys) => this.#cache.retain(kind, keys, namespace),
    };
  }

  #hpaChanged(before: Hpa | undefined, after: Hpa | undefined): void {
    if (before && !isDeepStrictEqual(before.targetRef, after?.targetRef)) {
      this.#poller.forget(keyOf(before));
      this.#changes.forget(keyOf(before));
    }
    if (before && after && before.uid !== after.uid) {
      // A ScaledObject's HPA has gone or come back. Its history goes on, but not what was read for the other one.
      this.#poller.forget(keyOf(before));
      this.#evidence.forget(keyOf(before));
    }
    if (after) {
      this.#poller.hpaChanged(after);
      this.#reconciler.track(after);
    } else if (before) {
      this.#forgetVerdict(keyOf(before));
      this.#stored.hpaRemoved(keyOf(before));
      this.#leftovers.review(keyOf(before));
    }
  }

  #roleChanged(role: Role): void {
    if (role === "leader") return this.#resume(undefined);
    if (role === "lapsed") return;
    // Another copy writes from here on, so the next term starts from what it will have stored.
    this.#evaluatedAt = undefined;
    for (const hpa of this.#cache.hpas()) {
      this.#forgetVerdict(keyOf(hpa));
      this.#reconciler.track(hpa);
    }
  }

  #forgetVerdict(key: string): void {
    this.#reconciler.forget(key);
    this.#writer.forget(key);
    this.#apiRefusals.update(key, []);
    this.#evidence.forget(key);
  }

  /** Nothing was queued during the pause, so every HPA is diagnosed again. */
  #resume(namespace: string | undefined): void {
    for (const hpa of namespace === undefined ? this.#cache.hpas() : this.#cache.in(namespace).hpas.values()) {
      if (!this.#isActive(hpa.namespace)) continue;
      this.#evidence.forgetFailures(keyOf(hpa));
      this.#poller.restart(hpa);
      this.#reconciler.sweep(keyOf(hpa));
    }
    for (const key of this.#stored.keys()) if (!this.#reconciler.has(key)) this.#leftovers.review(key);
  }
}
