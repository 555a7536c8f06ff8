import type { Queue, Replay } from "./model.ts";

/** Turns a fractional arrival rate into whole messages, since a worker can scale to zero only between two messages. */
export class Arrivals {
  readonly #rates: Float64Array;
  readonly #syncSeconds: number;
  #fraction = 0;

  constructor({ metrics, settings }: Replay) {
    this.#rates = metrics.find(({ response }) => response === "backlog")?.load ?? new Float64Array();
    this.#syncSeconds = settings.syncPeriodMs / 1000;
  }

  /** The messages that arrive between this sync and the next. Call it for each sync in order. */
  after(sync: number): number {
    const due = this.#fraction + ((this.#rates[sync] ?? 0) * this.#syncSeconds) / 1000;
    const whole = Math.floor(due + 1e-9);
    this.#fraction = due - whole;
    return whole;
  }
}

/** A fluid model of a queue. Each Ready pod works on one message at a time. */
export class Backlog {
  /** Messages a second, since the sync before. */
  throughput = 0;
  /** Those that wait, and those in flight. */
  #messages: number;
  readonly #queue: Queue;
  readonly #arrivals: Arrivals;
  readonly #syncMs: number;

  constructor(input: Replay, queue: Queue, messages: number) {
    this.#messages = messages;
    this.#queue = queue;
    this.#arrivals = new Arrivals(input);
    this.#syncMs = input.settings.syncPeriodMs;
  }

  waiting(ready: number): number {
    return Math.max(0, Math.round(this.#messages) - Math.min(ready, this.#queue.partitions));
  }

  /** The queue's length as the broker reports it. */
  length(ready: number): number {
    return this.#queue.countsInFlight ? Math.round(this.#messages) : this.waiting(ready);
  }

  /** The reading as the HPA gets it, in milli-units like the target. */
  reading(ready: number, target: number): number {
    const { isClipped, isEven, partitions } = this.#queue;
    const reading = Math.min(1000 * this.length(ready), isClipped ? partitions * target : Infinity);
    if (!isEven) return reading;
    let pods = Math.max(1, Math.ceil(reading / target));
    while (pods < partitions && partitions % pods !== 0) pods++;
    return pods * target;
  }

  advance(sync: number, ready: number): void {
    const { serviceMs, partitions } = this.#queue;
    const present = this.#messages + this.#arrivals.after(sync);
    const capacity = (Math.min(ready, partitions) * this.#syncMs) / serviceMs;
    // With pods to spare, this leaves arrivals × service time in flight, as Little's law has it.
    const done = Math.min(capacity, (present * this.#syncMs) / (this.#syncMs + serviceMs));
    this.#messages = present - done;
    this.throughput = (1000 * done) / this.#syncMs;
  }
}
