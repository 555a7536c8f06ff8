// What a figure shows: today's settings against one other run.
import type { Points } from "../../../common/peaks.ts";
import type { Chart, ChartedRun } from "../../../tuning/chart.ts";

export interface Line {
  readonly name: string;
  /** A variable of page.css. */
  readonly colour: string;
  readonly points: Points;
}

export interface Panel {
  readonly title: string;
  readonly unit?: string;
  readonly lines: readonly Line[];
  /** The level above which the pods are overloaded. */
  readonly limit?: { readonly name: string; readonly value: number };
}

export interface Scene {
  readonly panels: readonly Panel[];
  readonly heldOutFrom?: number;
  /** For each of the chart's points, whether that run is overloaded in it. */
  readonly overloaded?: { readonly name: string; readonly points: readonly boolean[] };
}

export const TODAY = "current";

export function sceneOf(chart: Chart, other: string | undefined): Scene {
  const { loads, runs, maxWaitSeconds, mostUtilization, heldOutFrom } = chart;
  const shown = [TODAY, other].flatMap((wanted) => runs.filter(({ name }) => name === wanted));
  const linesOf = (series: "replicas" | "utilization" | "backlog" | "waitSeconds"): Line[] =>
    shown.flatMap((run) => (run[series] ? { name: run.name, colour: colourOf(run), points: run[series] } : []));
  const isCut = shown.some(({ utilization }) => utilization?.includes(mostUtilization));
  const cut = `. The top, ${mostUtilization}%, stands for that or more, or for no Ready pod`;
  const strain: Panel[] =
    maxWaitSeconds === undefined
      ? [
          {
            title: `Load on each pod, where 100% is its ceiling: the most that it can bear${isCut ? cut : ""}`,
            unit: "%",
            lines: linesOf("utilization"),
            limit: { name: "ceiling", value: 100 },
          },
        ]
      : [
          {
            title: "Wait of a message, in seconds",
            lines: linesOf("waitSeconds"),
            limit: { name: "late", value: maxWaitSeconds },
          },
          { title: "Backlog, in messages", lines: linesOf("backlog") },
        ];
  const ofLoad = loads.map(({ name, points }) => ({
    title: `Load: ${name === "cpu" ? "cores" : name}`,
    lines: [{ name: "load", colour: "muted", points }],
  }));
  const marked = shown.findLast(({ isOverloaded }) => isOverloaded);
  const strains = marked?.utilization ?? marked?.waitSeconds ?? [];
  return {
    panels: [{ title: "Replicas", lines: linesOf("replicas") }, ...strain, ...ofLoad],
    heldOutFrom: shown.some(({ sawHeldOut }) => sawHeldOut) ? undefined : heldOutFrom,
    overloaded: marked && { name: marked.name, points: strains.map((value) => (value ?? 0) > (maxWaitSeconds ?? 100)) },
  };
}

function colourOf({ name, isOverloaded }: ChartedRun): string {
  if (name === TODAY) return "current";
  return isOverloaded ? "alarm" : "other";
}
