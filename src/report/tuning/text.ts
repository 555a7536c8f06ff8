import type { Points } from "../../common/peaks.ts";
import { momentText } from "../../common/time-text.ts";
import type { Chart } from "../../tuning/chart.ts";
import { writeContext, writeNotes } from "../check-report.ts";
import { writePatch } from "../patch.ts";
import { type Display, Page } from "../terminal.ts";
import type { Section, TuningDocument } from "./document.ts";
import { type Fleet, SHORT_LEGEND, shortRows, totalsText } from "./fleet.ts";

const BARS = "▁▂▃▄▅▆▇█";
const LABEL_WIDTH = 11;
const PEAK_WIDTH = 12;

export function tuningText({ context, fleet, sections }: TuningDocument, display: Display): string {
  const page = new Page(display);
  if (fleet) writeFleet(page, fleet);
  else for (const section of sections) writeSection(page, section, display);
  writeContext(page, context);
  return page.toString();
}

function writeFleet(page: Page, fleet: Fleet): void {
  const { answer, groups } = fleet;
  page.paragraph(0, answer);
  for (const group of groups) {
    page.gap();
    if (group.title) page.heading(group.title);
    page.table(0, shortRows(fleet, group));
    if (group.title) page.paragraph(0, totalsText(group.totals));
  }
  page.gap();
  if (groups.length > 0) page.paragraph(0, SHORT_LEGEND);
}

function writeSection(page: Page, section: Section, display: Display): void {
  const { destination, title, warnings, answer, background, chart, overloads, tables, edits, notes } = section;
  page.heading(title);
  for (const warning of warnings) page.paragraph(2, warning, { text: "Warning:", colour: "red" });
  for (const { option, text } of answer)
    page.paragraph(2, text, option ? { text: `${option}:`, colour: "bold" } : undefined);
  page.gap();
  if (background.length > 0) page.paragraph(2, background.join(" "));
  if (chart) {
    page.gap();
    page.verbatim(0, chartLines(chart, Math.min(100, display.width) - 2), {
      text: "Load and replicas",
      colour: "bold",
    });
  }
  for (const { caption, rows, legend } of [overloads ?? [], tables].flat()) {
    page.heading(caption);
    page.table(2, rows);
    if (legend) page.paragraph(2, legend);
  }
  for (const { title: edit, text, patches } of edits) {
    page.heading(edit);
    for (const sentence of text) page.paragraph(2, sentence);
    for (const patch of patches) writePatch(page, 2, patch, destination);
  }
  page.gap();
  writeNotes(page, notes);
}

/** A row of bars for each series. Each bar is the peak of its time, and all runs have one scale. */
function chartLines({ start, stepMs, loads, runs, heldOutFrom }: Chart, width: number): string[] {
  const length = loads[0]?.points.length ?? 0;
  const columns = Math.min(length, width - LABEL_WIDTH - PEAK_WIDTH);
  const peakOf = (points: Points): number => Math.max(...points.map((value) => value ?? -1));
  const row = (label: string, points: Points, top: number): string => {
    const bars = Array.from({ length: columns }, (_, column) => {
      const peak = peakOf(
        points.slice(Math.floor((column * length) / columns), Math.floor(((column + 1) * length) / columns)),
      );
      return peak < 0 ? " " : BARS[Math.max(0, Math.ceil((peak / top || 0) * BARS.length) - 1)];
    });
    return `${label.slice(0, LABEL_WIDTH - 1).padEnd(LABEL_WIDTH)}${bars.join("")} peak ${peakOf(points)}`;
  };
  const rowsOf = (series: "replicas" | "backlog" | "waitSeconds", title?: string): string[] => {
    const top = Math.max(...runs.map((run) => peakOf(run[series] ?? [])));
    const rows = runs.flatMap((run) => (run[series] ? row(run.name, run[series], top) : []));
    return title && rows.length > 0 ? [title, ...rows] : rows;
  };
  const [from, to] = [momentText(start), momentText(start + (length - 1) * stepMs)];
  const heldOutAt = heldOutFrom && Math.floor(((heldOutFrom - start) / stepMs / length) * columns);
  return [
    ...loads.map(({ name, points }) => row(name, points, peakOf(points))),
    ...rowsOf("replicas"),
    ...rowsOf("backlog", "Backlog, in messages"),
    ...rowsOf("waitSeconds", "Wait, in seconds"),
    ...(heldOutAt ? [" ".repeat(LABEL_WIDTH + heldOutAt) + "└ held out ".padEnd(columns - heldOutAt, "─")] : []),
    `${" ".repeat(LABEL_WIDTH)}${from} ${to.padStart(columns - from.length - 1)} UTC`,
  ];
}
