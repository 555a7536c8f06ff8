const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Within the list's own object, and within its one array, `items`. */
const ITEMS_DEPTH = 2;

/**
 * Cuts the JSON of a list into its items as the bytes arrive. Items that are parsed one by one are freed in the young
 * generation, while a page that is parsed whole is promoted, and so costs far more memory.
 */
export class ListSplitter {
  readonly #onItem: (json: string) => void;
  readonly #unread: readonly Buffer[];
  #depth = 0;
  #inString = false;
  /** 1 if the last chunk ended in a backslash, whose character is still to be skipped. */
  #escaped = 0;
  #inItems = false;
  /** The depth of the unread array that is being skipped. */
  #skippedDepth?: number;
  /** What has been kept of the current item, or of the stretch outside `items`. One buffer serves them all. */
  #kept = Buffer.allocUnsafe(1024);
  #keptLength = 0;
  #envelope = "";

  /** Arrays with a name in `unread` are handed over empty where that is easy, to save parsing them. */
  constructor(onItem: (json: string) => void, unread: readonly string[] = []) {
    this.#onItem = onItem;
    this.#unread = unread.map((name) => Buffer.from(`"${name}":`));
  }

  write(chunk: Buffer): void {
    let start = 0;
    for (let at = this.#nextEdge(chunk, this.#escaped); at < chunk.length; at = this.#nextEdge(chunk, at + 1)) {
      const byte = chunk[at];
      const depth = this.#depth;
      if (this.#skippedDepth !== undefined) {
        if (depth < this.#skippedDepth) this.#skippedDepth = undefined;
        start = at;
      } else if (!this.#inItems) {
        this.#inItems = byte === OPEN_ARRAY && depth === ITEMS_DEPTH;
        if (this.#inItems) this.#envelope += this.#take(chunk, start, at + 1);
      } else if (byte === CLOSE_OBJECT) {
        this.#onItem(this.#take(chunk, start, at + 1));
      } else if (byte === OPEN_OBJECT || depth < ITEMS_DEPTH) {
        // An item begins, or the items end. What went before is a comma at most.
        this.#inItems = byte === OPEN_OBJECT;
        this.#keptLength = 0;
        start = at;
      } else if (byte === OPEN_ARRAY && this.#unread.some((key) => endsWithKey(chunk, at, key))) {
        this.#keep(chunk, start, at + 1);
        this.#skippedDepth = depth;
      }
    }
    if (this.#skippedDepth === undefined) this.#keep(chunk, start, chunk.length);
  }

  /** The list's JSON with no items in it. */
  end(): string {
    return this.#envelope + this.#kept.toString("utf8", 0, this.#keptLength);
  }

  /** The place of the next bracket of an array, an item or anything outside the items; or else the chunk's end. */
  #nextEdge(chunk: Buffer, from: number): number {
    const { length } = chunk;
    let at = from;
    let depth = this.#depth;
    let inString = this.#inString;
    for (; at < length; at++) {
      if (inString) {
        while (at < length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
        if (at >= length) break;
        inString = false;
        continue;
      }
      const byte = chunk[at];
      if (byte === QUOTE) inString = true;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (depth++ <= ITEMS_DEPTH || byte === OPEN_ARRAY) break;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth <= ITEMS_DEPTH || byte === CLOSE_ARRAY) break;
      }
    }
    this.#depth = depth;
    this.#inString = inString;
    this.#escaped = Math.max(0, at - length);
    return at;
  }

  #keep(chunk: Buffer, start: number, end: number): void {
    const length = this.#keptLength + end - start;
    if (length > this.#kept.length) this.#kept = Buffer.concat([this.#kept], 2 * length);
    this.#keptLength += chunk.copy(this.#kept, this.#keptLength, start, end);
  }

  #take(chunk: Buffer, start: number, end: number): string {
    this.#keep(chunk, start, end);
    const text = this.#kept.toString("utf8", 0, this.#keptLength);
    this.#keptLength = 0;
    return text;
  }
}

/** After a backslash, the key's first quotation mark would be the middle of a longer key. */
function endsWithKey(chunk: Buffer, end: number, suffix: Buffer): boolean {
  const start = end - suffix.length;
  if (start < 1 || chunk[start - 1] === BACKSLASH) return false;
  let same = 0;
  while (same < suffix.length && chunk[start + same] === suffix[same]) same++;
  return same === suffix.length;
}
