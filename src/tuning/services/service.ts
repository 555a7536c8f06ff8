// A service, whose pods share a load and are judged by how near to their ceiling they run.
import { isSameData } from "../../common/same-data.ts";
import type { Replay } from "../../simulation/model.ts";
import type { ServiceBasis } from "../model/basis.ts";
import { hasCpuLimit, isAboveRequest } from "../model/ceiling.ts";
import type { TuningInput } from "../model/input.ts";
import type { Obstacle } from "../model/obstacle.ts";
import { memoryLimitBytes } from "../model/pod-size.ts";
import { memoryAt } from "../model/profile.ts";
import { followsPods, poorFit, type Recorded } from "../model/recording.ts";
import { mostPerPod } from "../profile/memory.ts";
import type { Constraints } from "../search/constraints.ts";
import { beats, isBetter, SETTINGS_GOALS } from "../search/goals.ts";
import { type Choice, type Choices, HELD_OUT_SHARE, Holdout, type ScoredCandidate } from "../search/holdout.ts";
import type { WorkloadKind } from "../search/workload-kind.ts";
import { rightsize } from "../sizes/rightsize.ts";
import { endRisk, isOverloaded } from "./risk.ts";
import { searchSettings } from "./savings.ts";

/** An overload that is this many times as deep as today's, and as the ceiling, is harm, however short. */
const MUCH_DEEPER = 1.5;

export const SERVICE: WorkloadKind = {
  isAtRisk: (_, base, score) => isOverloaded(base, score),
  endRisk,
  improve,
  obstacleOf,
  isMuchWorse: (_, today, other) => (other.peakOfCeiling ?? 0) > MUCH_DEEPER * Math.max(1, today.peakOfCeiling ?? 0),
  basisOf,
  doubtOf,
};

function obstacleOf(input: TuningInput): Obstacle | undefined {
  const { hpa, pod, ceilings } = input;
  const unbounded = hpa.metrics.some(
    (metric, index) =>
      pod && ceilings[index] === undefined && isAboveRequest(pod, metric) && !hasCpuLimit(input, metric),
  );
  const reason =
    "its cpu target is above the request and its pods have no cpu limit, so nothing says how much load a pod can handle; give that with --ceiling, or size the request";
  return unbounded ? { cause: "no ceiling", reason } : undefined;
}

function basisOf({ input, base, today }: Holdout, { run }: ScoredCandidate): ServiceBasis {
  const { hpa, history, profile, pod, main } = input;
  const metric = hpa.metrics[base.metrics.findIndex(({ response }) => response === "shared")]?.name;
  const [seen, expected] = [mostPerPod(base, history.recording?.ready ?? today.run.ready), mostPerPod(base, run.ready)];
  return {
    kind: "service",
    perPod: metric === undefined ? undefined : { metric, seen, expected },
    memory: profile?.memory && {
      expectedBytes: memoryAt(profile.memory, expected),
      limitBytes: memoryLimitBytes(pod, main),
    },
    burnMilli: profile?.burn?.milli,
  };
}

function doubtOf({ hpa }: TuningInput, base: Replay, recorded: Recorded): Obstacle | undefined {
  const poor = poorFit(
    recorded,
    "If its behavior was changed, start after that with --since; if the controller does not have the default settings, pass them as flags (see --help-all)",
  );
  if (poor) return poor;
  const index = base.metrics.findIndex((one) => one.response === "shared" && followsPods(base, one, recorded.run));
  const undivided = hpa.metrics[index];
  return (
    undivided && {
      cause: "load does not divide",
      reason: `the total of "${undivided.name}" falls when pods are removed, so it is not a load that they share`,
    }
  );
}

function improve(holdout: Holdout, constraints: Constraints): Choices {
  const { input, today } = holdout;
  const finalists = Array.from(searchSettings(holdout, constraints), ([goal, found]) => ({
    goal,
    ...holdout.judge(found),
  }));
  const ofSettings = SETTINGS_GOALS.flatMap((goal): Choice | [] => {
    const holding = finalists.filter(
      (one) =>
        (one.goal === goal || one.candidate.max === input.hpa.max) &&
        isBetter(goal, today.earlier, one.earlier) &&
        isBetter(goal, today.later, one.later, HELD_OUT_SHARE),
    );
    // What was chosen for another goal may serve this one too, where this goal's own choice is beaten or fails on the held-out part.
    const unbeaten = holding.filter((one) => !holding.some((other) => beats(other.score, one.score)));
    const finalist = unbeaten.find((one) => one.goal === goal) ?? unbeaten[0];
    return finalist ? { ...finalist, goal } : [];
  });
  const sized = rightsize(holdout, constraints);
  const all: Choice[] = sized
    ? [...ofSettings, { goal: "rightsized", sawHeldOut: true, ...holdout.judge(sized) }]
    : ofSettings;
  const isBeaten = (one: Choice): boolean =>
    all.some((other) => !isSameData(other.candidate, one.candidate) && beats(other.score, one.score));
  return { offered: all.filter((one) => !isBeaten(one)), hadFinalists: finalists.length > 0 };
}
