// A review of several HPAs, as one row for each.
import type { Review, Reviewed, Totals } from "../../commands/tuning/review.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, formatShare, listInOrder } from "../../common/phrases.ts";
import { amountText, asShown, moneyText } from "../amounts.ts";
import { type Cell, type Column, columnsFor, faultText } from "./columns.ts";
import { adviceWords } from "./sentences/advice.ts";
import { present } from "./sentences/consequences.ts";
import type { Rows } from "./tables.ts";

export interface Fleet {
  /** The answer, in whole sentences. */
  readonly answer: string;
  readonly totals: Totals;
  readonly columns: readonly Column[];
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

export const SHORT_LEGEND =
  "RISK is the time above the ceiling, the most load that a pod can bear. CORES are the requested ones, and SAVES counts those. Any GIB and MONEY are saved too, the money each month. For the details: hpa-health tune NAME.";

export function fleetOf(review: Review): Fleet {
  const { items, groups } = review;
  const [totals, columns] = [shownTotals(review.totals, items), columnsFor(items)];
  if (items.length === 0) {
    const answer =
      "No HPA was selected, so there is nothing to tune. Check the namespace and the selector, or pass -A.";
    return { answer, totals, columns, urgent: [], groups: [] };
  }
  const rowsOf = (value: string | undefined): Group["rows"] =>
    items.flatMap((item, section) =>
      item.group === value ? { section, cells: columns.map(({ cellOf }) => cellOf(item)) } : [],
    );
  return {
    answer: [totalsText(totals), ...caveatsOf(items)].join(" "),
    totals,
    columns,
    urgent: items.flatMap((item, section) => {
      const text = [riskText(item), adviceWords(item).harm, faultText(item)].filter(Boolean).join(" ");
      return text ? { section, name: keyOf(item), text } : [];
    }),
    label: groups?.[0]?.label,
    groups: groups?.map(({ label, value, ...sums }) => ({
      title: value === undefined ? `No label ${label}` : `${label}=${value}`,
      totals: shownTotals(
        sums,
        items.filter(({ group }) => group === value),
      ),
      rows: rowsOf(value),
    })) ?? [{ totals, rows: rowsOf(undefined) }],
  };
}

/** The sums of the amounts as they are printed, so that a reader who adds up the rows gets the same. */
function shownTotals(totals: Totals, items: readonly Reviewed[]): Totals {
  const sum = (amountOf: (item: Reviewed) => number | undefined, textOf = amountText): number =>
    items.reduce((total, item) => total + (asShown(amountOf(item), textOf) ?? 0), 0);
  return {
    ...totals,
    requestedCores: totals.requestedCores && sum(({ usage }) => usage?.requestedCores),
    usedCores: totals.usedCores && sum(({ usage }) => usage?.usedCores),
    savedCores: sum(({ recommendedOption }) => recommendedOption?.saving.cores),
    savedMemoryGib: sum(({ recommendedOption }) => recommendedOption?.saving.memoryGib),
    savedMoney: totals.savedMoney && sum(({ recommendedOption }) => recommendedOption?.saving.money, moneyText),
  };
}

export function shortRows({ columns }: Fleet, { rows }: Group): Rows {
  return [columns.map(({ short }) => short), ...rows.map(({ cells }) => cells.map(({ text }) => text))];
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

export function totalsText(totals: Totals): string {
  const { hpas, atRisk, cannotTell } = totals;
  const counts = `${count(hpas, "HPA")}: ${atRisk} at risk${cannotTell > 0 ? `, and ${cannotTell} for which we cannot tell` : ""}.`;
  return present(counts, usageText(totals), savingsText(totals)).join(" ");
}

function usageText({ requestedCores, usedCores, usageUnknown }: Totals): string | undefined {
  if (requestedCores === undefined) return undefined;
  const requested = `They request ${amountText(requestedCores)} cores`;
  if (usedCores === undefined) return `${requested}, and what they use is not known.`;
  const gap = usageUnknown > 0 ? `, not counting what is unknown of ${count(usageUnknown, "HPA")}` : "";
  return `${requested} and use ${amountText(usedCores)}${gap}.`;
}

function savingsText({ savedCores, savedMemoryGib, savedMoney = 0 }: Totals): string | undefined {
  const amounts = [
    { saved: savedCores, text: `${amountText(Math.abs(savedCores))} cores` },
    { saved: savedMemoryGib, text: `${amountText(Math.abs(savedMemoryGib))} GiB` },
    { saved: savedMoney, text: `${moneyText(Math.abs(savedMoney))} a month` },
  ];
  const clause = (verb: string, sign: number): string | false => {
    const texts = amounts.filter(({ saved }) => sign * saved >= 0.005).map(({ text }) => text);
    return texts.length > 0 && `${verb} ${listInOrder(texts)}`;
  };
  const clauses = present(clause("saves", 1), clause("costs another", -1));
  return clauses.length > 0 ? `The advice ${clauses.join(" and ")}.` : undefined;
}
