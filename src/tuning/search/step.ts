// How far one option may go. What a pod does under a load that it never had is a guess, so advice moves in steps.
import type { Replay } from "../../simulation/model.ts";
import { RESOURCES } from "../model/candidate.ts";
import { todayOf, todaysRequests, type TuningInput } from "../model/input.ts";
import { knownHours } from "../model/spans.ts";
import type { Constraints } from "./constraints.ts";

/** One option changes minReplicas, a request or the load per pod by at most this factor. */
export const STEP = 2;
/** minReplicas or a request may be sized for something that comes once a week. A week with some gaps will do. */
export const LEAST_DAYS_TO_SHRINK = 6.5;
/** A pod below this request may go straight up to it. */
export const SMALL_POD_MILLI = 100;

export function mayShrink(base: Replay): boolean {
  return knownHours(base) >= 24 * LEAST_DAYS_TO_SHRINK;
}

export function withinStep(input: TuningInput, base: Replay, constraints: Constraints): Constraints {
  const [{ min }, todays] = [todayOf(input), todaysRequests(input)];
  const shrink = mayShrink(base) ? STEP : 1;
  // From one pod, the only step down is to zero.
  const leastMin = min === 1 && shrink > 1 ? 0 : Math.ceil(min / shrink);
  const requests = RESOURCES.flatMap((resource) => {
    const [range, request = 0] = [constraints.requests[resource], todays[resource]];
    if (!range) return [];
    // Larger pods are fewer, and each takes more of the load. More memory does not change the load on a pod, so it has no bound.
    const most = resource === "cpu" ? Math.max(STEP * request, SMALL_POD_MILLI) : Infinity;
    return [[resource, { least: Math.max(range.least, request / shrink), most: Math.min(range.most, most) }] as const];
  });
  return { ...constraints, leastMin: Math.max(constraints.leastMin, leastMin), requests: Object.fromEntries(requests) };
}
