/** A StatefulSet under OrderedReady, which creates each pod only once the one before it is Ready. */
export class OrderedStarts {
  #pods: number;
  /** When the last of them is Ready. */
  #readyAt = -Infinity;
  #isBehind = false;
  readonly #startupMs: number;
  readonly #horizonMs: number;

  /** The simulation counts a pod as Ready a whole number of syncs after its start. `horizonMs` is that time. */
  constructor(pods: number, startupMs: number, horizonMs: number) {
    this.#pods = pods;
    this.#startupMs = startupMs;
    this.#horizonMs = horizonMs;
  }

  /** How many of the pods that are asked for will be Ready within the horizon. */
  started(now: number, asked: number): number {
    if (asked < this.#pods) [this.#pods, this.#readyAt] = [asked, now];
    // A pod that was already waiting for its turn may have got it between two syncs.
    if (!this.#isBehind) this.#readyAt = Math.max(now, this.#readyAt);
    while (this.#pods < asked && this.#readyAt + this.#startupMs <= now + this.#horizonMs) {
      this.#readyAt += this.#startupMs;
      this.#pods++;
    }
    this.#isBehind = this.#pods < asked;
    return this.#pods;
  }
}
