import { contextBlocks, escaped, patchBlocks, table } from "../markdown.ts";
import type { Section, TuningDocument } from "./document.ts";
import { type Fleet, SHORT_LEGEND, shortRows, totalsText } from "./fleet.ts";

export function tuningMarkdown({ title, context, fleet, sections }: TuningDocument): string {
  const blocks = [
    `## ${escaped(title)}`,
    ...contextBlocks(context),
    ...(fleet ? fleetBlocks(fleet) : []),
    ...sections.flatMap((section) => [fleet ? `### ${escaped(section.title)}` : "", ...sectionBlocks(section)]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function fleetBlocks(fleet: Fleet): string[] {
  const { answer, urgent, groups } = fleet;
  return [
    escaped(answer),
    urgent.map(({ name, text }) => `- **${escaped(name)}**: ${escaped(text)}`).join("\n"),
    ...groups.flatMap((group) =>
      group.title
        ? [`**${escaped(group.title)}**`, table(shortRows(fleet, group)), escaped(totalsText(group.totals))]
        : table(shortRows(fleet, group)),
    ),
    groups.length > 0 ? escaped(SHORT_LEGEND) : "",
  ];
}

function sectionBlocks(section: Section): string[] {
  const { destination, warnings, answer, background, overloads, tables, edits, notes } = section;
  return [
    ...warnings.map((warning) => `**Warning:** ${escaped(warning)}`),
    ...answer.map(({ option, text }) => (option ? `**${option}:** ` : "") + escaped(text)),
    background.map(escaped).join(" "),
    ...[overloads ?? [], tables]
      .flat()
      .flatMap(({ caption, rows, legend = "" }) => [`**${caption}**`, table(rows), escaped(legend)]),
    ...edits.flatMap(({ title, text, patches }) => [
      `**${escaped(title)}**`,
      text.map(escaped).join(" "),
      ...patches.flatMap((patch) => patchBlocks(patch, destination)),
    ]),
    notes.map((note) => `- ${escaped(note)}`).join("\n"),
  ];
}
