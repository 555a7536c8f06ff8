import PQueue from "p-queue";
import { backoffMs } from "../kube/backoff.ts";
import { retryAfterMs } from "../kube/errors.ts";
import { Lane, namespaceIn } from "./lane.ts";

/** The priority of a run. It rises when a more pressing run of the same key has to wait for this one. */
export interface Urgency {
  priority: number;
  onRaised?: () => void;
  /** To be called when a request of the run has been on the wire for long. */
  onSlow?: () => void;
}

export interface KeyedQueueOptions {
  /** For each priority. */
  readonly concurrency: number;
  readonly work: (key: string, urgency: Urgency) => Promise<void>;
  /** The key is then tried again, after a back-off. */
  readonly onError: (error: unknown, key: string) => void;
}

export interface Scheduling {
  /** Each has workers of its own, so that work which waits for the request budget holds up none of a higher one. */
  readonly priority?: number;
  readonly delayMs?: number;
}

interface Entry {
  /** The next run, while it waits out a delay or for a free worker. */
  next?: { readonly priority: number; readonly dueAt: number; timer?: NodeJS.Timeout };
  running?: Urgency;
  failures: number;
  /** The end of the back-off, which a new `add` does not shorten. */
  notBefore: number;
}

const MAX_BACKOFF_MS = 30_000;
/** A timer set for longer fires at once. Running early does no harm. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** After one of its runs was slow, a namespace is limited to this many workers of its own, for this long. */
const QUARANTINE = { concurrency: 2, forMs: 60_000 };

/**
 * Runs work by key: never twice at once, once for any number of waiting requests, and again after a failure. A key
 * begins with a namespace and a slash. A namespace whose runs hang is quarantined: it releases the shared workers, and
 * gets a few of its own.
 */
export class KeyedQueue {
  readonly #options: KeyedQueueOptions;
  readonly #lanes = new Map<number, Lane>();
  readonly #quarantines = new Map<string, PQueue>();
  readonly #slowRuns = new Set<Promise<void>>();
  readonly #entries = new Map<string, Entry>();

  constructor(options: KeyedQueueOptions) {
    this.#options = options;
  }

  /** How many runs are due and wait for a worker. */
  get depth(): number {
    return [...this.#lanes.values(), ...this.#quarantines.values()].reduce((sum, { size }) => sum + size, 0);
  }

  /** Of several requests for one key, the earliest time and the highest priority hold. */
  add(key: string, { priority = 0, delayMs = 0 }: Scheduling = {}): void {
    const entry = this.#entries.get(key) ?? { failures: 0, notBefore: 0 };
    this.#entries.set(key, entry);
    if (entry.running && delayMs <= 0 && priority > entry.running.priority) {
      entry.running.priority = priority;
      entry.running.onRaised?.();
    }
    const dueAt = Math.max(performance.now() + delayMs, entry.notBefore);
    const { next = { priority, dueAt } } = entry;
    if (entry.next && next.dueAt <= dueAt && next.priority >= priority) return;
    this.#unschedule(key, entry);
    entry.next = { priority: Math.max(priority, next.priority), dueAt: Math.min(dueAt, next.dueAt) };
    if (!entry.running) this.#schedule(key, entry);
  }

  /** Forgets a key's waiting run and its failures. A run that is under way goes on. */
  cancel(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#unschedule(key, entry);
    entry.next = undefined;
    if (!entry.running) this.#entries.delete(key);
  }

  /** Resolves when nothing runs or is due. Delayed runs do not count. */
  async idle(): Promise<void> {
    await Promise.all([...this.#lanes.values()].map((lane) => lane.idle()));
    await Promise.all([...this.#slowRuns, ...[...this.#quarantines.values()].map((quarantine) => quarantine.onIdle())]);
  }

  #schedule(key: string, { next }: Entry): void {
    if (!next) return;
    const lane = this.#lanes.get(next.priority) ?? new Lane(this.#options.concurrency, this.#take.bind(this));
    this.#lanes.set(next.priority, lane);
    const delayMs = next.dueAt - performance.now();
    if (delayMs <= 0) lane.add(key);
    else next.timer = setTimeout(() => lane.add(key), Math.min(Math.ceil(delayMs), MAX_DELAY_MS));
  }

  #unschedule(key: string, { next }: Entry): void {
    if (!next) return;
    clearTimeout(next.timer);
    this.#lanes.get(next.priority)?.delete(key);
  }

  async #take(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (!entry?.next) return;
    const { next } = entry;
    const { priority } = next;
    const quarantine = this.#quarantines.get(namespaceIn(key));
    if (!quarantine) return this.#runWhileQuick(key, entry, priority);
    // p-queue cannot drop a task, so one that has been superseded finds that out when its turn comes.
    void quarantine.add(async () => (entry.next === next ? this.#run(key, entry, { priority }) : undefined), {
      priority,
    });
  }

  /** Resolves when the run has ended or has turned out slow. */
  #runWhileQuick(key: string, entry: Entry, priority: number): Promise<void> {
    return new Promise((release) => {
      const onSlow = (): void => {
        this.#startQuarantine(namespaceIn(key));
        this.#slowRuns.add(running);
        release();
      };
      const running: Promise<void> = this.#run(key, entry, { priority, onSlow }).then(() => {
        this.#slowRuns.delete(running);
        release();
      });
    });
  }

  #startQuarantine(namespace: string): void {
    if (this.#quarantines.has(namespace)) return;
    const quarantine = new PQueue({ concurrency: QUARANTINE.concurrency });
    this.#quarantines.set(namespace, quarantine);
    setTimeout(
      () => void quarantine.onIdle().then(() => this.#quarantines.delete(namespace)),
      QUARANTINE.forMs,
    ).unref();
  }

  async #run(key: string, entry: Entry, urgency: Urgency): Promise<void> {
    entry.next = undefined;
    entry.running = urgency;
    try {
      await this.#options.work(key, urgency);
      entry.failures = 0;
    } catch (error) {
      this.#options.onError(error, key);
      entry.notBefore = performance.now() + retryAfterMs(error) + backoffMs(++entry.failures, MAX_BACKOFF_MS);
      entry.next = { priority: urgency.priority, dueAt: entry.notBefore };
    }
    entry.running = undefined;
    if (entry.next) this.#schedule(key, entry);
    else this.#entries.delete(key);
  }
}
