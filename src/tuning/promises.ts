// What the options promise, in words.
import { formatSpan } from "../common/duration.ts";
import { formatShare } from "../common/phrases.ts";
import type { Replay, Run } from "../simulation/model.ts";
import type { Score } from "../simulation/score.ts";
import { consequencesText, riskText, secondsText } from "./consequences.ts";
import { isAtRisk } from "./kinds.ts";
import type { TuningInput } from "./model/input.ts";
import { peakOf } from "./model/spans.ts";
import { changesText, FIELDS } from "./model/tunables.ts";
import type { Constraints } from "./search/constraints.ts";
import type { Goal } from "./search/goals.ts";
import { type Choice, type Choices, Holdout } from "./search/holdout.ts";
import { hiddenBurst } from "./search/stress.ts";

export interface Words {
  /** All of it in one line. */
  readonly message: string;
  /** Whole sentences beside the options' promises, or in their place. */
  readonly remarks?: readonly string[];
  /** A whole sentence, where the promises rest on rows that hide bursts. */
  readonly coarseness?: string;
}

export function wordsOf(holdout: Holdout, { offered, hadFinalists }: Choices, constraints: Constraints): Words {
  const { input, base, today } = holdout;
  const atRisk = isAtRisk(input, base, today.score);
  const promises = offered.map((choice) => `${choice.goal}: ${(atRisk ? reliefOf : gainOf)(holdout, choice)}`);
  const whyNone = offered.length > 0 ? undefined : atRisk ? whyNoRelief(constraints) : whyKeep(hadFinalists, base);
  const [floor, coarse] = [floorText(input), offered.length > 0 ? coarsenessText(input) : undefined];
  const verdict = whyNone && (atRisk ? whyNone : `keep today's settings: ${whyNone}`);
  return {
    message: [atRisk && `at risk: ${riskText(base, today.score)}`, ...promises, whyNone, floor, coarse]
      .filter(Boolean)
      .join("; "),
    remarks: [verdict, floor].flatMap((clause) => (clause ? sentence(clause) : [])),
    coarseness: coarse && sentence(coarse),
  };
}

/** Undefined where the run is not at risk. */
export function riskSentence(input: TuningInput, base: Replay, score: Score): string | undefined {
  return isAtRisk(input, base, score) ? `At risk: ${riskText(base, score)}.` : undefined;
}

const PURPOSES: Readonly<Record<Goal, string>> = {
  cheaper: "To spend less",
  safer: "To be overloaded less",
  calmer: "To scale more calmly",
  rightsized: "To request what is needed",
};

/** What to change, and what that saves or costs. */
export function promiseText({ input, base, today }: Holdout, { goal, candidate, score }: Choice): string {
  const ofRisk = isAtRisk(input, base, score) ? "To ease the risk, though not to end it" : "To end the risk";
  const purpose = isAtRisk(input, base, today.score) ? ofRisk : PURPOSES[goal];
  return `${purpose}, set ${changesText(input, candidate).join("; ")}. ${consequencesText(base, today.score, score)}`;
}

function sentence(clause: string): string {
  return `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;
}

function reliefOf({ input, base, today }: Holdout, { score }: Choice): string {
  const relief = base.queue
    ? `a wait of ${secondsText(score.waitP95Seconds ?? 0)}`
    : `${score.hoursAboveCeiling.toFixed(1)} hours above the ceiling`;
  const rest = isAtRisk(input, base, score) ? ", which eases the risk and does not end it" : "";
  return `${relief}, for ${change(today.score, score, "replicaHours", "replica-hours")}${rest}`;
}

function gainOf({ today: { score: today } }: Holdout, { goal, score }: Choice): string {
  switch (goal) {
    case "cheaper": {
      const { waitP95Seconds: wait } = score;
      const waiting =
        wait === undefined
          ? ""
          : `, with 95% of the messages waiting up to ${secondsText(wait)} (today ${secondsText(today.waitP95Seconds ?? 0)})`;
      return change(today, score, "replicaHours", "replica-hours") + waiting;
    }
    case "safer":
      return `${formatShare(1 - score.hoursAboveCeiling / today.hoursAboveCeiling)} less time above the ceiling`;
    case "calmer":
      return change(today, score, "reversals", "reversals");
    case "rightsized": {
      const measures = [
        ["coreHours", "core-hours"],
        ["memoryGibHours", "GiB-hours of memory"],
      ] as const;
      const moved = measures.filter(([measure]) => score[measure] !== today[measure]);
      return (
        moved.map(([measure, unit]) => change(today, score, measure, unit)).join(" and ") ||
        change(today, score, "replicaHours", "replica-hours")
      );
    }
  }
}

function change(today: Score, other: Score, measure: keyof Score, unit: string): string {
  const ratio = (other[measure] ?? 0) / (today[measure] ?? 0);
  return Number.isFinite(ratio)
    ? `${formatShare(Math.abs(ratio - 1))} ${ratio > 1 ? "more" : "fewer"} ${unit}`
    : `${other[measure]?.toFixed(0)} ${unit}`;
}

function whyKeep(hadFinalists: boolean, { queue }: Replay): string {
  if (hadFinalists) return "what did better on the earlier part of the history did not hold on the rest";
  return queue
    ? `no setting that was tried costs less and keeps the wait within ${secondsText(queue.maxWaitMs / 1000)}`
    : "no setting that was tried is better at one goal and no worse at the others";
}

function whyNoRelief({ fields }: Constraints): string {
  const fixed = FIELDS.filter((field) => field !== "request" && !fields.includes(field));
  return `no setting that was tried eases that${fixed.length > 0 ? `, without a change of ${fixed.join(" or ")}` : ""}`;
}

function floorText({ worker, startupMs }: TuningInput): string | undefined {
  return worker?.maxWaitMs !== undefined && worker.maxWaitMs < startupMs
    ? `a pod takes ${secondsText(startupMs / 1000)} to start, so only a floor can give a wait of ${secondsText(worker.maxWaitMs / 1000)}`
    : undefined;
}

function coarsenessText(input: TuningInput): string | undefined {
  const burst = hiddenBurst(input);
  if (burst === 1) return undefined;
  const hide = `the history's rows are ${formatSpan(input.history.rowMs ?? 0)} apart and hide shorter bursts`;
  return input.worker
    ? `${hide}, in which messages wait longer`
    : `${hide}, of which up to ${burst.toFixed(1)} × the load is allowed for`;
}

/** By what happened, since a policy's own numbers mislead. */
export function effectText({ base, today }: Holdout, { run }: Choice): string {
  const range = ({ replicas }: Run): string => {
    const most = peakOf(base, (sync) => replicas[sync] ?? 0);
    return `${most - peakOf(base, (sync) => most - (replicas[sync] ?? 0))} to ${most}`;
  };
  const fall = steepestFall(base, run);
  const falling = fall ? ` Its steepest fall within a minute was from ${fall.from} to ${fall.to}.` : "";
  return `In the replay it ran ${range(run)} pods, where today's settings ran ${range(today.run)}.${falling}`;
}

function steepestFall({ stretches, settings }: Replay, { replicas }: Run): { from: number; to: number } | undefined {
  const reach = Math.ceil(60_000 / settings.syncPeriodMs);
  let steepest = { from: 0, to: 0 };
  for (const stretch of stretches) {
    for (let sync = stretch.from; sync < stretch.to; sync++) {
      const from = replicas[sync] ?? 0;
      const to = replicas[Math.min(stretch.to - 1, sync + reach)] ?? 0;
      if (from - to > steepest.from - steepest.to) steepest = { from, to };
    }
  }
  return steepest.from > steepest.to ? steepest : undefined;
}
