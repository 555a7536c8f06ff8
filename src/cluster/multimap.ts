/** Sets of values by key. A key goes with its last value, so churn leaves nothing behind. */
export class Multimap<Value> {
  /** Most keys have one value, for which a Set would take several times the memory of the key. */
  readonly #singles = new Map<string, Value>();
  readonly #sets = new Map<string, Set<Value>>();

  get(key: string): Iterable<Value> {
    const single = this.#singles.get(key);
    return single === undefined ? (this.#sets.get(key) ?? []) : [single];
  }

  count(key: string): number {
    return this.#sets.get(key)?.size ?? Number(this.#singles.has(key));
  }

  add(key: string, value: Value): void {
    if (this.count(key) === 0) {
      this.#singles.set(key, value);
      return;
    }
    this.#sets.set(key, (this.#sets.get(key) ?? new Set(this.get(key))).add(value));
    this.#singles.delete(key);
  }

  delete(key: string, value: Value): void {
    if (this.#singles.get(key) === value) this.#singles.delete(key);
    const values = this.#sets.get(key);
    if (values?.delete(value) && values.size === 0) this.#sets.delete(key);
  }
}
