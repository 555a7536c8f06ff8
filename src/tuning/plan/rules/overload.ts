// Whether the pods would be overloaded more than before, or a queue's messages would wait too long.
import { formatSpan } from "../../../common/duration.ts";
import { formatShare } from "../../../common/phrases.ts";
import type { Score } from "../../../simulation/score.ts";
import { doesHarm } from "../../compare.ts";
import { knownHours } from "../../model/spans.ts";
import { gains, isNoWorse } from "../../search/goals.ts";
import type { Runs } from "../runs.ts";
import { harmful, type PlanReason, untried } from "../verdict.ts";

/** Of the time: ten minutes a week. That much more overload is harm, even where it puts nothing at risk. */
const HARMFUL_SHARE = 0.001;

export function overloadReasons({ input, base, before, after }: Runs): PlanReason[] {
  const [old, now, hours] = [before.score, after.score, knownHours(base)];
  const isHarmful = doesHarm(input, base, old, now);
  if (base.queue) return isHarmful ? [harmful(waitText(old, now, input.worker?.maxWaitMs))] : [];

  const isLonger = !isNoWorse("safer", old, { ...now, peakOfCeiling: undefined });
  const text = overloadText(old, now, hours, isLonger);
  if (isHarmful || (isLonger && now.hoursAboveCeiling - old.hoursAboveCeiling > HARMFUL_SHARE * hours))
    return [harmful(text)];
  return gains("safer", now, old) ? [untried(text)] : [];
}

function overloadText(old: Score, now: Score, hours: number, isLonger: boolean): string {
  const depth = `would get up to ${formatShare(now.peakOfCeiling ?? 0)} of the load that it can handle`;
  return isLonger
    ? `The pods would be overloaded ${formatShare(now.hoursAboveCeiling / hours)} of the time, against ${formatShare(old.hoursAboveCeiling / hours)} before. A pod ${depth}.`
    : `A pod ${depth}, against ${formatShare(old.peakOfCeiling ?? 0)} before.`;
}

function waitText(old: Score, now: Score, maxWaitMs: number | undefined): string {
  const [from, to] = [old, now].map(({ waitP95Seconds = 0 }) => formatSpan(1000 * waitP95Seconds));
  const limit =
    maxWaitMs === undefined ? "If that is fine, say so with --max-wait" : `They may wait ${formatSpan(maxWaitMs)}`;
  return `95% of the messages would wait up to ${to}, against ${from} before. ${limit}.`;
}
