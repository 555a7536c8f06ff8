// A chart for a terminal.
import type { Points } from "../../common/peaks.ts";
import { momentText } from "../../common/time-text.ts";
import type { Chart } from "../../tuning/chart.ts";

const BARS = "▁▂▃▄▅▆▇█";
const LABEL_WIDTH = 11;
const PEAK_WIDTH = 12;

/** A row of bars for each series. Each bar is the peak of its time, and all runs have one scale. */
export function chartLines({ start, stepMs, loads, runs, heldOutFrom }: Chart, width: number): string[] {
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
