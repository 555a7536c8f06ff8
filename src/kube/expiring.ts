/** A value that is read once for all who ask, until it expires or is rejected. A failure is not kept. */
export class Expiring<T extends { readonly validUntil: number }> {
  readonly #read: () => Promise<T>;
  #current?: Promise<T>;
  #validUntil = 0;

  constructor(read: () => Promise<T>) {
    this.#read = read;
  }

  get(): Promise<T> {
    if (this.#current && Date.now() < this.#validUntil) return this.#current;
    const reading = (this.#current = this.#read());
    // A login may take minutes, and must not be begun twice.
    this.#validUntil = Infinity;
    reading.then(
      ({ validUntil }) => (this.#validUntil = validUntil),
      () => this.discard(reading),
    );
    return reading;
  }

  /** Makes the next `get` read the value again. Returns false if another caller has already discarded this value. */
  discard(rejected: Promise<T>): boolean {
    if (this.#current !== rejected) return false;
    this.#current = undefined;
    return true;
  }
}
