import type { Activation } from "./model.ts";

/** KEDA's own polling loop, which scales a workload up from its idle count and back. */
export class Activator {
  readonly #activation: Activation;
  readonly #min: number;
  #nextPollAt: number;
  #lastActiveAt: number;

  /** `min` is the HPA's. */
  constructor(activation: Activation, min: number, now: number) {
    this.#activation = activation;
    this.#min = min;
    this.#nextPollAt = now;
    this.#lastActiveAt = now;
  }

  /** The replicas after this moment's poll, if one is due. A cron trigger is active while it asks for any. */
  poll(now: number, asked: number, backlog: number, scheduled: number): number {
    const { threshold, pollingMs, cooldownMs, idleReplicas } = this.#activation;
    if (now < this.#nextPollAt) return asked;
    this.#nextPollAt = Math.max(now, this.#nextPollAt + pollingMs);
    if (backlog > threshold || scheduled > 0) {
      this.#lastActiveAt = now;
      return Math.max(asked, this.#min);
    }
    // KEDA scales to the idle count from any count, whatever `behavior` says.
    return now - this.#lastActiveAt >= cooldownMs ? Math.min(asked, idleReplicas) : asked;
  }
}
