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
  /** This value stands for itself or more, or for a time without a Ready pod. */
  readonly most?: number;
}

export interface Scene {
  readonly panels: readonly Panel[];
  readonly heldOutFrom?: number;
  /** For each of the chart's points, whether that run is overloaded in it. */
  readonly overloaded?: { readonly name: string; readonly points: readonly boolean[] };
}

export const TODAY = "current";

export function sceneOf(chart: Chart, other: string | undefined): Scene {
  const { loads, runs, maxWaitSeconds, mostUtilization, heldOutFrom, factor = 1 } = chart;
  const shown = [TODAY, other].flatMap((wanted) => runs.filter(({ name }) => name === wanted));
  const linesOf = (series: "replicas" | "utilization" | "backlog" | "waitSeconds"): Line[] =>
    shown.flatMap((run) => (run[series] ? { name: run.name, colour: colourOf(run), points: run[series] } : []));
  const strain: Panel[] =
    maxWaitSeconds === undefined
      ? [
          {
            title: "Load on each pod, where 100% is its ceiling: the most that it can handle",
            unit: "%",
            lines: linesOf("utilization"),
            limit: { name: "ceiling", value: 100 },
            most: mostUtilization,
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
    title: `Load: ${unitOf(name, chart)}${factor === 1 ? "" : `, multiplied by ${factor}`}`,
    lines: [{ name: "load", colour: "muted", points }],
  }));
  const overloadsOf = ({ utilization, waitSeconds }: ChartedRun): boolean[] =>
    (utilization ?? waitSeconds ?? []).map((value) => (value ?? 0) > (maxWaitSeconds ?? 100));
  // A run that is at risk comes first, but even a short overload is marked.
  const marked =
    shown.findLast(({ isOverloaded }) => isOverloaded) ?? shown.findLast((run) => overloadsOf(run).includes(true));
  return {
    panels: [{ title: "Replicas", lines: linesOf("replicas") }, ...strain, ...ofLoad],
    heldOutFrom: shown.some(({ sawHeldOut }) => sawHeldOut) ? undefined : heldOutFrom,
    overloaded: marked && { name: marked.name, points: overloadsOf(marked) },
  };
}

function unitOf(load: string, { maxWaitSeconds }: Chart): string {
  if (load === "arrivals" && maxWaitSeconds !== undefined) return "messages that arrive each second";
  return load === "cpu" ? "cores" : load;
}

function colourOf({ name, isOverloaded }: ChartedRun): string {
  if (name === TODAY) return "current";
  return isOverloaded ? "alarm" : "other";
}
