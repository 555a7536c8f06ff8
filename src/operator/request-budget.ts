import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { Api, Request } from "../kube/client.ts";
import { retryAfterMs } from "../kube/errors.ts";
import type { Urgency } from "./keyed-queue.ts";

/** Who goes first when requests have to wait. */
export const PRIORITY = {
  /** A fault that has just begun, and the reads that its verdict waits for. */
  urgent: 4,
  /** Any other change of a verdict or its history, and the reads that it waits for. */
  prompt: 3,
  /** The faults that were there at the start, and the reads that a first verdict waits for. */
  backlog: 2,
  /** The first status of a healthy HPA, new numbers, and polls. */
  ordinary: 1,
  /** Reads that no verdict waits for. */
  routine: 0,
} as const;

const SHORTEST_INTERVAL_MS = 10;
const SLOW_MS = 750;
/** Routine requests are sent in batches, since waking up for each one takes far more CPU. */
const ROUTINE_BATCH = 20;

/** One limit for all requests but lists, watches and the Lease. */
export class RequestBudget {
  readonly #api: Api;
  readonly #turns: PQueue;
  readonly #batchMs: number;
  #requests = 0;
  #batch?: Promise<void>;
  #pause?: NodeJS.Timeout;

  constructor(api: Api, requestsPerSecond: number) {
    this.#api = api;
    this.#batchMs = (ROUTINE_BATCH * 1000) / requestsPerSecond;
    // Spread evenly: with a whole second's worth at once, an urgent request would wait out the rest of that second.
    const intervalCap = Math.ceil((requestsPerSecond * SHORTEST_INTERVAL_MS) / 1000);
    this.#turns = new PQueue({ intervalCap, interval: Math.ceil((intervalCap * 1000) / requestsPerSecond) });
  }

  at(urgency: Urgency): Api {
    return { request: (request) => this.#send(request, urgency) };
  }

  async #send<T>(request: Request, urgency: Urgency): Promise<T> {
    await this.#turn(urgency);
    if (urgency.priority === PRIORITY.routine) await (this.#batch ??= this.#nextBatch());
    const slow = setTimeout(() => urgency.onSlow?.(), SLOW_MS);
    try {
      return await this.#api.request<T>(request);
    } catch (error) {
      // Only for writes: a read may have been refused by one adapter, which says nothing of the API server.
      if (request.method && retryAfterMs(error) > 0) this.#pauseFor(retryAfterMs(error));
      throw error;
    } finally {
      clearTimeout(slow);
    }
  }

  #turn(urgency: Urgency): Promise<void> {
    const id = String(this.#requests++);
    urgency.onRaised = () => this.#turns.setPriority(id, urgency.priority);
    return this.#turns.add(() => void (urgency.onRaised = undefined), { id, priority: urgency.priority });
  }

  async #nextBatch(): Promise<void> {
    await sleep(this.#batchMs);
    this.#batch = undefined;
  }

  #pauseFor(delayMs: number): void {
    this.#turns.pause();
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#turns.start(), delayMs);
  }
}
