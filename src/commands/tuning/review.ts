// The advice for a fleet, ranked and added up.
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { inCores, type Price, priced, type Saving } from "../../tuning/model/saving.ts";
import type { Subject } from "../../tuning/model/subject.ts";
import type { Outcome } from "../../tuning/tune.ts";
import type { Advice, AdvisedOption } from "./advice.ts";

export interface Review {
  /** At risk, worst first; then by what is to be saved. */
  readonly items: readonly Reviewed[];
  readonly totals: Totals;
  /** For each value of the label, in the order of their first items. Those without the label have no value. */
  readonly groups?: readonly (Totals & { readonly label: string; readonly value?: string })[];
}

export interface Reviewed extends Advice {
  /** Its value of the label of --group-by. */
  readonly group?: string;
  /** The saving of the option that saves the most, `rightsized` included. */
  readonly bestSaving?: Saving;
  /** The option to take. */
  readonly recommendedOption?: AdvisedOption;
  readonly shareAboveCeiling?: number;
}

/** The cores are means over each history, and what is saved is that of the recommended options, less what those cost. */
export interface Totals {
  readonly hpas: number;
  readonly atRisk: number;
  readonly cannotTell: number;
  /** Each is the sum over the HPAs for which it is known, and absent if it is known for none. */
  readonly requestedCores?: number;
  readonly usedCores?: number;
  /** The HPAs that are missing from either. */
  readonly usageUnknown: number;
  readonly savedCores: number;
  readonly savedMemoryGib: number;
  readonly savedMoney?: number;
}

export interface ReviewOptions {
  readonly groupBy?: string;
  readonly price?: Price;
}

const OUTCOMES: readonly Outcome[] = ["Improvable", "KeepAsIs", "CannotTell"];

export function reviewed(subject: Subject, advice: Advice, { groupBy: label, price }: ReviewOptions): Reviewed {
  const withMoney = <One extends { readonly saving: Saving }>(one: One): One => ({
    ...one,
    saving: priced(one.saving, price),
  });
  const { recommended, review } = advice;
  const options = advice.options.map(withMoney);
  return {
    ...advice,
    options,
    review: review && { ...review, pastChanges: review.pastChanges.map(withMoney) },
    group: label && labelOf(subject, label),
    bestSaving: options.map(({ saving }) => saving).sort(byMost)[0],
    recommendedOption: options.find(({ goal }) => goal === recommended),
    shareAboveCeiling: review && review.lived.hoursAboveCeiling / review.span.hours,
  };
}

export function reviewOf(unsorted: readonly Reviewed[], { groupBy: label }: ReviewOptions): Review {
  const items = unsorted.toSorted(byUrgency);
  const groups = Array.from(
    groupBy(items, ({ group }) => group),
    ([value, members]) => ({ label: label ?? "", value, ...totalsOf(members) }),
  );
  return { items, totals: totalsOf(items), groups: label ? groups : undefined };
}

function labelOf({ hpa, owners, target }: Subject, key: string): string | undefined {
  const labels = { ...target?.asWritten?.labels, ...owners.scaledObject?.asWritten?.labels, ...hpa.asWritten?.labels };
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function byMost(a: Saving | undefined, b: Saving | undefined): number {
  const lead = inCores(b?.cores, b?.memoryGib) - inCores(a?.cores, a?.memoryGib);
  return lead || (b?.replicaHours ?? 0) - (a?.replicaHours ?? 0);
}

export function byUrgency(a: Reviewed, b: Reviewed): number {
  const riskOf = ({ atRisk, shareAboveCeiling = 0 }: Reviewed): number => (atRisk ? shareAboveCeiling : -1);
  return (
    riskOf(b) - riskOf(a) ||
    OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
    byMost(a.recommendedOption?.saving, b.recommendedOption?.saving) ||
    keyOf(a).localeCompare(keyOf(b), "en")
  );
}

function totalsOf(items: readonly Reviewed[]): Totals {
  const sum = (amountOf: (item: Reviewed) => number | undefined): number | undefined => {
    const known = items.flatMap((item) => amountOf(item) ?? []);
    return known.length > 0 ? known.reduce((total, amount) => total + amount) : undefined;
  };
  const saved = (what: keyof Saving): number | undefined =>
    sum(({ recommendedOption }) => recommendedOption?.saving[what]);
  return {
    hpas: items.length,
    atRisk: items.filter(({ atRisk }) => atRisk).length,
    cannotTell: items.filter(({ outcome }) => outcome === "CannotTell").length,
    requestedCores: sum(({ usage }) => usage?.requestedCores),
    usedCores: sum(({ usage }) => usage?.usedCores),
    usageUnknown: items.filter(({ usage }) => [usage?.requestedCores, usage?.usedCores].includes(undefined)).length,
    savedCores: saved("cores") ?? 0,
    savedMemoryGib: saved("memoryGib") ?? 0,
    savedMoney: saved("money"),
  };
}
