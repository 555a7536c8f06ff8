import { toTimestamp } from "../../api/hpa-health.ts";
import type { Chart, Points } from "../../tuning/chart.ts";
import { writeNotes } from "../check-report.ts";
import { writePatch } from "../patch.ts";
import { type Display, Page } from "../terminal.ts";
import type { TuningDocument } from "./document.ts";

const BARS = "▁▂▃▄▅▆▇█";
const LABEL_WIDTH = 9;
const PEAK_WIDTH = 12;

export function tuningText({ ranking, sections }: TuningDocument, display: Display): string {
  const page = new Page(display);
  if (ranking) page.table(0, ranking);
  for (const { namespace, title, summary, chart, tables, edits, notes } of sections) {
    page.heading(title);
    for (const sentence of summary) page.paragraph(2, sentence);
    if (chart && !ranking) {
      page.gap();
      page.verbatim(0, chartLines(chart, Math.min(100, display.width) - 2), {
        text: "Load and replicas",
        colour: "bold",
      });
    }
    for (const { caption, rows } of ranking ? tables.slice(0, 1) : tables) {
      page.heading(caption);
      page.table(2, rows);
    }
    for (const { title: edit, patch } of edits) {
      page.heading(edit);
      if (patch) writePatch(page, 2, patch, namespace);
    }
    page.gap();
    writeNotes(page, notes);
  }
  return page.toString();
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
  const mostReplicas = Math.max(...runs.map(({ replicas }) => peakOf(replicas)));
  const [from = "", to = ""] = [start, start + (length - 1) * stepMs].map((time) =>
    toTimestamp(time).slice(0, 16).replace("T", " "),
  );
  const heldOutAt = heldOutFrom && Math.floor(((heldOutFrom - start) / stepMs / length) * columns);
  return [
    ...loads.map(({ name, points }) => row(name, points, peakOf(points))),
    ...runs.map(({ name, replicas }) => row(name, replicas, mostReplicas)),
    ...(heldOutAt ? [" ".repeat(LABEL_WIDTH + heldOutAt) + "└ held out ".padEnd(columns - heldOutAt, "─")] : []),
    `${" ".repeat(LABEL_WIDTH)}${from} ${to.padStart(columns - from.length - 1)} UTC`,
  ];
}
