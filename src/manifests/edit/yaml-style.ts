// Writes new values in the manner of the document that they go into.
import { type Document, isMap, isScalar, isSeq, type ParsedNode, stringify, visit, type YAMLMap } from "yaml";
import { isCollection, isList } from "../../changes/fields.ts";

export interface Style {
  readonly newline: string;
  readonly indent: number;
  /** Whether the dashes of a list stand further in than its key. */
  readonly indentSeq: boolean;
}

export const DEFAULT_STYLE: Style = { newline: "\n", indent: 2, indentSeq: true };

/** Kubernetes and Helm read YAML 1.1, in which `on` and `no` need quotes to be text. */
const AS_KUBERNETES_READS = {
  compat: "yaml-1.1",
  lineWidth: 0,
  blockQuote: "literal",
  aliasDuplicateObjects: false,
} as const;

export function styleOf(text: string, document: Document.Parsed): Style {
  let indent: number | undefined;
  let indentSeq: boolean | undefined;
  visit(document, {
    Map(_, map) {
      const column = columnAt(text, (map as YAMLMap.Parsed).range[0]);
      for (const { value } of (map as YAMLMap.Parsed).items) {
        if (isMap(value) && !value.flow) indent ??= columnAt(text, value.range[0]) - column;
        if (isSeq(value) && !value.flow) indentSeq ??= columnAt(text, value.range[0]) > column;
      }
    },
  });
  return {
    newline: /\r?\n/.exec(text)?.[0] ?? DEFAULT_STYLE.newline,
    indent: Math.max(2, indent ?? DEFAULT_STYLE.indent),
    indentSeq: indentSeq ?? DEFAULT_STYLE.indentSeq,
  };
}

export function lineStart(text: string, offset: number): number {
  return offset > 0 ? text.lastIndexOf("\n", offset - 1) + 1 : 0;
}

export function columnAt(text: string, offset: number): number {
  return text.slice(lineStart(text, offset), offset).replace("\uFEFF", "").length;
}

/** The lines of a mapping or a list, not yet indented. */
export function blockLines(value: unknown, { indent, indentSeq }: Style): string[] {
  // With a wider step the library pads after each dash, which hardly anyone writes.
  const lines = stringify(value, { ...AS_KUBERNETES_READS, indent, indentSeq: indentSeq || indent > 2 });
  return lines.trimEnd().split("\n");
}

/** On one line. */
export function flowText(value: unknown, isJson: boolean): string {
  if (isList(value)) return `[${value.map((item) => flowText(item, isJson)).join(", ")}]`;
  if (isCollection(value)) {
    const entries = Object.entries(value).map(([key, item]) => `${flowText(key, isJson)}: ${flowText(item, isJson)}`);
    return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
  }
  const isPlain = !isJson && typeof value === "string" && /^[\w./-]+$/.test(value);
  return isPlain ? stringify(value, AS_KUBERNETES_READS).trimEnd() : JSON.stringify(value);
}

/** A text keeps the quotes of the one that it replaces. */
export function inQuotesOf(old: ParsedNode, value: unknown): string | undefined {
  if (!isScalar(old) || typeof value !== "string") return undefined;
  if (old.type === "QUOTE_SINGLE" && /^[ -&(-~]*$/.test(value)) return `'${value}'`;
  return old.type === "QUOTE_DOUBLE" ? JSON.stringify(value) : undefined;
}
