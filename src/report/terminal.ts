import type { State } from "../api/reasons.ts";
import { plainText } from "../common/plain-text.ts";

const COLOUR_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;
export type Colour = keyof typeof COLOUR_CODES;

export const STATE_COLOURS: Readonly<Record<State, Colour>> = {
  Failing: "red",
  Degraded: "yellow",
  Unknown: "magenta",
  Pending: "cyan",
  Inactive: "dim",
  Healthy: "green",
};

export interface Display {
  readonly width: number;
  readonly colour: boolean;
}

const NARROWEST = 40;

export function displayOf(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv, widthOffTerminal: number): Display {
  const columns = Number(env.COLUMNS) || (stream.isTTY && stream.columns) || widthOffTerminal;
  return { width: Math.max(NARROWEST, columns), colour: stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb" };
}

/** The start of a paragraph, past which its further lines are indented. It is printed as it is: our own words only. */
export interface Label {
  readonly text: string;
  readonly colour?: Colour;
}

/** Lays out text. It is made plain first, so that nothing from a cluster or a file can act on the terminal. */
export class Page {
  readonly #display: Display;
  readonly #lines: string[] = [];

  constructor(display: Display) {
    this.#display = display;
  }

  /** One empty line, unless the page is empty or ends with one. */
  gap(): void {
    if (this.#lines.at(-1)) this.#lines.push("");
  }

  heading(text: string): void {
    this.gap();
    this.#lines.push(...wrap(plain(text), this.#display.width).map((line) => this.#paint(line, "bold")));
  }

  paragraph(indent: number, text: string, label?: Label): void {
    const lead = label ? `${label.text} ` : "";
    const margin = " ".repeat(indent);
    wrap(plain(text), this.#display.width - indent - lead.length).forEach((line, index) => {
      this.#lines.push(margin + (index === 0 ? this.#paint(lead, label?.colour) : " ".repeat(lead.length)) + line);
    });
  }

  /** For text to copy, which is neither wrapped nor has its spaces changed. */
  verbatim(indent: number, lines: readonly string[], label: Label, note?: string): void {
    const margin = " ".repeat(indent);
    if (note === undefined) this.#lines.push(margin + this.#paint(label.text, label.colour));
    else this.paragraph(indent, note, label);
    for (const line of lines) this.#lines.push(`${margin}  ${line.replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, " ")}`);
  }

  /** The first row is the header. While the table is too wide, its widest column is shortened. */
  table(indent: number, rows: readonly (readonly string[])[]): void {
    const cells = rows.map((row) => row.map(plain));
    const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
    const room = this.#display.width - indent - 2 * (widths.length - 1);
    for (let excess = widths.reduce((sum, width) => sum + width, 0) - room; excess > 0; excess--) {
      const widest = Math.max(...widths);
      widths[widths.indexOf(widest)] = widest - 1;
    }
    cells.forEach((row, index) => {
      const line = widths.map((width, column) => shortened(row[column] ?? "", width).padEnd(width)).join("  ");
      this.#lines.push(" ".repeat(indent) + this.#paint(line.trimEnd(), index === 0 ? "dim" : undefined));
    });
  }

  toString(): string {
    return this.#lines.length > 0 ? `${this.#lines.join("\n").trimEnd()}\n` : "";
  }

  #paint(text: string, colour: Colour | undefined): string {
    return colour && this.#display.colour ? `\u001b[${COLOUR_CODES[colour]}m${text}\u001b[0m` : text;
  }
}

/** A report of files has no context. */
export function writeContext(page: Page, context: string | undefined): void {
  if (context !== undefined) page.paragraph(0, context, { text: "Context:", colour: "dim" });
}

export function writeNotes(page: Page, notes: readonly string[]): void {
  for (const note of notes) page.paragraph(0, note, { text: "Note:", colour: "dim" });
}

function plain(text: string): string {
  return plainText(text, Infinity);
}

/** Cut in the middle, since pods differ at the end of their names. */
function shortened(text: string, width: number): string {
  if (text.length <= width) return text;
  const tail = Math.floor(width / 2);
  return `${text.slice(0, Math.max(0, width - tail - 1))}…${text.slice(text.length - tail)}`;
}

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let rest = text;
  while (rest.length > width) {
    const space = rest.lastIndexOf(" ", width);
    const end = space > 0 ? space : Math.max(1, width);
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return [...lines, rest];
}
