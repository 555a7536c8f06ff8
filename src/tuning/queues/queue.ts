// A worker on a queue, which is judged by how long its messages wait.
import type { TuningInput } from "../model/input.ts";
import { poorFit } from "../model/recording.ts";
import type { Constraints } from "../search/constraints.ts";
import { gains } from "../search/goals.ts";
import { type Choices, HELD_OUT_SHARE, Holdout } from "../search/holdout.ts";
import type { WorkloadKind } from "../search/workload-kind.ts";
import { growthCheck, medianExcess, queueOf, searchWorker } from "./search.ts";
import { serviceTimeDoubt } from "./service-time.ts";

export const QUEUE: WorkloadKind = {
  isAtRisk: ({ worker }, _, { waitP95Seconds = 0 }) => 1000 * waitP95Seconds > (worker?.maxWaitMs ?? Infinity),
  endRisk: ({ input }, load, constraints) => searchWorker(input, load, constraints),
  improve,
  // Where no one has said how long a message may wait, a wait of a little more than a cold start is a fair price for fewer pods.
  isMuchWorse: ({ worker, startupMs }, today, other) =>
    worker?.maxWaitMs === undefined &&
    gains("safer", other, today) &&
    (other.waitP95Seconds ?? 0) > 2 * ((today.waitP95Seconds ?? 0) + startupMs / 1000),
  basisOf: ({ base }) => ({ kind: "queue", serviceMs: queueOf(base).serviceMs }),
  doubtOf: (input, _, recorded) => poorFit(recorded, causeOfPoorFit(input)),
};

/** A sentence without its full stop. */
export function causeOfPoorFit(input: TuningInput): string {
  return (
    serviceTimeDoubt(input) ??
    "The recording does not contradict the service time. Check --startup, and the controller's settings (see --help-all)"
  );
}

function improve(holdout: Holdout, constraints: Constraints): Choices {
  const { input, base, past, today } = holdout;
  const found = holdout.judge(searchWorker(input, past, constraints));
  const limit = queueOf(base).maxWaitMs / 1000;
  const hadFinalists = gains("cheaper", today.earlier, found.earlier);
  const holds =
    (found.score.waitP95Seconds ?? 0) <= limit &&
    (found.later.waitP95Seconds ?? 0) <= Math.max(limit, today.later.waitP95Seconds ?? 0) &&
    medianExcess(input, today.score, found.score) === 0 &&
    medianExcess(input, today.later, found.later) === 0 &&
    gains("cheaper", today.later, found.later, HELD_OUT_SHARE) &&
    growthCheck(input, base)(found.candidate);
  return { offered: hadFinalists && holds ? [{ ...found, goal: "cheaper" }] : [], hadFinalists };
}
