// What a run means for those who pay for the pods and those who wait for them, in whole sentences.
import { count, formatShare } from "../../../common/phrases.ts";
import type { Score } from "../../../simulation/score.ts";
import type { Contrast } from "../../../tuning/contrast.ts";
import type { Span } from "../../../tuning/model/spans.ts";

const CEILING = "their ceiling, the most load that a pod can bear,";

/** Those of the texts that apply. */
export function present(...texts: readonly (string | false | undefined)[]): string[] {
  return texts.flatMap((text) => text || []);
}

/** A clause on how a run fares under its load. */
export function strainText(span: Span, { hoursAboveCeiling, waitP95Seconds }: Score): string {
  return waitP95Seconds === undefined
    ? `the pods are above ${CEILING} for ${hoursText(hoursAboveCeiling)}, ${formatShare(hoursAboveCeiling / span.hours)} of the time`
    : `95% of the messages wait up to ${secondsText(waitP95Seconds)}`;
}

/** The same, for a run that is at risk. */
export function riskText(span: Span, score: Score): string {
  const { maxWaitSeconds } = span;
  return (
    strainText(span, score) + (maxWaitSeconds === undefined ? "" : `, and may wait ${secondsText(maxWaitSeconds)}`)
  );
}

/** The cost, and whatever else differs enough to matter, for better or worse. */
export function consequencesText({ today, other, differs }: Contrast, ofCost: Contrast): string {
  const waitText = (share: string, measure: keyof Score): string =>
    `${share} of the messages wait up to ${secondsText(other[measure] ?? 0)}, against ${secondsText(today[measure] ?? 0)} today.`;
  return present(
    `That ${costText(ofCost)}.`,
    other.waitP95Seconds === undefined
      ? differs.overload &&
          `The pods are then overloaded for ${hoursText(other.hoursAboveCeiling)}, against ${hoursText(today.hoursAboveCeiling)} today.`
      : `${waitText("Half", "waitMedianSeconds")} ${waitText("95%", "waitP95Seconds")}`,
    differs.reversals &&
      `The number of pods changes direction ${other.reversals} times, against ${today.reversals} today.`,
  ).join(" ");
}

/** Such as "saves 2.1 cores (25%) on average". It counts what the pods request, or the pods where that is unknown. */
export function costText({ span, today, other }: Contrast): string {
  const measures = [
    ["coreHours", "cores"],
    ["memoryGibHours", "GiB of memory"],
  ] as const;
  const known = measures.filter(([measure]) => today[measure]);
  const moves = (known.length > 0 ? known : ([["replicaHours", "pods"]] as const)).flatMap(([measure, unit]) => {
    const [before = 0, after = 0] = [today[measure], other[measure]];
    const moved = Math.abs(after - before);
    if (moved <= 0.005 * before) return [];
    const mean = moved / span.hours;
    const share = before > 0 ? ` (${formatShare(moved / before)})` : "";
    return { isSaving: after < before, text: `${mean.toFixed(mean < 1 ? 2 : 1)} ${unit}${share}` };
  });
  const clause = (verb: string, isSaving: boolean): string | [] => {
    const texts = moves.filter((move) => move.isSaving === isSaving).map(({ text }) => text);
    return texts.length > 0 ? `${verb} ${texts.join(" and ")}` : [];
  };
  const clauses = [clause("saves", true), clause("costs another", false)].flat();
  return clauses.length > 0 ? `${clauses.join(" and ")} on average` : "costs the same as today";
}

export function secondsText(amount: number): string {
  if (amount >= 3600) return hoursText(amount / 3600);
  return `${amount < 10 ? Number(amount.toFixed(1)) : Math.round(amount)}s`;
}

export function hoursText(hours: number): string {
  return `${hours.toFixed(hours > 0 && hours < 0.1 ? 2 : 1)} hours`;
}

/** Of a metric's load, to two digits. */
export function amountOf(metric: string, milli: number): string {
  const amount = Number((milli / 1000).toPrecision(2));
  return metric === "cpu" ? count(amount, "core") : `${amount} of ${metric}`;
}
