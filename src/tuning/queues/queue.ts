// A worker on a queue, which is judged by how long its messages wait.
import { poorFit } from "../model/recording.ts";
import type { Constraints } from "../search/constraints.ts";
import { gains } from "../search/goals.ts";
import { type Choices, HELD_OUT_SHARE, Holdout } from "../search/holdout.ts";
import type { WorkloadKind } from "../search/workload-kind.ts";
import { growthCheck, queueOf, searchWorker } from "./search.ts";

export const QUEUE: WorkloadKind = {
  isAtRisk: ({ worker }, _, { waitP95Seconds = 0 }) => 1000 * waitP95Seconds > (worker?.maxWaitMs ?? Infinity),
  endRisk: searchWorker,
  improve,
  doubtOf: (_, base, recorded) =>
    poorFit(
      recorded,
      `The service time of ${queueOf(base).serviceMs / 1000}s is the likely cause: it is what a busy pod takes for each message, however many it works on at once`,
    ),
};

function improve(holdout: Holdout, constraints: Constraints): Choices {
  const { input, base, past, today } = holdout;
  const found = holdout.judge(searchWorker(input, past, constraints));
  const limit = queueOf(base).maxWaitMs / 1000;
  const hadFinalists = gains("cheaper", today.earlier, found.earlier);
  const holds =
    (found.score.waitP95Seconds ?? 0) <= limit &&
    (found.later.waitP95Seconds ?? 0) <= Math.max(limit, today.later.waitP95Seconds ?? 0) &&
    gains("cheaper", today.later, found.later, HELD_OUT_SHARE) &&
    growthCheck(input, base)(found.candidate);
  return { offered: hadFinalists && holds ? [{ ...found, goal: "cheaper" }] : [], hadFinalists };
}
