// What `plan` says of a change, in every format.
import type { Plan, PlanItem } from "../../commands/plan/plan.ts";
import { formatSpan } from "../../common/duration.ts";
import { groupBy } from "../../common/group-by.ts";
import { keyOf } from "../../common/object-key.ts";
import { count, formatShare, list } from "../../common/phrases.ts";
import { formatMilli } from "../../common/quantity.ts";
import type { Score } from "../../simulation/score.ts";
import type { ReplayComparison } from "../../tuning/plan/judge.ts";
import { moneyText } from "../amounts.ts";
import { assumptionsText } from "../tuning/sentences/assumptions.ts";
import { costText, hoursText, present, secondsText } from "../tuning/sentences/consequences.ts";

/** Such as "1 Harmful, 2 Safe; 14 unchanged". */
export function summaryText({ items, unchanged, errors }: Plan): string {
  if (items.length === 0) {
    const among = `No change to scaling in ${count(unchanged, "autoscaler")}`;
    return errors.length > 0 ? `${among}, but not everything could be read` : among;
  }
  const verdicts = Array.from(
    groupBy(items, ({ verdict }) => verdict),
    ([verdict, { length }]) => `${length} ${verdict}`,
  );
  return verdicts.join(", ") + (unchanged > 0 ? `; ${unchanged} unchanged` : "");
}

export function nameText(item: PlanItem): string {
  const where = item.isNameShared && (item.source ?? item.place?.file);
  return where ? `${keyOf(item)} (${where})` : keyOf(item);
}

/** Those that decide its verdict. Where that is not Harmful, all of them do. */
export function reasonsText({ verdict, reasons }: PlanItem): string[] {
  return reasons.flatMap((one) => (verdict === "Harmful" && one.verdict === "Untried" ? [] : one.message));
}

export function savingText({ contrast, saving: { money } }: ReplayComparison): string {
  const cost = costText(contrast).replace("as today", "as before");
  const ofMoney = money ? `, which is ${moneyText(Math.abs(money))} ${money > 0 ? "less" : "more"} a month` : "";
  return `It ${cost}${ofMoney}.`;
}

export function overloadText({ before, after, atRisk }: ReplayComparison): string {
  const figures =
    after.waitP95Seconds === undefined
      ? `${overloadTime(before)} before, ${overloadTime(after)} after.`
      : `95% of the messages wait up to ${secondsText(before.waitP95Seconds ?? 0)} before, ${secondsText(after.waitP95Seconds)} after.`;
  return atRisk ? `${figures} It would be at risk.` : figures;
}

function overloadTime({ hoursAboveCeiling }: Score): string {
  return hoursAboveCeiling > 0 ? hoursText(hoursAboveCeiling) : "none";
}

/** The few facts that a reviewer needs to weigh the figures. */
export function evidenceText({ contrast, fit }: ReplayComparison, { assumptions }: PlanItem): string {
  const ofFit = fit
    ? `The replay differs from the recorded replicas by ${formatShare(fit.meanError)} on average.`
    : "No replicas were recorded to check the replay against.";
  const { ceilings = [], queue } = assumptions ?? {};
  const capacities = ceilings.map(({ metric: { name, target }, amount }) =>
    target.type === "Utilization" ? `${amount}% of its ${name} request` : `${formatMilli(BigInt(amount))} of ${name}`,
  );
  return present(
    `${formatSpan(contrast.span.hours * 3_600_000)} of this HPA's recorded load.`,
    ofFit,
    capacities.length > 0 && `A pod is assumed to handle ${list(capacities)} (--ceiling).`,
    queue && `A pod takes ${queue.serviceMs / 1000}s for a message.`,
  ).join(" ");
}

/** Everything that the replay assumed. */
export function notesOf({ notes, assumptions }: PlanItem): string[] {
  return [...notes, ...(assumptions ? assumptionsText(assumptions) : [])];
}
