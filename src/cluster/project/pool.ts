/** Enough for the owners of the largest cluster's pods, with a rollout of each under way. */
const LIMITS = { values: 20_000, keyCharacters: 8 * 2 ** 20 };
/** A value with a longer key is unlikely to be shared, and would stay in memory long after its object had gone. */
const LONGEST_KEY = 8192;

/**
 * Makes equal immutable values one object: the pods of a workload differ in little but their names.
 * A full pool starts again, which costs some sharing and nothing else.
 */
export class Pool<T> {
  readonly #values = new Map<string, T>();
  #keyCharacters = 0;

  share(key: string, make: () => T): T {
    if (key.length > LONGEST_KEY) return make();
    let value = this.#values.get(key);
    if (value === undefined) {
      if (this.#values.size >= LIMITS.values || this.#keyCharacters >= LIMITS.keyCharacters) {
        this.#values.clear();
        this.#keyCharacters = 0;
      }
      this.#keyCharacters += key.length;
      value = make();
      this.#values.set(key, value);
    }
    return value;
  }
}

const texts = new Pool<string>();

export function internText(text: string): string {
  return texts.share(text, () => text);
}

/** Longer than a timestamp, of which there are too many for the pool. */
const SHORTEST_SENTENCE = 21;

/** Interns each long string in plain data. Most HPAs have the same few messages. */
export function internSentences(data: object): void {
  const fields = data as Record<string, unknown>;
  for (const key in fields) {
    const value = fields[key];
    if (typeof value === "string" && value.length >= SHORTEST_SENTENCE) fields[key] = internText(value);
    else if (typeof value === "object" && value !== null) internSentences(value);
  }
}
