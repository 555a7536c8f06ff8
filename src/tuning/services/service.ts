// A service, whose pods share a load and are judged by how near to their ceiling they run.
import { isSameData } from "../../common/same-data.ts";
import type { Replay } from "../../simulation/model.ts";
import type { TuningInput } from "../model/input.ts";
import type { Obstacle } from "../model/obstacle.ts";
import { followsPods, poorFit, type Recorded } from "../model/recording.ts";
import type { Constraints } from "../search/constraints.ts";
import { beats, isBetter, SETTINGS_GOALS } from "../search/goals.ts";
import { type Choice, type Choices, HELD_OUT_SHARE, Holdout } from "../search/holdout.ts";
import type { WorkloadKind } from "../search/workload-kind.ts";
import { rightsize } from "../sizes/rightsize.ts";
import { endRisk, isOverloaded } from "./risk.ts";
import { searchSettings } from "./savings.ts";

export const SERVICE: WorkloadKind = {
  isAtRisk: (_, base, score) => isOverloaded(base, score),
  endRisk,
  improve,
  doubtOf,
};

function doubtOf({ hpa }: TuningInput, base: Replay, recorded: Recorded): Obstacle | undefined {
  const poor = poorFit(
    recorded,
    "If its behavior was changed, pass --since; if the controller has other settings, pass those",
  );
  if (poor) return poor;
  const index = base.metrics.findIndex((one) => one.response === "shared" && followsPods(base, one, recorded.run));
  const undivided = hpa.metrics[index];
  return (
    undivided && {
      cause: "load does not divide",
      reason: `the total of "${undivided.name}" falls when pods go, so it does not divide over them`,
    }
  );
}

function improve(holdout: Holdout, constraints: Constraints): Choices {
  const { input, base, past, today } = holdout;
  const finalists = Array.from(searchSettings(input, past, constraints), ([goal, found]) => ({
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
    // What was chosen for another goal may serve this one too, where its own choice is beaten or does not hold.
    const unbeaten = holding.filter((one) => !holding.some((other) => beats(other.score, one.score)));
    const finalist = unbeaten.find((one) => one.goal === goal) ?? unbeaten[0];
    return finalist ? { ...finalist, goal } : [];
  });
  const sized = rightsize(input, base, constraints);
  const all: Choice[] = sized
    ? [...ofSettings, { goal: "rightsized", sawHeldOut: true, ...holdout.judge(sized) }]
    : ofSettings;
  const isBeaten = (one: Choice): boolean =>
    all.some((other) => !isSameData(other.candidate, one.candidate) && beats(other.score, one.score));
  return { offered: all.filter((one) => !isBeaten(one)), hadFinalists: finalists.length > 0 };
}
