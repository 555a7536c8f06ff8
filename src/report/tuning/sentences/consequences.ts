// What a run means for those who pay for the pods and those who wait for them, in whole sentences.
import { formatSpan } from "../../../common/duration.ts";
import { count, formatShare } from "../../../common/phrases.ts";
import type { Score } from "../../../simulation/score.ts";
import type { Contrast } from "../../../tuning/contrast.ts";
import type { Span } from "../../../tuning/model/spans.ts";

const CEILING = "their ceiling (the most load that a pod can handle)";

/** Those of the texts that apply. */
export function present(...texts: readonly (string | false | undefined)[]): string[] {
  return texts.flatMap((text) => text || []);
}

/** A clause that says how long the pods are overloaded, or how long messages wait. */
export function strainText(span: Span, { hoursAboveCeiling, waitP95Seconds }: Score): string {
  if (waitP95Seconds === undefined && hoursAboveCeiling === 0) return `the pods are never above ${CEILING}`;
  return waitP95Seconds === undefined
    ? `the pods are above ${CEILING} for ${hoursText(hoursAboveCeiling)}, ${formatShare(hoursAboveCeiling / span.hours)} of the time`
    : `95% of the messages wait up to ${secondsText(waitP95Seconds)}`;
}

/** The same, for a run that is at risk. */
export function riskText(span: Span, score: Score): string {
  const { maxWaitSeconds } = span;
  return (
    strainText(span, score) +
    (maxWaitSeconds === undefined ? "" : `, where the limit is ${secondsText(maxWaitSeconds)}`)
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

export function secondsText(seconds: number): string {
  return formatSpan(1000 * seconds);
}

export function hoursText(hours: number): string {
  return formatSpan(3_600_000 * hours);
}

/** An amount of a metric's load, rounded to two digits. */
export function amountOf(metric: string, milli: number): string {
  const amount = Number((milli / 1000).toPrecision(2));
  return metric === "cpu" ? count(amount, "core") : `${amount} of ${metric}`;
}
