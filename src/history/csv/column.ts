import type { Place } from "../../common/place.ts";
import { plainText } from "../../common/plain-text.ts";

export interface CsvCell {
  readonly text: string;
  readonly place: Place;
}

const LINE_FEED = 10;

/**
 * One column's cells, which may be gone through many times. They are kept as lines of bytes, outside V8's heap: a
 * string for each takes many times the file's size, and makes V8 enlarge its young generation by 100 MiB.
 */
export class CsvColumn implements Iterable<CsvCell> {
  /** Undefined in a table without a header. */
  readonly header?: string;
  /** For messages: its header in quotes, or its number. */
  readonly label: string;
  /** Its first cell that is not empty. */
  sample = "";
  length = 0;
  readonly #file: string;
  readonly #lines: Uint32Array;
  #bytes = Buffer.alloc(0);
  #size = 0;

  /** `lines` has each row's line in the file, and is shared by all columns. */
  constructor(file: string, lines: Uint32Array, index: number, header?: string) {
    this.#file = file;
    this.#lines = lines;
    this.header = header;
    this.label = header ? quoted(header) : `column ${index + 1}`;
  }

  /** `text` has no line break. */
  add(text: string): void {
    this.sample ||= text;
    const size = this.#size + Buffer.byteLength(text) + 1;
    if (size > this.#bytes.length) {
      const larger = Buffer.alloc(2 * size);
      this.#bytes.copy(larger);
      this.#bytes = larger;
    }
    this.#size += this.#bytes.write(`${text}\n`, this.#size);
    this.length++;
  }

  placeOf(row: number): Place {
    return { file: this.#file, line: this.#lines[row] ?? 0 };
  }

  *[Symbol.iterator](): Iterator<CsvCell> {
    for (let row = 0, start = 0; row < this.length; row++) {
      const end = this.#bytes.indexOf(LINE_FEED, start);
      yield { text: this.#bytes.toString("utf8", start, end), place: this.placeOf(row) };
      start = end + 1;
    }
  }
}

/** What the readers need of a column. An array of cells will do. */
export type Cells = Iterable<CsvCell> & { readonly length: number };

export function findCell(cells: Cells, matches: (text: string) => boolean): CsvCell | undefined {
  for (const cell of cells) if (matches(cell.text)) return cell;
  return undefined;
}

export function mapCells(cells: Cells, read: (cell: CsvCell) => number): Float64Array {
  const numbers = new Float64Array(cells.length);
  let row = 0;
  for (const cell of cells) numbers[row++] = read(cell);
  return numbers;
}

export function quoted(text: string): string {
  return `"${plainText(text, 40)}"`;
}
