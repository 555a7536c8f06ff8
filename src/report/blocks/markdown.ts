// Markdown in which text from a cluster or a file stays text: it makes no link, mention, markup or table cell.
import { plainText } from "../../common/plain-text.ts";
import type { Label } from "../terminal.ts";
import type { Block, Code, Content, Report, Table } from "./block.ts";

/** The report is usually part of a page that has a title of its own, such as a pull request. */
const TOP_LEVEL = 2;

export function renderMarkdown(report: Report): string {
  const { context, errors = [], subpages = [] } = report;
  const parts = [
    heading(TOP_LEVEL, escaped(report.title)),
    context === undefined ? "" : labelled(context, { text: "Context:" }),
    ...errors.map((error) => labelled(error, { text: "Error:" })),
    ...bodyOf(report, TOP_LEVEL + 1),
    ...subpages.flatMap((one) => [heading(TOP_LEVEL + 1, escaped(one.title)), ...bodyOf(one, TOP_LEVEL + 2)]),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function bodyOf({ blocks, notes = [] }: Content, level: number): string[] {
  return [...partsOfAll(blocks, level), ...notes.map((note) => labelled(note, { text: "Note:" }))];
}

function partsOfAll(blocks: readonly Block[], level: number): string[] {
  return blocks.flatMap((block) => partsOf(block, level));
}

/** `level` is that of the next heading. */
function partsOf(block: Block, level: number): string[] {
  switch (block.kind) {
    case "section":
      return [heading(level, labelled(block.title, block.label)), ...partsOfAll(block.blocks, level + 1)];
    case "paragraph":
      return [labelled(block.text, block.label)];
    case "callout":
    case "fold":
      return partsOfAll(block.blocks, level);
    case "list":
      return [block.items.map(({ name, text }) => `- **${escaped(name)}**: ${escaped(text)}`).join("\n")];
    case "table":
      return [block.caption ? `**${escaped(block.caption)}**` : "", tableOf(block), escaped(block.legend ?? "")];
    case "code":
      return [escaped(block.note ?? ""), fenced(block)];
    case "figure":
    case "tiles":
    case "gap":
      return [];
    case "only":
      return block.medium === "document" ? partsOfAll(block.blocks, level) : [];
  }
}

function heading(level: number, markdown: string): string {
  return `${"#".repeat(level)} ${markdown}`;
}

function labelled(text: string, label: Label | undefined): string {
  return label ? `**${escaped(label.text)}** ${escaped(text)}` : escaped(text);
}

function tableOf({ columns, rows }: Table): string {
  const lines = [
    columns.map(({ title }) => escaped(title)),
    columns.map(() => "---"),
    ...rows.map((row) => row.map(({ text }) => escaped(text))),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function fenced({ language, lines }: Code): string {
  const code = lines.map((line) => line.replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, " ")).join("\n");
  const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

function escaped(text: string): string {
  return (
    plainText(text, Infinity)
      .replace(/[\\`*_[\]<>#|~&$]|:(?=\S)|(?<=www)\./gi, "\\$&")
      // GitHub finds mentions in the rendered text, where no backslash is left.
      .replaceAll("@", "@<!-- -->")
  );
}
