// A chart for a terminal.
import { axisTop, type Points } from "../../common/peaks.ts";
import { momentText } from "../../common/time-text.ts";
import type { Chart } from "../../tuning/chart.ts";

const BARS = "▁▂▃▄▅▆▇█";
const OFF_THE_SCALE = "↑";
const LABEL_WIDTH = 11;
const PEAK_WIDTH = 12;

/** A row of bars for each series. Each bar is the peak of its time, and all runs have one scale. */
export function chartLines({ start, stepMs, loads, runs, heldOutFrom }: Chart, width: number): string[] {
  const length = loads[0]?.points.length ?? 0;
  const columns = Math.min(length, width - LABEL_WIDTH - PEAK_WIDTH);
  const peakOf = (points: Points): number => Math.max(...points.map((value) => value ?? -1));
  const barsOf = (points: Points): Points =>
    Array.from({ length: columns }, (_, column) => {
      const [from, to] = [column, column + 1].map((edge) => Math.floor((edge * length) / columns));
      const peak = peakOf(points.slice(from, to));
      return peak < 0 ? null : peak;
    });
  const onOneScale = (series: readonly { readonly name: string; readonly points: Points }[]): string[] => {
    const top = axisTop(series.map(({ points }) => barsOf(points)));
    return series.map(({ name, points }) => {
      const bars = barsOf(points).map((peak) => barOf(peak, top));
      return `${name.slice(0, LABEL_WIDTH - 1).padEnd(LABEL_WIDTH)}${bars.join("")} peak ${peakOf(points)}`;
    });
  };
  const rowsOf = (series: "replicas" | "backlog" | "waitSeconds", title?: string): string[] => {
    const rows = onOneScale(runs.flatMap((run) => (run[series] ? { name: run.name, points: run[series] } : [])));
    return title && rows.length > 0 ? [title, ...rows] : rows;
  };
  const [from, to] = [momentText(start), momentText(start + (length - 1) * stepMs)];
  const heldOutAt = heldOutFrom && Math.floor(((heldOutFrom - start) / stepMs / length) * columns);
  return [
    ...loads.flatMap((load) => onOneScale([load])),
    ...rowsOf("replicas"),
    ...rowsOf("backlog", "Backlog, in messages"),
    ...rowsOf("waitSeconds", "Wait, in seconds"),
    ...(heldOutAt ? [" ".repeat(LABEL_WIDTH + heldOutAt) + "└ held out ".padEnd(columns - heldOutAt, "─")] : []),
    `${" ".repeat(LABEL_WIDTH)}${from} ${to.padStart(columns - from.length - 1)} UTC`,
  ];
}

function barOf(value: number | null, top: number): string {
  if (value === null) return " ";
  return value > top ? OFF_THE_SCALE : BARS.charAt(Math.max(0, Math.ceil((value / top || 0) * BARS.length) - 1));
}
