// What `tune` says of one HPA, in every format.
import type { Advice, AdvisedOption } from "../../../commands/tuning/advice.ts";
import { formatSpan } from "../../../common/duration.ts";
import { formatShare } from "../../../common/phrases.ts";
import { momentText } from "../../../common/time-text.ts";
import type { Score } from "../../../simulation/score.ts";
import type { Contrast, ReplicaRange } from "../../../tuning/contrast.ts";
import type { SearchResult } from "../../../tuning/search-result.ts";
import type { Goal } from "../../../tuning/search/goals.ts";
import { moneyText } from "../../amounts.ts";
import { assumptionsText } from "./assumptions.ts";
import { basisText, hiddenDemandText, sideEffectsText } from "./caveats.ts";
import { amountOf, consequencesText, hoursText, present, riskText, secondsText } from "./consequences.ts";

export interface AdviceWords {
  /** All of it in one line. */
  readonly message: string;
  /** The others are whole sentences. */
  readonly risk?: string;
  /** Where the last change of the settings hurt. */
  readonly harm?: string;
  /** Beside the options' promises, or in their place. */
  readonly remarks: readonly string[];
  /** Present where the history's samples are too far apart to show short bursts. */
  readonly coarseness?: string;
  /** The warnings come first. */
  readonly notes: readonly string[];
}

export interface OptionWords {
  /** What to change, and what that saves or costs. */
  readonly promise: string;
  readonly basis: string;
  /** What it did in the replay. */
  readonly effect: string;
}

export function adviceWords(advice: Advice): AdviceWords {
  const { atRisk, obstacle, options, review, search, assumptions, warnings } = advice;
  const risk = atRisk && review && riskText(review.span, review.lived);
  const harm = harmOf(advice);
  const whyNone = search && options.length === 0 && (atRisk ? whyNoRelief(search) : whyKeep(advice, search));
  const limits = search ? limitsOf(advice, search) : [];
  const coarse = options.length > 0 && coarsenessText(advice);
  const promises = options.map((option) => `${option.goal}: ${atRisk ? reliefOf(option) : gainOf(option)}`);
  return {
    message: obstacle
      ? `cannot tell: ${obstacle.reason}`
      : present(risk && `at risk: ${risk}`, harm, ...promises, whyNone, ...limits, coarse).join("; "),
    risk: risk ? `At risk: ${risk}.` : undefined,
    harm: harm && sentence(harm),
    remarks: [
      ...present(whyNone && (atRisk ? whyNone : `keep today's settings: ${whyNone}`), ...limits).map(sentence),
      ...present(search?.capNote),
    ],
    coarseness: coarse ? sentence(coarse) : undefined,
    notes: [
      ...warnings,
      ...new Set(options.flatMap(sideEffectsText)),
      ...(search?.notes ?? []),
      ...hiddenDemandText(review?.hiddenDemand),
      ...advice.notes,
      ...(assumptions ? assumptionsText(assumptions) : []),
    ],
  };
}

/** Whether the last change of the settings worked. One that hurt is part of the answer instead. */
export function lastChangeText({ review }: Advice): string | undefined {
  const last = review?.pastChanges.at(-1);
  if (!last || last.verdict === "Hurt") return undefined;
  const { time, changes, verdict, saving, hoursAboveCeiling, earlierHoursAboveCeiling } = last;
  const change = `The change at ${momentText(time)} UTC (${changes.join("; ")})`;
  if (verdict === "TooEarly") return `${change} is too recent to judge.`;
  if (verdict === "NoEffect") return `${change} has neither helped nor hurt.`;
  const effects = present(
    saving.cores !== undefined && saving.cores > 0 && `saved ${amountOf("cpu", 1000 * saving.cores)} on average`,
    hoursAboveCeiling < earlierHoursAboveCeiling &&
      `cut the overload from ${hoursText(earlierHoursAboveCeiling)} to ${hoursText(hoursAboveCeiling)}`,
  );
  return effects.length > 0 ? `${change} helped: it ${effects.join(", and ")}.` : `${change} helped.`;
}

function harmOf({ review }: Advice): string | undefined {
  const last = review?.pastChanges.at(-1);
  if (last?.verdict !== "Hurt") return undefined;
  const { time, changes, oomKills, hoursAboveCeiling, earlierHoursAboveCeiling } = last;
  const strain = review?.current.waitP95Seconds === undefined ? "the pods were overloaded" : "messages were late";
  const since = oomKills
    ? `pods ran out of memory ${oomKills} times, and never before`
    : `${strain} for ${hoursText(hoursAboveCeiling)}, against ${hoursText(earlierHoursAboveCeiling)} with the earlier settings`;
  return `the change at ${momentText(time)} UTC (${changes.join("; ")}) hurt: since then ${since}`;
}

const PURPOSES: Readonly<Record<Goal, string>> = {
  cheaper: "To spend less",
  safer: "To be overloaded less",
  calmer: "To scale up and down less often",
  rightsized: "To request what is needed",
  revert: "To undo the change that hurt",
};

export function optionWords({ atRisk, review }: Advice, option: AdvisedOption): OptionWords {
  const { goal, changes, whole, replicas } = option;
  const ofRisk = option.atRisk ? "To ease the risk, though not to end it" : "To end the risk";
  const purpose = atRisk && goal === "safer" ? ofRisk : PURPOSES[goal];
  const range = ({ least, most }: ReplicaRange): string => `${least} to ${most}`;
  // The fall is given as it was replayed, since a policy can let the replicas fall faster than its numbers suggest.
  const fall = replicas.steepestFall;
  const falling = fall ? ` Its fastest scale-down within a minute was from ${fall.from} to ${fall.to} pods.` : "";
  return {
    promise: `${purpose}, set ${changes.join("; ")}. ${consequencesText(whole, option.present)}${priceText(option)}`,
    basis: basisText(option),
    effect: `In the replay it ran ${range(replicas)} pods, where today's settings ran ${range(review?.replicas ?? replicas)}.${falling}`,
  };
}

function priceText({ saving: { money } }: AdvisedOption): string {
  if (money === undefined) return "";
  return ` At your prices it ${money < 0 ? "costs another" : "saves"} ${moneyText(Math.abs(money))} a month.`;
}

function sentence(clause: string): string {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

function reliefOf({ score, atRisk, present: cost }: AdvisedOption): string {
  const relief =
    score.waitP95Seconds === undefined
      ? `${hoursText(score.hoursAboveCeiling)} above the ceiling`
      : `a wait of ${secondsText(score.waitP95Seconds)}`;
  const rest = atRisk ? ", which eases the risk and does not end it" : "";
  return `${relief}, for ${change(cost, "replicaHours", "replica-hours")}${rest}`;
}

function gainOf({ goal, whole, present: cost }: AdvisedOption): string {
  const { today, other } = whole;
  switch (goal) {
    case "cheaper": {
      const waiting =
        other.waitP95Seconds === undefined
          ? ""
          : `, with 95% of the messages waiting up to ${secondsText(other.waitP95Seconds)} (today ${secondsText(today.waitP95Seconds ?? 0)})`;
      return change(cost, "replicaHours", "replica-hours") + waiting;
    }
    case "safer":
      return `${formatShare(1 - other.hoursAboveCeiling / today.hoursAboveCeiling)} less time above the ceiling`;
    case "calmer":
      return change(whole, "reversals", "reversals");
    case "revert":
      return `the settings before the change that hurt, for ${change(cost, "replicaHours", "replica-hours")}`;
    case "rightsized": {
      const measures = [
        ["coreHours", "core-hours"],
        ["memoryGibHours", "GiB-hours of memory"],
      ] as const;
      const moved = measures.filter(([measure]) => cost.other[measure] !== cost.today[measure]);
      return (
        moved.map(([measure, unit]) => change(cost, measure, unit)).join(" and ") ||
        change(cost, "replicaHours", "replica-hours")
      );
    }
  }
}

function change({ today, other }: Contrast, measure: keyof Score, unit: string): string {
  const ratio = (other[measure] ?? 0) / (today[measure] ?? 0);
  return Number.isFinite(ratio)
    ? `${formatShare(Math.abs(ratio - 1))} ${ratio > 1 ? "more" : "fewer"} ${unit}`
    : `${other[measure]?.toFixed(0)} ${unit}`;
}

function whyKeep(
  { review, assumptions }: Advice,
  { hadFinalists, recentChangeAt, daysToShrink, mayChange }: SearchResult,
): string {
  if (!mayChange) return "none of them may be changed";
  if (recentChangeAt !== undefined) return "it is too early for another change";
  if (review?.pastChanges.at(-1)?.verdict === "Hurt") return "no saving is offered on top of a change that hurt";
  if (daysToShrink !== undefined)
    return "it is mostly at minReplicas, and the history is too short to lower that or the request";
  if (hadFinalists)
    return "the settings that did better on the earlier part of the history did not do better on the rest";
  const limit = review?.span.maxWaitSeconds;
  const median = assumptions?.queue?.maxWaitMs === undefined ? ", and its median near today's" : "";
  return limit === undefined
    ? "no setting that was tried improves the cost, the overload or the number of reversals without making another of them worse"
    : `no setting that was tried costs less and keeps the wait within ${secondsText(limit)}${median}`;
}

function whyNoRelief({ fixedFields, mayChange }: SearchResult): string {
  if (!mayChange) return "no setting may be changed";
  const fixed = fixedFields.filter((field) => field !== "request");
  return `no setting that was tried eases that${fixed.length > 0 ? `, without a change of ${fixed.join(" or ")}` : ""}`;
}

/** Clauses that say what limits the options, or why there are none. */
function limitsOf({ atRisk, options, assumptions }: Advice, search: SearchResult): string[] {
  const { recentChangeAt, daysToShrink, presentLoadSince, quota } = search;
  const [startupMs = 0, maxWaitMs = Infinity] = [assumptions?.startup.ms, assumptions?.queue?.maxWaitMs];
  const maySave = search.mayChange && !atRisk;
  return present(
    maySave &&
      recentChangeAt !== undefined &&
      `the settings changed at ${momentText(recentChangeAt)} UTC, and no saving is offered within three days of that`,
    maySave && daysToShrink !== undefined && `lowering minReplicas or a request needs ${daysToShrink} days of history`,
    options.length > 0 &&
      presentLoadSince !== undefined &&
      `the load has moved to a new level, so savings and costs are stated for the time since ${momentText(presentLoadSince)} UTC`,
    quota && `the peak needs ${quota.needed} pods, and the quota allows ${quota.admitted}`,
    maxWaitMs < startupMs &&
      `a pod takes ${secondsText(startupMs / 1000)} to start, so only pods that are already running can give a wait of ${secondsText(maxWaitMs / 1000)}`,
  );
}

function coarsenessText({ search, assumptions }: Advice): string | undefined {
  if (!search?.coarseRows) return undefined;
  const { rowMs, burst } = search.coarseRows;
  const hide = `the history's samples are ${formatSpan(rowMs)} apart, so it does not show shorter bursts`;
  return assumptions?.queue
    ? `${hide}, in which messages wait longer`
    : `${hide}. The advice leaves room for bursts of up to ${burst.toFixed(1)} × the load`;
}
