// A review of several HPAs, as one row for each.
import type { Advice } from "../../commands/tuning/advice.ts";
import type { Review, Reviewed, Totals } from "../../commands/tuning/tune-hpas.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, formatShare } from "../../common/phrases.ts";
import { adviceWords } from "./sentences/advice.ts";
import type { Rows } from "./tables.ts";

export interface Fleet {
  /** The answer, in whole sentences. */
  readonly answer: string;
  readonly totals: Totals;
  /** Those that are at risk or have a fault. */
  readonly urgent: readonly { readonly section: number; readonly name: string; readonly text: string }[];
  /** The label of --group-by. */
  readonly label?: string;
  /** One for each of its values, or one without a title. None where no HPA was selected. */
  readonly groups: readonly Group[];
}

export interface Group {
  readonly title?: string;
  readonly totals: Totals;
  readonly rows: readonly { readonly section: number; readonly cells: readonly Cell[] }[];
}

export interface Cell {
  readonly text: string;
  /** What a number sorts by. */
  readonly amount?: number;
  readonly isAlarming?: boolean;
}

interface Column {
  /** For a terminal. */
  readonly short: string;
  readonly title: string;
  readonly isNumber?: true;
  /** A narrow screen does without it. */
  readonly isMinor?: true;
  readonly cellOf: (item: Reviewed) => Cell;
}

export const COLUMNS: readonly Column[] = [
  { short: "HPA", title: "HPA", cellOf: (item) => ({ text: keyOf(item) }) },
  {
    short: "RISK",
    title: "At risk",
    isNumber: true,
    cellOf: ({ atRisk, shareAboveCeiling: amount = 0 }) =>
      atRisk ? { text: formatShare(amount), amount, isAlarming: true } : NONE,
  },
  {
    short: "CORES",
    title: "Cores requested",
    isNumber: true,
    isMinor: true,
    cellOf: ({ usage }) => amountCell(usage?.requestedCores),
  },
  {
    short: "USED",
    title: "Cores used",
    isNumber: true,
    isMinor: true,
    cellOf: ({ usage }) => amountCell(usage?.usedCores),
  },
  {
    short: "AT MIN",
    title: "Time at min",
    isNumber: true,
    isMinor: true,
    cellOf: (item) => shareCell(item, "hoursAtMin"),
  },
  {
    short: "AT MAX",
    title: "Time at max",
    isNumber: true,
    isMinor: true,
    cellOf: (item) => shareCell(item, "hoursAtMax"),
  },
  { short: "SAVES", title: "Cores to save", isNumber: true, cellOf: savingCell },
  { short: "ADVICE", title: "Advice", cellOf: adviceCell },
];

export const SHORT_LEGEND =
  "RISK is the time above the ceiling, the most load that a pod can bear. CORES are the requested ones, and SAVES counts those. For the details: hpa-health tune NAME.";

const NONE: Cell = { text: "-" };

export function fleetOf({ items, totals, groups }: Review): Fleet {
  if (items.length === 0) {
    const answer =
      "No HPA was selected, so there is nothing to tune. Check the namespace and the selector, or pass -A.";
    return { answer, totals, urgent: [], groups: [] };
  }
  const rowsOf = (value: string | undefined): Group["rows"] =>
    items.flatMap((item, section) =>
      item.group === value ? { section, cells: COLUMNS.map(({ cellOf }) => cellOf(item)) } : [],
    );
  return {
    answer: [totalsText(totals), ...caveatsOf(items)].join(" "),
    totals,
    urgent: items.flatMap((item, section) => {
      const text = [riskText(item), adviceWords(item).harm, faultText(item)].filter(Boolean).join(" ");
      return text ? { section, name: keyOf(item), text } : [];
    }),
    label: groups?.[0]?.label,
    groups: groups?.map(({ label, value, ...sums }) => ({
      title: value === undefined ? `No label ${label}` : `${label}=${value}`,
      totals: sums,
      rows: rowsOf(value),
    })) ?? [{ totals, rows: rowsOf(undefined) }],
  };
}

export function shortRows({ rows }: Group): Rows {
  return [COLUMNS.map(({ short }) => short), ...rows.map(({ cells }) => cells.map(({ text }) => text))];
}

export function faultText({ health: { state, reason } }: Advice): string | undefined {
  return state === "Failing" || state === "Degraded"
    ? `It is ${state} with ${reason}; hpa-health explain has the fix.`
    : undefined;
}

function riskText({ atRisk, shareAboveCeiling = 0, review, recommendedOption: option }: Reviewed): string | undefined {
  if (!atRisk) return undefined;
  const state = review?.current.waitP95Seconds === undefined ? "Its pods are overloaded" : "Its messages are late";
  const advice = option ? ` Set ${option.changes.join("; ")}.` : "";
  return `${state} ${formatShare(shareAboveCeiling)} of the time.${advice}`;
}

function caveatsOf(items: readonly Reviewed[]): string[] {
  const coarse = items.filter(({ search, options }) => search?.coarseRows && options.length > 0).length;
  return [
    ...(items.some(({ options }) => options.length > 1)
      ? ["An HPA's options are alternatives, and the recommended one is counted."]
      : []),
    ...(items.some(({ atRisk }) => atRisk) ? ["What it costs to end a risk is counted too."] : []),
    ...(coarse > 0 ? [`The advice for ${count(coarse, "HPA")} rests on a history that hides short bursts.`] : []),
  ];
}

function adviceCell(item: Reviewed): Cell {
  return { text: adviceText(item), isAlarming: faultText(item) !== undefined };
}

function adviceText({ atRisk, obstacle, options, recommendedOption, search }: Reviewed): string {
  if (recommendedOption) return recommendedOption.changes.join("; ");
  if (obstacle) return `cannot tell: ${obstacle.cause}`;
  if (search?.mayChange === false) return "none is wanted";
  if (atRisk) return "no setting helps";
  if (search?.recentChangeAt !== undefined) return "too early after a change";
  if (search?.daysToShrink !== undefined) return "too early to size it";
  return options[0] ? `optional: ${options[0].changes.join("; ")}` : "keep as is";
}

function shareCell({ usage }: Reviewed, measure: "hoursAtMin" | "hoursAtMax"): Cell {
  if (!usage?.hours) return NONE;
  const amount = usage[measure] / usage.hours;
  return { text: `${Math.round(100 * amount)}%`, amount };
}

function savingCell({ recommendedOption }: Reviewed): Cell {
  if (!recommendedOption) return NONE;
  const { cores, memoryGib = 0, replicaHours } = recommendedOption.saving;
  if (cores === undefined) return { text: `${replicaHours.toFixed(0)} pod-hours`, amount: 0 };
  // Fewer, larger pods save memory and no cores.
  const main =
    Math.abs(cores) < 0.1 && Math.abs(memoryGib) >= 0.5
      ? { saved: memoryGib, unit: " GiB" }
      : { saved: cores, unit: "" };
  return { text: `${main.saved < 0 ? "costs " : ""}${amountText(Math.abs(main.saved))}${main.unit}`, amount: cores };
}

export function amountCell(amount: number | undefined): Cell {
  return amount === undefined ? NONE : { text: amountText(amount), amount };
}

export function amountText(value: number): string {
  return value.toFixed(Math.abs(value) < 1 ? 2 : 1);
}

export function totalsText({
  hpas,
  atRisk,
  cannotTell,
  requestedCores,
  usedCores,
  savedCores,
  savedMemoryGib,
}: Totals): string {
  const clause = (verb: string, sign: number): string | [] => {
    const amounts = Object.entries({ cores: sign * savedCores, GiB: sign * savedMemoryGib })
      .filter(([, amount]) => amount >= 0.005)
      .map(([unit, amount]) => `${amountText(amount)} ${unit}`);
    return amounts.length > 0 ? `${verb} ${amounts.join(" and ")}` : [];
  };
  const clauses = [clause("saves", 1), clause("costs another", -1)].flat();
  return [
    `${count(hpas, "HPA")}: ${atRisk} at risk${cannotTell > 0 ? `, and ${cannotTell} for which we cannot tell` : ""}.`,
    ...(requestedCores > 0
      ? [`They request ${amountText(requestedCores)} cores and use ${amountText(usedCores)}.`]
      : []),
    ...(clauses.length > 0 ? [`The advice ${clauses.join(" and ")}.`] : []),
  ].join(" ");
}
