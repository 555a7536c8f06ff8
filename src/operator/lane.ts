/**
 * Workers that take the waiting keys, with namespaces taking turns: a hundred faults in one do not hold up the one fault
 * of another. Every HPA may wait at once, and p-queue would hold a kilobyte for each.
 */
export class Lane {
  readonly #concurrency: number;
  readonly #work: (key: string) => Promise<void>;
  /** By namespace, in the order of their turns. */
  readonly #waiting = new Map<string, Set<string>>();
  readonly #running = new Set<Promise<void>>();

  /** `work` must not reject. */
  constructor(concurrency: number, work: (key: string) => Promise<void>) {
    this.#concurrency = concurrency;
    this.#work = work;
  }

  get size(): number {
    return [...this.#waiting.values()].reduce((sum, keys) => sum + keys.size, 0);
  }

  add(key: string): void {
    const namespace = namespaceIn(key);
    this.#waiting.set(namespace, (this.#waiting.get(namespace) ?? new Set<string>()).add(key));
    this.#startWorker();
  }

  delete(key: string): void {
    const keys = this.#waiting.get(namespaceIn(key));
    if (keys?.delete(key) && keys.size === 0) this.#waiting.delete(namespaceIn(key));
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  #startWorker(): void {
    if (this.#running.size >= this.#concurrency || this.#waiting.size === 0) return;
    // Never within `add`, whose caller may be half-way through a change that the work would read.
    const worker: Promise<void> = Promise.resolve().then(async () => {
      for (let key = this.#take(); key !== undefined; key = this.#take()) await this.#work(key);
      this.#running.delete(worker);
    });
    this.#running.add(worker);
  }

  #take(): string | undefined {
    const [[namespace, keys] = []] = this.#waiting;
    if (namespace === undefined || !keys) return undefined;
    const [key = ""] = keys;
    keys.delete(key);
    this.#waiting.delete(namespace);
    if (keys.size > 0) this.#waiting.set(namespace, keys);
    return key;
  }
}

export function namespaceIn(key: string): string {
  return key.slice(0, key.indexOf("/"));
}
