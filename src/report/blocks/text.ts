// A report for a terminal.
import { type Display, Page, writeContext, writeNotes } from "../terminal.ts";
import type { Block, Report, Section, Table } from "./block.ts";
import { chartLines } from "./text-chart.ts";

const INDENT = 2;
const WIDEST_CHART = 100;

export function renderText({ blocks, context, notes = [] }: Report, display: Display): string {
  const page = new Page(display);

  function write(block: Block, indent: number): void {
    switch (block.kind) {
      case "section":
        return writeSection(block, indent);
      case "paragraph":
        return page.paragraph(indent, block.text, block.label);
      case "callout":
        writeAll(block.blocks, indent + INDENT);
        return page.gap();
      case "list":
        return block.items.forEach(({ name, text }) => page.paragraph(indent, `${name}: ${text}`, { text: "-" }));
      case "table":
        return writeTable(block, indent);
      case "code":
        return page.verbatim(
          Math.max(INDENT, indent),
          block.lines,
          { text: `${block.label}:`, colour: "bold" },
          block.note,
        );
      case "figure": {
        const lines = chartLines(block.chart, Math.min(WIDEST_CHART, display.width) - indent - INDENT);
        page.gap();
        return page.verbatim(indent, lines, { text: "Load and replicas", colour: "bold" });
      }
      case "gap":
        return page.gap();
      case "tiles":
        return;
      case "fold":
        return writeAll(block.blocks, indent);
      case "only":
        return writeAll(block.medium === "terminal" ? block.blocks : [], indent);
    }
  }

  function writeAll(all: readonly Block[], indent: number): void {
    for (const block of all) write(block, indent);
  }

  function writeSection({ title, label, blocks: body }: Section, indent: number): void {
    page.gap();
    if (label) page.paragraph(indent, title, label);
    else page.heading(title);
    writeAll(body, indent + INDENT);
    if (body.length > 0) page.gap();
  }

  function writeTable({ caption, columns, rows, legend }: Table, indent: number): void {
    const margin = caption === undefined ? indent : indent + INDENT;
    if (caption !== undefined) page.heading(caption);
    const header = columns.map(({ title, short }) => short ?? title);
    page.table(margin, [header, ...rows.map((row) => row.map(({ text }) => text))]);
    if (legend) page.paragraph(margin, legend);
    page.gap();
  }

  writeAll(blocks, 0);
  writeContext(page, context);
  writeNotes(page, notes);
  return page.toString();
}
