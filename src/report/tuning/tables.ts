// The tables of one HPA's report.
import type { Advice } from "../../commands/tuning/advice.ts";
import type { Replayed } from "../../commands/tuning/replay-hpa.ts";
import { formatSpan } from "../../common/duration.ts";
import { momentText } from "../../common/time-text.ts";
import type { Score } from "../../simulation/score.ts";
import type { PastChange } from "../../tuning/past/changes.ts";
import { table, type Table } from "../blocks/block.ts";

type Column = readonly [name: string, score: Score | undefined];

export function tuneTables({ review, options }: Advice): Table[] {
  if (!review) return [];
  const { recorded, current } = review;
  const whole: Column[] = [
    ["recorded", recorded],
    ["current", current],
    ...options.map(({ goal, score }) => [goal, score] as const),
  ];
  const tested = options.filter(({ sawHeldOut }) => !sawHeldOut);
  const heldOut = scoreRows([
    ["current", tested[0]?.heldOut.current],
    ...tested.map(({ goal, heldOut: { proposed } }) => [goal, proposed] as const),
  ]);
  return [
    scoreTable("The whole history", whole),
    ...(tested.length > 0 ? [table(heldOut, { caption: "The held-out part, which the search did not see" })] : []),
    ...(review.pastChanges.length > 0 ? [pastChangesTable(review.pastChanges, isQueue(whole))] : []),
  ];
}

const MOST_PAST_CHANGES = 10;

function pastChangesTable(all: readonly PastChange[], ofQueue: boolean): Table {
  const latest = all.slice(-MOST_PAST_CHANGES);
  const hours = (amount: number): string => amount.toFixed(1);
  const header = [
    "At, UTC",
    "Verdict",
    "Cores saved",
    ofQueue ? "Hours late" : "Hours above ceiling",
    "With the old settings",
  ];
  const rows = latest.map(({ time, verdict, saving, hoursAboveCeiling, earlierHoursAboveCeiling }) => [
    momentText(time),
    verdict,
    saving.cores?.toFixed(2) ?? "-",
    hours(hoursAboveCeiling),
    hours(earlierHoursAboveCeiling),
  ]);
  return table([header, ...rows], {
    caption: all.length > latest.length ? `The last ${latest.length} of ${all.length} changes` : "Past changes",
    legend: [
      ...latest.map(({ time, changes }) => `${momentText(time)}: ${changes.join("; ")}.`),
      "Each change is compared with a replay of the settings before it, on the load that came after it.",
    ].join(" "),
  });
}

export function replayTable({ runs }: Replayed): Table {
  return scoreTable(
    "Scores",
    runs.map(({ name, score }) => [name, score]),
  );
}

export function overloadTable({ overloads, runs, chart, factor }: Replayed): Table[] {
  if (!overloads?.count) return [];
  const { count, longest } = overloads;
  const settings = runs.at(-1)?.name === "proposed" ? "the proposed settings" : "today's settings";
  const which = count > longest.length ? `The ${longest.length} longest of ${count} overloads` : "The overloads";
  const limit = chart.maxWaitSeconds;
  const peakText = (peak: number | undefined): string => {
    if (limit === undefined) return peak === undefined ? "no Ready pod" : `${Math.round(100 * peak)}%`;
    return peak === undefined ? "-" : formatSpan(1000 * peak * limit);
  };
  const header = [
    "From, UTC",
    "Until",
    ...(limit === undefined ? ["Overloaded for", "Peak, of the ceiling"] : ["Late for", "Longest wait"]),
  ];
  const rows = longest.map(({ from, to, overloadedMs, peak }) => [
    momentText(from),
    momentText(to),
    formatSpan(overloadedMs),
    peakText(peak),
  ]);
  const caption = `${which} under ${settings}${factor === 1 ? "" : `, at ${factor} × the load`}`;
  const legend = "Overloads that are less than ten minutes apart count as one, without the time between them.";
  return [table([header, ...rows], { caption, legend })];
}

function scoreTable(caption: string, columns: readonly Column[]): Table {
  const hasRecording = columns.some(([name, score]) => name === "recorded" && score);
  const legend = [
    `${hasRecording ? '"recorded" is what happened, and ' : ""}"current" is the replay of today's settings.`,
    isQueue(columns)
      ? "Hours late is the time in which the oldest message had waited too long."
      : "The ceiling is the most load that a pod can handle.",
    ...(columns.some(([, score]) => score && score.hoursAboveCeiling > 0 && (score.peakOfCeiling ?? Infinity) <= 1)
      ? ["The peak does not count an overload at the very start, or a time in which no pod is Ready."]
      : []),
    "A reversal is a scale-down that follows a scale-up, or the other way round.",
  ];
  return table(scoreRows(columns), { caption, legend: legend.join(" ") });
}

function isQueue(columns: readonly Column[]): boolean {
  return columns.some(([, score]) => score?.waitP95Seconds !== undefined);
}

function scoreRows(columns: readonly Column[]): string[][] {
  const scored = columns.flatMap(([name, score]) => (score ? { name, score } : []));
  const row = (
    label: string,
    measure: keyof Score,
    digits = (scored[0]?.score[measure] ?? 0) < 100 ? 2 : 0,
  ): string[][] => {
    const cells = scored.map(({ score }) => score[measure]?.toFixed(digits));
    return cells.some(Boolean) ? [[label, ...cells.map((cell) => cell ?? "-")]] : [];
  };
  return [
    ["", ...scored.map(({ name }) => name)],
    ...row("Replica-hours", "replicaHours"),
    ...row("Core-hours", "coreHours"),
    ...row("Memory GiB-hours", "memoryGibHours"),
    ...row("Median wait, seconds", "waitMedianSeconds", 0),
    ...row("95th percentile wait, seconds", "waitP95Seconds", 0),
    ...row(isQueue(columns) ? "Hours late" : "Hours above ceiling", "hoursAboveCeiling", 2),
    ...row("Peak, × the ceiling", "peakOfCeiling", 2),
    ...row("Hours at max", "hoursAtMax", 2),
    ...row("Reversals", "reversals", 0),
  ];
}
