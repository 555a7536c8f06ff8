// One panel on a canvas. The figure decides which times it shows.
import uPlot from "uplot";
import { axisTop, joined } from "../../../common/peaks.ts";
import { momentText } from "../../../common/time-text.ts";
import type { Chart } from "../../../tuning/chart.ts";
import { element } from "./elements.ts";
import { type Panel, type Scene, TODAY } from "./panels.ts";

/** The chart's points from `from` up to `to`, of which `each` are drawn as one. */
export interface View {
  readonly from: number;
  readonly to: number;
  readonly each: number;
}

export interface Listener {
  /** Each index is among the points that are drawn. It is undefined once the pointer has left. */
  readonly onHover: (index: number | undefined) => void;
  readonly onClick: (index: number, panel: Panel) => void;
  readonly onDrag: (from: number, to: number) => void;
}

const HEIGHT = 190;
/** In pixels, so that even the shortest overload can be seen. */
const NARROWEST_MARK = 3;
const DAY_SECONDS = 86_400;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export class Plot {
  readonly element: HTMLElement;
  readonly #chart: Chart;
  readonly #panel: Panel;
  readonly #values: readonly HTMLElement[];
  readonly #spikeNote = element("span", { className: "spike" });
  readonly #plot: uPlot;
  #view: View = { from: 0, to: 0, each: 1 };
  #top = 1;

  constructor(chart: Chart, scene: Scene, panel: Panel, listener: Listener) {
    this.#chart = chart;
    this.#panel = panel;
    this.#values = panel.lines.map(() => element("b", {}));
    const keys = panel.lines.map(({ name, colour }, index) => {
      const key = element("span", { className: "key" }, `${name} `, this.#values[index] ?? "");
      key.style.setProperty("--key", `var(--${colour})`);
      return key;
    });
    this.element = element(
      "div",
      { className: "panel" },
      element("h3", {}, panel.title),
      element("p", {}, ...keys),
      this.#spikeNote,
    );
    const pointAt = (plot: uPlot, left: number): number =>
      (1000 * plot.posToVal(left, "x") - chart.start) / chart.stepMs;
    const hooks: uPlot.Hooks.Arrays = {
      drawClear: [(plot) => shade(plot, chart, scene)],
      draw: [(plot) => drawLimit(plot, panel)],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width > 0) listener.onDrag(pointAt(plot, left), pointAt(plot, left + width));
        },
      ],
    };
    const scales: uPlot.Scales = { y: { range: () => [0, 1.05 * this.#top] } };
    this.#plot = new uPlot({ ...optionsOf(panel), scales, hooks }, [[], ...panel.lines.map(() => [])], this.element);

    const { over } = this.#plot;
    // A point is drawn as a step from its own time onwards, so the one under the pointer is not always the nearest.
    const indexAt = ({ clientX }: MouseEvent): number =>
      Math.floor(
        (pointAt(this.#plot, clientX - over.getBoundingClientRect().left) - this.#view.from) / this.#view.each,
      );
    over.addEventListener("mousemove", (event) => listener.onHover(indexAt(event)));
    over.addEventListener("mouseleave", () => listener.onHover(undefined));
    // uPlot swallows the click that ends a drag.
    over.addEventListener("click", (event) => listener.onClick(indexAt(event), panel));
  }

  show(view: View, width: number): void {
    const { from, to, each } = view;
    const { start, stepMs } = this.#chart;
    const lines = this.#panel.lines.map(({ points }) => joined(points.slice(from, to), each));
    const times = (lines[0] ?? []).map((_, index) => (start + (from + index * each) * stepMs) / 1000);
    const peak = Math.max(...lines.flat().map((value) => value ?? 0));
    this.#view = view;
    this.#top = axisTop(lines, this.#panel.limit?.value) || 1;
    this.#spikeNote.textContent = this.#noteOn(peak);
    // A step is drawn from one point to the next, so the last needs an end.
    const ended = lines.map((points) => [...points, points.at(-1)]);
    this.#plot.batch(() => {
      this.#plot.setSize({ width, height: HEIGHT });
      this.#plot.setData([[...times, (start + to * stepMs) / 1000], ...ended]);
    });
  }

  /** Marks one of the points that are drawn, or none, and writes its values beside the lines' names. */
  point(index: number | undefined): void {
    const [times, ...lines] = this.#plot.data;
    const time = times[index ?? -1];
    this.#values.forEach((value, line) => {
      const amount = lines[line]?.[index ?? -1];
      const text = typeof amount === "number" ? amountText(amount, this.#panel) : "unknown";
      value.textContent = time === undefined ? "" : text;
    });
    this.#plot.over.style.setProperty("--point", `${time === undefined ? -1 : this.#plot.valToPos(time, "x")}px`);
    this.#plot.over.classList.toggle("pointed", time !== undefined);
  }

  destroy(): void {
    this.#plot.destroy();
    this.element.remove();
  }

  #noteOn(peak: number): string {
    const isCapped = peak === this.#panel.most;
    const height = amountText(peak, this.#panel) + (isCapped ? " or more, or no pod is Ready" : "");
    if (peak > this.#top) return `A spike goes off the top of this chart. Its peak is ${height}.`;
    return isCapped ? `At the top of this chart the load is ${height}.` : "";
  }
}

/** A percentage is never shortened, since "1K%" is hard to read. */
function amountText(amount: number, { unit }: Panel): string {
  return unit ? `${Number(amount.toPrecision(3))}${unit}` : COMPACT.format(amount);
}

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function optionsOf(panel: Panel): uPlot.Options {
  const axis = {
    stroke: () => colour("muted"),
    grid: { stroke: () => colour("line"), width: 1 },
    ticks: { show: false },
  };
  const tickText = (seconds: number, step: number): string =>
    momentText(1000 * seconds)
      .split(" ", step < DAY_SECONDS ? 2 : 1)
      .join("\n");
  return {
    width: 0,
    height: HEIGHT,
    padding: [16, 38, 0, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { setScale: false, dist: 10 } },
    axes: [
      {
        ...axis,
        size: 42,
        space: 85,
        values: (_plot, ticks, _axis, _space, step) => ticks.map((at) => tickText(at, step)),
      },
      { ...axis, size: 54, values: (_plot, ticks) => ticks.map((tick) => amountText(tick, panel)) },
    ],
    series: [
      {},
      ...panel.lines.map((line) => ({
        // Today's line shows around the other where they are the same.
        width: line.name === TODAY ? 2.75 : 1.25,
        stroke: () => colour(line.colour),
        paths: uPlot.paths.stepped?.({ align: 1 }),
        points: { show: false },
      })),
    ],
  };
}

function shade(plot: uPlot, { start, stepMs }: Chart, { heldOutFrom, overloaded }: Scene): void {
  const { ctx, bbox } = plot;
  const placeOf = (time: number): number =>
    Math.round(Math.min(bbox.left + bbox.width, Math.max(bbox.left, plot.valToPos(time / 1000, "x", true))));
  const right = bbox.left + bbox.width;
  ctx.save();
  if (heldOutFrom && placeOf(heldOutFrom) < right) {
    const left = placeOf(heldOutFrom);
    ctx.fillStyle = colour("held-out");
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
    label(plot, "held out", "muted", left, bbox.top);
  }
  ctx.fillStyle = colour("overloaded");
  overloaded?.points.forEach((isOver, index) => {
    const [from, to] = [placeOf(start + index * stepMs), placeOf(start + (index + 1) * stepMs)];
    if (isOver && to > bbox.left && from < right)
      ctx.fillRect(from, bbox.top, Math.max(NARROWEST_MARK * devicePixelRatio, to - from), bbox.height);
  });
  ctx.restore();
}

function drawLimit(plot: uPlot, { limit }: Panel): void {
  if (!limit) return;
  const { ctx, bbox } = plot;
  const top = plot.valToPos(limit.value, "y", true);
  ctx.save();
  ctx.strokeStyle = colour("text");
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([6 * devicePixelRatio, 4 * devicePixelRatio]);
  ctx.beginPath();
  ctx.moveTo(bbox.left, top);
  ctx.lineTo(bbox.left + bbox.width, top);
  ctx.stroke();
  label(plot, limit.name, "text", bbox.left + 4, top);
  ctx.restore();
}

function label({ ctx }: uPlot, text: string, colourName: string, left: number, bottom: number): void {
  ctx.fillStyle = colour(colourName);
  ctx.font = `${12 * devicePixelRatio}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "bottom";
  ctx.fillText(text, left, bottom - 2 * devicePixelRatio);
}
