import { escaped, patchBlocks, table } from "../markdown.ts";
import type { TuningDocument } from "./document.ts";

export function tuningMarkdown({ title, ranking, sections }: TuningDocument): string {
  const blocks = [
    `## ${escaped(title)}`,
    ...(ranking ? [table(ranking)] : []),
    ...sections.flatMap(({ namespace, title: hpa, summary, tables, edits, notes }) => [
      ...(ranking ? [`### ${escaped(hpa)}`] : []),
      summary.map(escaped).join(" "),
      ...tables.flatMap(({ caption, rows }) => [`**${caption}**`, table(rows)]),
      ...edits.flatMap(({ title: edit, patch }) => [
        `**${escaped(edit)}**`,
        ...(patch ? patchBlocks(patch, namespace) : []),
      ]),
      notes.map((note) => `- ${escaped(note)}`).join("\n"),
    ]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
