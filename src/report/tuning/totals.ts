// The totals of a fleet, or of one of its groups, as they are printed.
import type { Reviewed, Totals } from "../../commands/tuning/review.ts";
import { count, listInOrder } from "../../common/phrases.ts";
import { amountText, asShown, moneyText } from "../amounts.ts";
import { faultText } from "./columns.ts";
import { present } from "./sentences/consequences.ts";

export interface ShownTotals extends Totals {
  /** The HPAs that are Failing or Degraded. */
  readonly faulty: number;
  /** Whether any HPA was replayed. If none was, "0 at risk" would claim what nobody knows. */
  readonly isRiskKnown: boolean;
}

/** The sums of the amounts as they are printed, so that a reader who adds up the rows gets the same. */
export function shownTotals(totals: Totals, items: readonly Reviewed[]): ShownTotals {
  const sum = (amountOf: (item: Reviewed) => number | undefined, textOf = amountText): number =>
    items.reduce((total, item) => total + (asShown(amountOf(item), textOf) ?? 0), 0);
  return {
    ...totals,
    faulty: items.filter((item) => faultText(item)).length,
    isRiskKnown: items.some(({ review }) => review),
    requestedCores: totals.requestedCores && sum(({ usage }) => usage?.requestedCores),
    usedCores: totals.usedCores && sum(({ usage }) => usage?.usedCores),
    savedCores: sum(({ recommendedOption }) => recommendedOption?.saving.cores),
    savedMemoryGib: sum(({ recommendedOption }) => recommendedOption?.saving.memoryGib),
    savedMoney: totals.savedMoney && sum(({ recommendedOption }) => recommendedOption?.saving.money, moneyText),
  };
}

export function totalsText(totals: ShownTotals): string {
  const { hpas, atRisk, faulty, cannotTell, isRiskKnown } = totals;
  const counts = present(
    isRiskKnown && `${atRisk} at risk`,
    faulty > 0 && `${faulty} faulty`,
    cannotTell > 0 && `${cannotTell} for which we cannot tell what to set`,
  );
  return present(`${count(hpas, "HPA")}: ${listInOrder(counts)}.`, usageText(totals), savingsText(totals)).join(" ");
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
