// An HPA's charts and their controls. Whatever a mouse can do here, a key and a tap can, and no swipe does anything.
import { formatSpan } from "../../../common/duration.ts";
import { pointsToJoin } from "../../../common/peaks.ts";
import { momentText } from "../../../common/time-text.ts";
import type { Chart } from "../../../tuning/chart.ts";
import { element } from "./elements.ts";
import { type Panel, sceneOf, TODAY } from "./panels.ts";
import { type Listener, Plot, type View } from "./plot.ts";

const PIXELS_PER_POINT = 3;
const FEWEST_POINTS = 12;

/** A hidden figure has no width, so a fleet's are drawn as they are opened. */
export function drawWhenShown(root: HTMLElement, index: number): void {
  let figure: Figure | undefined;
  let width = 0;
  new ResizeObserver(() => {
    if (root.clientWidth === 0 || root.clientWidth === width) return;
    width = root.clientWidth;
    // Drawing changes the height, which an observer may not do to what it observes.
    requestAnimationFrame(() => (figure ??= new Figure(root, `figure-${index}`)).draw());
  }).observe(root);
}

class Figure {
  readonly #root: HTMLElement;
  readonly #chart: Chart;
  readonly #length: number;
  readonly #caption = element("p", { className: "legend" });
  readonly #moment = element("p", { className: "moment" });
  readonly #panels = element("div", {
    tabIndex: 0,
    role: "group",
    ariaLabel: "Charts. The left and right arrow keys read their values.",
  });
  #plots: readonly Plot[] = [];
  #shadings: readonly string[] = [];
  #view: View;
  /** The chart's point that a click, a tap or a key has marked. It outlasts a zoom, and a mouse on its way to a button. */
  #mark: number | undefined;
  /** The panel whose peaks the keys mark. */
  #loadPanel: Panel | undefined;

  constructor(root: HTMLElement, name: string) {
    this.#root = root;
    this.#chart = JSON.parse(root.dataset.chart ?? "") as Chart;
    this.#length = this.#chart.loads[0]?.points.length ?? 0;
    this.#view = { from: 0, to: this.#length, each: 1 };
    const others = this.#chart.runs.map((run) => run.name).filter((run) => run !== TODAY);
    const first = others.find((run) => run !== "recorded") ?? others[0];
    const controls = element("div", { className: "controls" }, this.#chooser(name, others, first), this.#zoomButtons());
    root.append(controls, this.#caption, this.#moment, this.#panels);
    this.#compareWith(first);
    this.#panels.addEventListener("keydown", (event) => this.#onKey(event));
    // A screen reader is to hear the values for a key, and not for each move of a mouse.
    this.#panels.addEventListener("focus", () => (this.#panels.ariaLive = this.#moment.ariaLive = "polite"));
    this.#panels.addEventListener("blur", () => (this.#panels.ariaLive = this.#moment.ariaLive = null));
    for (const query of ["(prefers-color-scheme: dark)", "print"])
      matchMedia(query).addEventListener("change", () => this.draw());
  }

  draw({ from, to }: Pick<View, "from" | "to"> = this.#view): void {
    const { start, end, stepMs } = this.#chart;
    const width = this.#root.clientWidth;
    if (width === 0) return;
    const length = Math.min(this.#length, Math.max(FEWEST_POINTS, Math.round(to - from)));
    const first = Math.max(0, Math.min(this.#length - length, Math.round(from)));
    const each = pointsToJoin(length, stepMs, width / PIXELS_PER_POINT);
    this.#view = { from: first, to: first + length, each };
    for (const plot of this.#plots) plot.show(this.#view, width);
    const [since, until] = [first, first + length].map((point) => momentText(Math.min(end, start + point * stepMs)));
    this.#caption.textContent = [
      `From ${since} to ${until}, UTC. Each point is the peak of ${formatSpan(each * stepMs)}.`,
      ...this.#shadings,
    ].join(" ");
    this.#showValues(this.#markedIndex());
  }

  #compareWith(other: string | undefined): void {
    const scene = sceneOf(this.#chart, other);
    for (const plot of this.#plots) plot.destroy();
    const listener: Listener = {
      onHover: (index) => this.#showValues(index === undefined ? this.#markedIndex() : this.#clamped(index)),
      onClick: (index, panel) => this.#markPeak(index, panel),
      onDrag: (from, to) => this.draw({ from, to }),
    };
    this.#loadPanel = scene.panels.at(-1);
    this.#plots = scene.panels.map((panel) => new Plot(this.#chart, scene, panel, listener));
    this.#panels.append(...this.#plots.map((plot) => plot.element));
    this.#shadings = [
      ...(scene.overloaded ? [`Red marks the times in which "${scene.overloaded.name}" is overloaded.`] : []),
      ...(scene.heldOutFrom ? ["The grey days were held out of the search, to test its advice."] : []),
    ];
  }

  #chooser(name: string, others: readonly string[], first: string | undefined): HTMLElement | string {
    if (others.length === 0) return "";
    const choices = [...others, undefined].map((run) => {
      const onchange = (): void => {
        this.#compareWith(run);
        this.draw();
      };
      const radio = element("input", { type: "radio", name, checked: run === first, onchange });
      return element("label", {}, radio, run ?? "nothing");
    });
    return element("fieldset", {}, element("legend", {}, "Compare today's settings with"), ...choices);
  }

  #zoomButtons(): HTMLElement {
    const button = (label: string, onclick: () => void): HTMLElement => element("button", { onclick }, label);
    return element(
      "div",
      {},
      button("Zoom in", () => this.#zoom(1 / 3)),
      button("Zoom out", () => this.#zoom(3)),
      button("Earlier", () => this.#pan(-1 / 2)),
      button("Later", () => this.#pan(1 / 2)),
      button("Reset", () => this.#zoom(this.#length)),
    );
  }

  /** Around the point that is marked, or else the middle. */
  #zoom(factor: number): void {
    const { from, to } = this.#view;
    const middle = this.#markInView() ?? (from + to) / 2;
    const half = Math.max(FEWEST_POINTS, factor * (to - from)) / 2;
    this.draw({ from: middle - half, to: middle + half });
  }

  #pan(share: number): void {
    const { from, to } = this.#view;
    this.draw({ from: from + share * (to - from), to: to + share * (to - from) });
  }

  #onKey(event: KeyboardEvent): void {
    const [at, stride] = [this.#markedIndex() ?? -1, event.shiftKey ? 10 : 1];
    const index = { ArrowLeft: at - stride, ArrowRight: at + stride, Home: 0, End: Infinity }[event.key];
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#markPeak(index, this.#loadPanel);
  }

  /** A point that is drawn stands for several of the chart's. The highest is marked, so that a zoom closes in on it. */
  #markPeak(index: number, panel: Panel | undefined): void {
    const { from, to, each } = this.#view;
    const first = from + this.#clamped(index) * each;
    const heights = Array.from({ length: Math.min(each, to - first) }, (_, offset) =>
      Math.max(0, ...(panel?.lines ?? []).map(({ points }) => points[first + offset] ?? 0)),
    );
    this.#mark = first + heights.indexOf(Math.max(...heights));
    this.#showValues(this.#markedIndex());
  }

  #markInView(): number | undefined {
    const [{ from, to }, mark] = [this.#view, this.#mark];
    return mark !== undefined && mark >= from && mark < to ? mark : undefined;
  }

  /** Among the points that are drawn. */
  #markedIndex(): number | undefined {
    const mark = this.#markInView();
    return mark === undefined ? undefined : Math.floor((mark - this.#view.from) / this.#view.each);
  }

  #clamped(index: number): number {
    const { from, to, each } = this.#view;
    return Math.max(0, Math.min(Math.ceil((to - from) / each) - 1, index));
  }

  #showValues(index: number | undefined): void {
    const [{ from, each }, { start, stepMs }] = [this.#view, this.#chart];
    for (const plot of this.#plots) plot.point(index);
    this.#moment.textContent =
      index === undefined
        ? "Click, tap or use the arrow keys to mark a time."
        : `At ${momentText(start + (from + index * each) * stepMs)} UTC`;
  }
}
