import { setTimeout as sleep } from "node:timers/promises";
import { keyOf } from "../common/object-key.ts";
import { backoffMs } from "./backoff.ts";
import type { KubeClient } from "./client.ts";
import { ApiError, type FailureStatus, hasCode, retryAfterMs } from "./errors.ts";
import { listEach } from "./list.ts";
import type { KubeObject } from "./resource.ts";

/** Where an informer keeps its objects. It holds none itself. */
export interface ObjectStore {
  /** `watched` tells a change that was seen to happen from a state that was found by a list. */
  put(object: KubeObject, watched: boolean): void;
  remove(object: KubeObject): void;
  /** After a complete list: drops every object whose `keyOf` was not in it. */
  retain(keys: ReadonlySet<string>): void;
}

/**
 * `starting`: not listed yet. `refused`: not followed, as the server forbids or lacks the resource.
 * `current`: the store follows the server. `behind`: it once did.
 */
export type InformerState = "starting" | "refused" | "current" | "behind";

export interface InformerOptions {
  readonly client: Pick<KubeClient, "request" | "stream">;
  readonly path: string;
  /** As in a Request. */
  readonly unread?: readonly string[];
  readonly store: ObjectStore;
  /**
   * The operator can work without this resource, so any lasting failure makes the informer `refused`, whatever its
   * state was.
   */
  readonly optional?: boolean;
  readonly maxBackoffMs: () => number;
  readonly onState: (state: InformerState) => void;
  /** A failed list or watch, which will be retried. */
  readonly onFailure: (error: unknown) => void;
  /** The store threw. That object is skipped. */
  readonly onBadObject: (error: unknown, object: KubeObject) => void;
}

type WatchEvent =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: KubeObject }
  | { readonly type: "ERROR"; readonly object: FailureStatus };

// The server need not send bookmarks, but it must end a watch at its timeout. So with short watches, silence proves a
// dead connection, at the cost of one cheap request each.
const WATCH_SECONDS = { least: 20, spread: 10 };
const SILENCE_MARGIN_MS = 5000;

// Nothing marks the end of the missed events that a resumed watch replays. A brief watch that ends normally, and was
// not busy throughout, has delivered them all.
const CATCH_UP = { seconds: 1, busyEvents: 1000 };
const SHORTEST_WATCH_MS = 500;
const FAILURES_OF_AN_OPTIONAL = 2;

/** Keeps a store in step with one collection: lists it, watches it, and recovers from any failure. */
export class Informer {
  state: InformerState = "starting";
  /** Epoch milliseconds; 0 before the first answer. */
  lastContactAt = 0;
  readonly #options: InformerOptions;
  /** Absent when a list is due. */
  #resourceVersion?: string;
  #failures = 0;
  #expiries = 0;
  #backoff?: AbortController;
  #attempt = new AbortController();

  constructor(options: InformerOptions) {
    this.#options = options;
  }

  /** Ends only when `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => {
      this.#attempt.abort();
      this.#backoff?.abort();
    });
    while (!signal.aborted) {
      const attempt = (this.#attempt = new AbortController()).signal;
      try {
        await (this.#resourceVersion === undefined ? this.#list(attempt) : this.#watch(attempt));
      } catch (error) {
        if (!attempt.aborted) await this.#recover(error, signal);
      }
    }
  }

  /** Gives up a watch that may have died in silence, and catches up on a new one. */
  reconnect(): void {
    if (this.state !== "current") return;
    this.#attempt.abort();
    this.#enter("behind");
  }

  /** Ends a back-off early, for when the fault has probably ended. An earlier refusal is then checked again. */
  retryNow(): void {
    if (!this.#backoff) return;
    if (this.state === "refused") this.#enter("starting");
    this.#backoff.abort();
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { client, path, unread, store } = this.#options;
    const keys = new Set<string>();
    const resourceVersion = await listEach(client, { path, unread, signal }, (object) => {
      this.lastContactAt = Date.now();
      keys.add(keyOf(object.metadata ?? {}));
      this.#deliver(object, () => store.put(object, false));
    });
    store.retain(keys);
    // A kept-alive connection may hold on to the callback above, and with it this set.
    keys.clear();
    this.#resourceVersion = resourceVersion;
    this.lastContactAt = Date.now();
    // After a failed watch, a list alone proves too little: the next watch may fail in the same way.
    if (this.state !== "behind") this.#enter("current");
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { client, path } = this.#options;
    const catchingUp = this.state === "behind";
    const seconds = catchingUp
      ? CATCH_UP.seconds
      : WATCH_SECONDS.least + Math.floor(Math.random() * WATCH_SECONDS.spread);
    const query = {
      watch: "true",
      allowWatchBookmarks: "true",
      resourceVersion: this.#resourceVersion,
      timeoutSeconds: String(seconds),
    };
    const startedAt = performance.now();
    let events = 0;
    await client.stream({ path, query, signal, timeoutMs: seconds * 1000 + SILENCE_MARGIN_MS }, (line) => {
      events++;
      this.#apply(JSON.parse(line) as WatchEvent);
    });
    this.lastContactAt = Date.now();

    if (performance.now() - startedAt < SHORTEST_WATCH_MS) {
      if (events === 0) throw new Error("the API server ended the watch at once");
      return;
    }
    this.#failures = this.#expiries = 0;
    if (events < CATCH_UP.busyEvents) this.#enter("current");
  }

  #apply({ type, object }: WatchEvent): void {
    if (type === "ERROR") throw new ApiError(object);
    const { store } = this.#options;
    if (type === "DELETED") this.#deliver(object, () => store.remove(object));
    else if (type !== "BOOKMARK") this.#deliver(object, () => store.put(object, true));
    this.#resourceVersion = object.metadata?.resourceVersion ?? this.#resourceVersion;
    this.lastContactAt = Date.now();
  }

  #deliver(object: KubeObject, toStore: () => void): void {
    try {
      toStore();
    } catch (error) {
      this.#options.onBadObject(error, object);
    }
  }

  async #recover(error: unknown, signal: AbortSignal): Promise<void> {
    const expired = hasCode(error, 410) || (hasCode(error, 504) && error.causes.includes("ResourceVersionTooLarge"));
    // A resource that has gone, as with its CRD, comes back with other objects.
    if (expired || hasCode(error, 404)) this.#resourceVersion = undefined;
    this.#options.onFailure(error);
    if (
      this.#options.optional &&
      (hasCode(error, 403, 404) || (this.#failures >= FAILURES_OF_AN_OPTIONAL && !hasCode(error, 429)))
    ) {
      this.#resourceVersion = undefined;
      this.#enter("refused");
    } else if (this.state === "current") this.#enter("behind");
    else if (this.state === "starting" && hasCode(error, 403, 404)) this.#enter("refused");

    // Expiries are counted apart: the first one after an outage means that the server is back.
    const delayMs = backoffMs(expired ? ++this.#expiries : ++this.#failures, this.#options.maxBackoffMs());
    if (retryAfterMs(error) > 0) await sleep(retryAfterMs(error), undefined, { signal }).catch(() => {});
    if (signal.aborted) return;
    this.#backoff = new AbortController();
    await sleep(delayMs, undefined, { signal: this.#backoff.signal }).catch(() => {});
    this.#backoff = undefined;
  }

  #enter(state: InformerState): void {
    if (state === this.state) return;
    this.state = state;
    this.#options.onState(state);
  }
}
