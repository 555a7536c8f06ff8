/**
 * The API server's time. The timestamps in its objects are compared with this, so it does not matter if our own clock
 * is wrong.
 */
export class ServerClock {
  #offsetMs = 0;

  readonly now = (): number => Date.now() + this.#offsetMs;

  /**
   * A Date header is in whole seconds, and was written at some moment between the two times of ours. That bounds the
   * offset on both sides. It is moved only as far as it must be, so a clock that is right is left alone.
   */
  observe(header: string | undefined, sentAt: number, receivedAt: number): void {
    const date = Date.parse(header ?? "");
    if (Number.isNaN(date)) return;
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, date - receivedAt), date + 1000 - sentAt);
  }
}
