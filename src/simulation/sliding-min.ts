/** The least of the last `size` values, in constant time for each. */
export class SlidingMin {
  readonly #size: number;
  /** A ring of the values that may yet be the least, which rise from the oldest to the newest, and their numbers. */
  readonly #values: Int32Array;
  readonly #numbers: Int32Array;
  readonly #mask: number;
  #oldest = 0;
  #next = 0;
  #pushed = 0;
  /** The last value was the least. Most values repeat it, and that changes nothing. */
  #isSteady = false;
  #last = 0;

  constructor(size: number) {
    this.#size = Math.max(1, size);
    this.#mask = 2 ** Math.ceil(Math.log2(this.#size + 2)) - 1;
    this.#values = new Int32Array(this.#mask + 1);
    this.#numbers = new Int32Array(this.#mask + 1);
  }

  /** Adds a value to the same position of the window as the next one that is pushed. */
  include(value: number): void {
    this.push(value);
    this.#pushed--;
    this.#isSteady = false;
  }

  push(value: number): number {
    return this.restsAt(value) ? value : this.#add(value);
  }

  /** Whether pushing this value would change nothing. */
  restsAt(value: number): boolean {
    return this.#isSteady && value === this.#last;
  }

  #add(value: number): number {
    const values = this.#values;
    const mask = this.#mask;
    while (this.#next > this.#oldest && (values[(this.#next - 1) & mask] ?? 0) >= value) this.#next--;
    values[this.#next & mask] = value;
    this.#numbers[this.#next++ & mask] = ++this.#pushed;
    while ((this.#numbers[this.#oldest & mask] ?? 0) <= this.#pushed - this.#size) this.#oldest++;
    this.#isSteady = this.#next - this.#oldest === 1;
    this.#last = value;
    return values[this.#oldest & mask] ?? value;
  }
}

export class SlidingMax {
  readonly #negated: SlidingMin;

  constructor(size: number) {
    this.#negated = new SlidingMin(size);
  }

  include(value: number): void {
    this.#negated.include(0 - value);
  }

  push(value: number): number {
    return 0 - this.#negated.push(0 - value);
  }

  restsAt(value: number): boolean {
    return this.#negated.restsAt(0 - value);
  }
}
