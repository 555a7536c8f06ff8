// What every report is made of, whatever its format. Blocks hold raw text, and each renderer escapes it.
import type { Patch } from "../../api/hpa-health.ts";
import type { Destination } from "../../changes/destination.ts";
import type { Chart } from "../../tuning/chart.ts";
import { type Way, waysOf } from "../patch.ts";
import type { Label } from "../terminal.ts";

export interface Report extends Content {
  /** The kubeconfig context of the cluster that was read. A report of files has none. */
  readonly context?: string;
  /** A terminal leaves them out, since the command prints them on standard error. */
  readonly errors?: readonly string[];
  /** HTML shows one at a time, behind a link. Markdown appends them, and a terminal leaves them out. */
  readonly subpages?: readonly Subpage[];
}

export interface Content {
  /** It heads a document. A terminal leaves it out. */
  readonly title: string;
  readonly blocks: readonly Block[];
  readonly notes?: readonly string[];
}

export interface Subpage extends Content {
  readonly id: string;
}

export type Block = Section | Paragraph | Callout | List | Table | Code | Figure | Tiles | Fold | OnlyIn | Gap;

/** A heading, and what belongs under it. */
export interface Section {
  readonly kind: "section";
  readonly title: string;
  /** Such as a state or a verdict, before the title. */
  readonly label?: Label;
  /** For links to it. */
  readonly id?: string;
  readonly blocks: readonly Block[];
}

export interface Paragraph {
  readonly kind: "paragraph";
  readonly text: string;
  readonly label?: Label;
}

/** The answer, which HTML sets in a box. */
export interface Callout {
  readonly kind: "callout";
  readonly isAlarming: boolean;
  readonly blocks: readonly Block[];
}

export interface List {
  readonly kind: "list";
  /** `link` is the id of a section or a subpage. */
  readonly items: readonly { readonly name: string; readonly text: string; readonly link?: string }[];
}

export interface Table {
  readonly kind: "table";
  readonly caption?: string;
  readonly columns: readonly Column[];
  /** The first cell names the row. */
  readonly rows: readonly (readonly Cell[])[];
  /** What its words mean, in whole sentences. */
  readonly legend?: string;
  readonly isSortable?: boolean;
}

export interface Column {
  readonly title: string;
  /** For a terminal, in place of the title. */
  readonly short?: string;
  readonly isNumber?: boolean;
  /** A narrow screen does without it. */
  readonly isMinor?: boolean;
}

export interface Cell {
  readonly text: string;
  /** What a number sorts by. */
  readonly amount?: number;
  readonly isAlarming?: boolean;
  /** The id of a section or a subpage. */
  readonly link?: string;
}

/** Lines to copy, which are never wrapped. */
export interface Code extends Way {
  readonly kind: "code";
}

/** Markdown leaves it out. */
export interface Figure {
  readonly kind: "figure";
  readonly chart: Chart;
}

/** Large figures that repeat what a paragraph says, so only HTML shows them. */
export interface Tiles {
  readonly kind: "tiles";
  readonly tiles: readonly { readonly figure: string; readonly meaning: string; readonly isAlarming?: boolean }[];
}

/** HTML shows its blocks on request. The other formats always do. */
export interface Fold {
  readonly kind: "fold";
  readonly summary: string;
  readonly blocks: readonly Block[];
}

/** A document is Markdown or HTML. */
export interface OnlyIn {
  readonly kind: "only";
  readonly medium: "terminal" | "document";
  readonly blocks: readonly Block[];
}

/** An empty line in a terminal. A document has space between all paragraphs. */
export interface Gap {
  readonly kind: "gap";
}

export const GAP: Gap = { kind: "gap" };

export function section(title: string, blocks: readonly Block[] = [], label?: Label): Section {
  return { kind: "section", title, blocks, label };
}

export function paragraph(text: string, label?: Label): Paragraph {
  return { kind: "paragraph", text, label };
}

export function callout(blocks: readonly Block[], isAlarming = false): Callout {
  return { kind: "callout", isAlarming, blocks };
}

export function fold(summary: string, blocks: readonly Block[]): Fold {
  return { kind: "fold", summary, blocks };
}

export function onlyIn(medium: OnlyIn["medium"], ...blocks: readonly Block[]): OnlyIn {
  return { kind: "only", medium, blocks };
}

/** The first row is the header. A column in which every cell starts like a number is aligned as numbers are. */
export function table(
  [header = [], ...rows]: readonly (readonly string[])[],
  words: Pick<Table, "caption" | "legend"> = {},
): Table {
  const isNumber = (column: number): boolean => column > 0 && rows.every((row) => /^[\d≤≥?-]/.test(row[column] ?? ""));
  return {
    kind: "table",
    columns: header.map((title, column) => ({ title, isNumber: isNumber(column) })),
    rows: rows.map((row) => row.map((text) => ({ text }))),
    ...words,
  };
}

/** Every form of the patch: the command that applies it, and the YAML for Git. */
export function patchBlocks(patch: Patch, to: Destination): Code[] {
  return waysOf(patch, to).map((way) => ({ kind: "code", ...way }));
}
