import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { ClusterCache } from "../cluster/cache.ts";
import { CACHED_KINDS, isCachedKind, KINDS, scopesOf } from "../cluster/kinds.ts";
import { keyOf } from "../common/object-key.ts";
import type { KubeClient } from "../kube/client.ts";
import { readServerMinor } from "../kube/discovery.ts";
import { ConnectionError, explainFailure, hasCode, stableCause } from "../kube/errors.ts";
import { Informer, type InformerState, type ObjectStore } from "../kube/informer.ts";
import { apiPathOf, type ApiResource } from "../kube/resource.ts";
import type { ProblemLog } from "./problem-log.ts";

export const WATCHED_KINDS = [...CACHED_KINDS, "HpaHealth", "HpaReview"] as const;
export type WatchedKind = (typeof WATCHED_KINDS)[number];

export interface WatchesOptions {
  readonly client: Pick<KubeClient, "request" | "stream">;
  /** Empty for the whole cluster. */
  readonly namespaces: readonly string[];
  readonly cache: ClusterCache;
  readonly storeFor: (kind: WatchedKind, namespace: string | undefined) => ObjectStore;
  /** The caches of one namespace, or of all, have become current. */
  readonly onCurrent: (namespace: string | undefined) => void;
  readonly log: Logger;
  readonly problems: ProblemLog;
}

interface Watch {
  readonly kind: WatchedKind;
  readonly resource: ApiResource;
  readonly namespace: string | undefined;
  readonly informer: Informer;
  /** Its last failure since it was last current. */
  failure?: unknown;
}

/** A shorter interruption, such as one throttled request, only holds the work up. It is not worth an Unknown. */
const STALE_AFTER_MS = 5000;
const MAX_BACKOFF_MS = 8000;
const EXPECTED_REFUSAL_BACKOFF_MS = 300_000;

/** Runs the informers, and knows whether the caches are current. */
export class Watches {
  serverMinor?: number;
  readonly #options: WatchesOptions;
  readonly #watches: readonly Watch[];
  /** By namespace, or under undefined for the whole cluster. `behindSince` is absent while it is current. */
  readonly #scopes = new Map<string | undefined, { behindSince?: number }>();
  #readingVersion = false;

  constructor(options: WatchesOptions) {
    this.#options = options;
    const scopes = options.namespaces.length > 0 ? options.namespaces : [undefined];
    for (const scope of scopes) this.#scopes.set(scope, { behindSince: -Infinity });
    this.#watches = WATCHED_KINDS.flatMap((kind) => scopesOf(kind, scopes).map((scope) => this.#watch(kind, scope)));
  }

  async run(signal: AbortSignal): Promise<void> {
    // Each informer listens, and there are several for each namespace.
    setMaxListeners(0, signal);
    await Promise.all(this.#watches.map(({ informer }) => informer.run(signal)));
  }

  /** Whether every cache of that namespace follows the server, or was refused from the start. */
  isCurrent(namespace: string): boolean {
    return this.#behindSince(namespace) === undefined;
  }

  isStale(namespace: string): boolean {
    return performance.now() - (this.#behindSince(namespace) ?? Infinity) > STALE_AFTER_MS;
  }

  get allCurrent(): boolean {
    return [...this.#scopes.values()].every(({ behindSince }) => behindSince === undefined);
  }

  get allStale(): boolean {
    return [...this.#scopes.keys()].every((scope) => this.isStale(scope ?? ""));
  }

  /** Why the operator is not ready, if it is not. */
  unreadiness(): string[] {
    const stale = [...this.#scopes.keys()].some((scope) => this.isStale(scope ?? ""));
    const causes = this.#watches
      .filter((watch) => !this.#isExpectedRefusal(watch))
      .filter(({ informer: { state } }) => state === "refused" || (stale && state !== "current"))
      .map((watch) => (watch.failure ? explain(watch) : `waiting for ${watch.resource.plural}`));
    return causes.length === 0 && stale ? ["waiting for the server's version"] : [...new Set(causes)];
  }

  /** By resource, for the namespace that has been out of contact the longest. In epoch milliseconds. */
  lastContacts(): Map<string, number> {
    const contacts = new Map<string, number>();
    for (const watch of this.#watches) {
      if (this.#isExpectedRefusal(watch)) continue;
      const { plural } = watch.resource;
      contacts.set(plural, Math.min(watch.informer.lastContactAt, contacts.get(plural) ?? Infinity));
    }
    return contacts;
  }

  #behindSince(namespace: string): number | undefined {
    return (this.#scopes.get(undefined) ?? this.#scopes.get(namespace))?.behindSince;
  }

  #watch(kind: WatchedKind, namespace: string | undefined): Watch {
    const { client, storeFor, problems } = this.#options;
    const resource = KINDS[kind];
    const informer = new Informer({
      client,
      path: apiPathOf(resource, { namespace }),
      unread: KINDS[kind].unread,
      store: storeFor(kind, namespace),
      optional: KINDS[kind].optional,
      maxBackoffMs: () => (this.#isExpectedRefusal(watch) ? EXPECTED_REFUSAL_BACKOFF_MS : MAX_BACKOFF_MS),
      onState: (state) => this.#stateChanged(watch, state),
      onFailure: (error) => this.#failed(watch, error),
      onBadObject: (err, { metadata = {} }) =>
        problems.report(`skipped a ${kind} that could not be read`, { err, object: keyOf(metadata) }),
    });
    const watch: Watch = { kind, resource, namespace, informer };
    return watch;
  }

  #isExpectedRefusal({ kind, informer }: Watch): boolean {
    return informer.state === "refused" && this.#mayLack(kind);
  }

  /** With Roles alone, nothing cluster-wide can be read. The HPAs' own messages then tell of the metrics APIs. */
  #mayLack(kind: WatchedKind): boolean {
    return KINDS[kind].optional ?? (KINDS[kind].clusterScoped === true && this.#options.namespaces.length > 0);
  }

  #failed(watch: Watch, error: unknown): void {
    const { log, problems } = this.#options;
    const { state } = watch.informer;
    watch.failure = error;
    if (hasCode(error, 410)) log.info({ resource: watch.resource.plural }, "the watch has expired, listing again");
    else if (this.#mayLack(watch.kind) && hasCode(error, 403)) {
      problems.lacks(
        `the permission to list and watch ${[watch.resource.plural, watch.resource.group].filter(Boolean).join(".")}`,
      );
    } else if (!(KINDS[watch.kind].optional && hasCode(error, 404))) problems.report(explain(watch));
    // The other watches use the same network. One that is dead but still trusted would cause a false finding.
    if (state === "current" && error instanceof ConnectionError) {
      for (const other of this.#watches) if (other !== watch) other.informer.reconnect();
    }
  }

  #stateChanged(watch: Watch, state: InformerState): void {
    const { kind, namespace, failure } = watch;
    if (isCachedKind(kind) && (state === "refused" || state === "current")) {
      this.#options.cache.setUnreadable(kind, state === "refused" ? stableCause(failure) : undefined, namespace);
    }
    // The kind has become readable or unreadable, which changes verdicts even if none of its objects changes.
    if (KINDS[kind].optional && (state === "refused" || (state === "current" && failure)))
      this.#options.onCurrent(namespace);
    if (state === "current") {
      watch.failure = undefined;
      // A reconnection may have led to an upgraded server.
      if (!this.#readingVersion) void this.#readVersion();
      if (failure) for (const { informer } of this.#watches) informer.retryNow();
    }
    this.#review();
  }

  async #readVersion(): Promise<void> {
    this.#readingVersion = true;
    this.serverMinor = await readServerMinor(this.#options.client).catch(() => this.serverMinor);
    this.#readingVersion = false;
    this.#review();
  }

  #review(): void {
    for (const [namespace, scope] of this.#scopes) {
      const watches = this.#watches.filter((watch) => (watch.namespace ?? namespace) === namespace);
      if (this.#readingVersion || !watches.every(isUsable)) {
        scope.behindSince ??= performance.now();
      } else if (scope.behindSince !== undefined) {
        scope.behindSince = undefined;
        this.#options.log.info({ namespace }, "caches are current");
        this.#options.onCurrent(namespace);
      }
    }
  }
}

function isUsable({ kind, informer: { state } }: Watch): boolean {
  return state === "current" || (state === "refused" && !KINDS[kind].essential);
}

function explain({ kind, resource, failure }: Watch): string {
  if (kind === "HpaHealth" && hasCode(failure, 404)) {
    return `the CRD ${resource.plural}.${resource.group} is not installed; run kubectl apply -f crds/`;
  }
  // These hit every watch alike, or name the resource themselves.
  if (hasCode(failure, 429)) return "the API server is throttling requests (HTTP 429); trying again when it allows";
  if (!hasCode(failure, 404, 410, 500, 503, 504)) return explainFailure(failure);
  return `cannot watch ${resource.plural}: ${explainFailure(failure)}; trying again`;
}
