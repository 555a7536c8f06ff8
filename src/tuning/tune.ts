// `tune`: chooses settings on the earlier part of the history, and offers those that hold on the rest.
import { WHOLE_POD_CPU } from "../autoscaling/pod-groups.ts";
import { formatSpan } from "../common/duration.ts";
import { formatShare } from "../common/phrases.ts";
import { replay, type Replay, type Run } from "../simulation/replay.ts";
import { type Score, scoreOf } from "../simulation/score.ts";
import type { Freedom } from "./candidates.ts";
import { type Chart, chartOf } from "./chart.ts";
import { hiddenDemandNotes } from "./compare.ts";
import { type Goal, GOALS, isBetter, measureOf } from "./goals.ts";
import { followsPods, meanError, POOR_FIT, recordedRun } from "./recording.ts";
import { search } from "./search.ts";
import {
  type Candidate,
  hoursOf,
  knownSyncs,
  replayOf,
  requestMilli,
  type Study,
  syncAtShare,
  until,
  withCandidate,
} from "./study.ts";

export type Outcome = "Improvable" | "KeepAsIs" | "CannotTell";

export interface Option {
  readonly goal: Goal;
  readonly candidate: Candidate;
  /** Over the whole history. */
  readonly score: Score;
  readonly heldOut: { readonly current: Score; readonly proposed: Score };
}

export interface Tuning {
  readonly outcome: Outcome;
  readonly message: string;
  readonly current?: Score;
  readonly recorded?: Score;
  readonly fit?: { readonly meanError: number };
  readonly options: readonly Option[];
  /** What the cheapest option saves over the history. The cores are the requested ones, on average. */
  readonly saving?: { readonly replicaHours: number; readonly cores?: number };
  readonly notes: readonly string[];
  readonly chart?: Chart;
}

/** A week with some gaps must do, and the part that is held out must span more than a day. */
const LEAST_DAYS = 4;
const EARLIER_SHARE = 2 / 3;

export function cannotTune(reason: string): Tuning {
  return { outcome: "CannotTell", message: `cannot tell: ${reason}`, options: [], notes: [] };
}

export function tune(study: Study, freedom: Freedom): Tuning {
  const base = replayOf(study);
  const [recorded, current] = [recordedRun(study), replay(base)];
  const known = {
    current: scoreOf(base, current),
    recorded: recorded && scoreOf(base, recorded),
    fit: recorded && { meanError: meanError(base, current, recorded) },
    notes: hiddenDemandNotes(base, recorded, current),
  };
  const todaysRuns = [...(recorded ? [["recorded", recorded] as const] : []), ["current", current] as const];
  const doubt = doubtOf(study, base, recorded, known.fit?.meanError);
  if (doubt) return { ...cannotTune(doubt), ...known, chart: chartOf(study, base, todaysRuns) };

  const split = syncAtShare(base, EARLIER_SHARE);
  const chosen = search(study, until(base, split), freedom);
  const today = { earlier: scoreOf(base, current, 0, split), later: scoreOf(base, current, split) };
  const finalists = [...chosen].map(([goal, candidate]) => {
    const input = withCandidate(base, candidate);
    const run = replay(input);
    return {
      goal,
      candidate,
      run,
      score: scoreOf(input, run),
      earlier: scoreOf(input, run, 0, split),
      later: scoreOf(input, run, split),
    };
  });
  const offered = GOALS.flatMap((goal) => {
    const holding = finalists.filter(
      (one) =>
        (one.goal === goal || one.candidate.max === study.hpa.max) &&
        isBetter(goal, today.earlier, one.earlier) &&
        isBetter(goal, today.later, one.later, 1 - EARLIER_SHARE),
    );
    // What was chosen for another goal may serve this one too, where its own choice does not hold.
    const finalist = holding.find((one) => one.goal === goal) ?? holding[0];
    return finalist ? { ...finalist, goal } : [];
  });
  const options = offered.map(({ goal, candidate, score, later }) => ({
    goal,
    candidate,
    score,
    heldOut: { current: today.later, proposed: later },
  }));
  const promises =
    options.length > 0 ? options.map((option) => promiseOf(option, known.current)) : [whyKeep(chosen.size > 0)];
  const chart = chartOf(study, base, [...todaysRuns, ...offered.map(({ goal, run }) => [goal, run] as const)]);
  return {
    ...known,
    outcome: options.length > 0 ? "Improvable" : "KeepAsIs",
    message: [...promises, ...shortageOf(base, known.current)].join("; "),
    options,
    saving: savingOf(study, base, known.current, options),
    chart: { ...chart, heldOutFrom: study.history.start + split * study.settings.syncPeriodMs },
  };
}

function doubtOf({ hpa }: Study, base: Replay, recorded: Run | undefined, error = 0): string | undefined {
  const hours = hoursOf(base, knownSyncs(base));
  if (hours < 24 * LEAST_DAYS) {
    return `the history is too short to hold some out: it has ${formatSpan(hours * 3_600_000)} of known load, and ${LEAST_DAYS} days are needed`;
  }
  if (error > POOR_FIT) {
    return `the fit is poor: today's settings miss the recorded replicas by ${formatShare(error)}. If the HPA or its requests were changed, pass --since; if the controller has other settings, pass those`;
  }
  const undivided = hpa.metrics[base.metrics.findIndex((metric) => recorded && followsPods(base, metric, recorded))];
  return undivided && `the total of "${undivided.name}" falls when pods go, so it does not divide over them`;
}

function promiseOf({ goal, score }: Option, today: Score): string {
  const share = formatShare(1 - measureOf(goal, score) / measureOf(goal, today));
  const what = { cheaper: "fewer replica-hours", safer: "less time above the ceiling", calmer: "fewer reversals" }[
    goal
  ];
  return `${goal}: ${share} ${what}`;
}

function whyKeep(hadFinalists: boolean): string {
  return hadFinalists
    ? "what did better on the earlier part of the history did not hold on the rest"
    : "no setting that was tried is better at one goal and no worse at the others";
}

/** No option may cost more than today, so none can help an HPA that simply needs more pods. */
function shortageOf(base: Replay, { hoursAboveCeiling, hoursAtMax }: Score): string[] {
  const share = hoursAboveCeiling / hoursOf(base, knownSyncs(base));
  const flag = hoursAtMax > hoursAboveCeiling / 2 ? "a higher --max" : "a lower --target";
  return share > 0.02
    ? [
        `but the pods are above their ceiling ${formatShare(share)} of the time: try replay with ${flag}, which costs more`,
      ]
    : [];
}

function savingOf({ pod }: Study, base: Replay, today: Score, options: readonly Option[]): Tuning["saving"] {
  const replicaHours = Math.max(0, ...options.map(({ score }) => today.replicaHours - score.replicaHours));
  const request = requestMilli(pod, WHOLE_POD_CPU);
  return { replicaHours, cores: request && (replicaHours * request) / 1000 / hoursOf(base, knownSyncs(base)) };
}
