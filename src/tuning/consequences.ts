// What a run means for those who pay for the pods and those who wait for them, in whole sentences.
import { formatShare } from "../common/phrases.ts";
import type { Replay } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import { gains, type SettingsGoal } from "./search/goals.ts";
import { knownHours } from "./model/spans.ts";

const CEILING = "their ceiling, the most load that a pod can bear,";

/** A clause on how a run fares under its load. */
export function strainText(base: Replay, { hoursAboveCeiling, waitP95Seconds = 0 }: Score): string {
  return base.queue
    ? `95% of the messages wait up to ${secondsText(waitP95Seconds)}`
    : `the pods are above ${CEILING} for ${hoursText(hoursAboveCeiling)}, ${formatShare(hoursAboveCeiling / knownHours(base))} of the time`;
}

/** The same, for a run that is at risk. */
export function riskText(base: Replay, score: Score): string {
  return strainText(base, score) + (base.queue ? `, and may wait ${secondsText(base.queue.maxWaitMs / 1000)}` : "");
}

/** The cost, and whatever else differs enough to matter, for better or worse. */
export function consequencesText(base: Replay, today: Score, other: Score): string {
  const differs = (goal: SettingsGoal): boolean => gains(goal, today, other) || gains(goal, other, today);
  const [wait, hot] = [
    `95% of the messages wait up to ${secondsText(other.waitP95Seconds ?? 0)}, against ${secondsText(today.waitP95Seconds ?? 0)} today.`,
    `The pods are then overloaded for ${hoursText(other.hoursAboveCeiling)}, against ${hoursText(today.hoursAboveCeiling)} today.`,
  ];
  const turns = `The number of pods changes direction ${other.reversals} times, against ${today.reversals} today.`;
  return [
    `That ${costText(base, today, other)}.`,
    base.queue ? wait : differs("safer") && hot,
    differs("calmer") && turns,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Such as "saves 2.1 cores (25%) on average". It counts what the pods request, or the pods where that is unknown. */
export function costText(base: Replay, today: Score, other: Score): string {
  const measures = [
    ["coreHours", "cores"],
    ["memoryGibHours", "GiB of memory"],
  ] as const;
  const known = measures.filter(([measure]) => today[measure]);
  const moves = (known.length > 0 ? known : ([["replicaHours", "pods"]] as const)).flatMap(([measure, unit]) => {
    const [before = 0, after = 0] = [today[measure], other[measure]];
    const moved = Math.abs(after - before);
    if (moved <= 0.005 * before) return [];
    const mean = moved / knownHours(base);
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
