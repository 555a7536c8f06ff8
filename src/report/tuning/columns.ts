// The columns of a fleet's table, after that of the HPA's name.
import type { Advice } from "../../commands/tuning/advice.ts";
import type { Reviewed } from "../../commands/tuning/review.ts";
import { formatShare } from "../../common/phrases.ts";
import { amountText, moneyText } from "../amounts.ts";
import type { Cell, Column } from "../blocks/block.ts";

export interface FleetColumn extends Column {
  /** It is left out where no HPA has an amount in it. */
  readonly isOptional?: true;
  readonly cellOf: (item: Reviewed) => Cell;
}

const COLUMNS: readonly FleetColumn[] = [
  {
    short: "RISK",
    title: "At risk",
    isNumber: true,
    cellOf: riskCell,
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
  { short: "SAVES", title: "Cores to save", isNumber: true, cellOf: coresCell },
  {
    short: "GIB",
    title: "GiB to save",
    isNumber: true,
    isMinor: true,
    isOptional: true,
    cellOf: ({ recommendedOption }) => savingCell(recommendedOption?.saving.memoryGib),
  },
  {
    short: "MONEY",
    title: "Money to save",
    isNumber: true,
    isMinor: true,
    isOptional: true,
    cellOf: ({ recommendedOption }) => savingCell(recommendedOption?.saving.money, moneyText),
  },
  { short: "ADVICE", title: "Advice", cellOf: adviceCell },
];

const NONE: Cell = { text: "-" };

export function columnsFor(items: readonly Reviewed[]): FleetColumn[] {
  return COLUMNS.filter(({ isOptional, cellOf }) => !isOptional || items.some((item) => cellOf(item).amount));
}

export function faultText({ health: { state, reason } }: Advice): string | undefined {
  return state === "Failing" || state === "Degraded"
    ? `It is ${state} with ${reason}; hpa-health explain has the fix.`
    : undefined;
}

function riskCell({ atRisk, review, shareAboveCeiling: amount = 0 }: Reviewed): Cell {
  if (atRisk) return { text: formatShare(amount), amount, isAlarming: true };
  // Without a replay it is not known to be safe either.
  return review ? NONE : { text: "?" };
}

function adviceCell(item: Reviewed): Cell {
  return { text: adviceText(item), isAlarming: faultText(item) !== undefined };
}

export function adviceText({ atRisk, obstacle, options, recommendedOption, search }: Reviewed): string {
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

function coresCell({ recommendedOption }: Reviewed): Cell {
  if (!recommendedOption) return NONE;
  const { cores, replicaHours } = recommendedOption.saving;
  return cores === undefined ? { text: `${replicaHours.toFixed(0)} pod-hours`, amount: 0 } : savingCell(cores);
}

export function savingCell(amount: number | undefined, textOf = amountText): Cell {
  if (amount === undefined) return NONE;
  return { text: `${Number(textOf(amount)) < 0 ? "costs " : ""}${textOf(Math.abs(amount))}`, amount };
}

export function amountCell(amount: number | undefined): Cell {
  return amount === undefined ? NONE : { text: amountText(amount), amount };
}
