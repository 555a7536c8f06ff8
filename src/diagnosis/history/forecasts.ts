// What the model says the controller will do next, if the load stays as it is.
import type { ReplicaChange } from "../../api/hpa-health.ts";
import { type Limits, longestPeriodMs, type SyncMemory, type Timed } from "../../autoscaling/sync.ts";
import { timeOfReaching } from "../../simulation/forecast.ts";
import type { Facts } from "../facts/facts.ts";
import { isUp } from "./swings.ts";

export interface ScalingForecast {
  /** Infinity for never. */
  readonly reachedAt: number;
  /**
   * The whole duration, counted from the last scaling if that still limits the next, so that the figure does not count
   * down.
   */
  readonly takesMs: number;
}

/** When the rate policies alone will have let the replicas reach `goal`, with the spec as it is or with an edit. */
export function forecastOf(
  facts: Facts,
  changes: readonly ReplicaChange[],
  goal: number,
  edited: Partial<Limits> = {},
): ScalingForecast {
  const { hpa, context, now } = facts;
  const { asked, settings } = context;
  const limits = { ...hpa, ...edited };
  const rules = limits.behavior?.[goal > asked ? "scaleUp" : "scaleDown"];
  const { lastScaleAt = -Infinity } = hpa.status;
  const start = rules && lastScaleAt > now - longestPeriodMs(rules) ? lastScaleAt : now;
  const state = { now: start, settings, asked, memory: memoryOf(facts, changes, goal) };
  const reachedAt = timeOfReaching(limits, state, goal);
  return { reachedAt, takesMs: reachedAt - start };
}

/** The controller's memory of its changes cannot be read, but the history has the same changes. */
function memoryOf({ hpa, context }: Facts, changes: readonly ReplicaChange[], goal: number): SyncMemory {
  const { lastScaleAt } = hpa.status;
  const own = changes.filter(({ by }) => by === "Autoscaler");
  const timed = ({ time, from, to }: ReplicaChange): Timed => ({
    // The history has the time at which we saw a change, which is a little after the controller's own.
    at: Math.min(Date.parse(time), lastScaleAt ?? Infinity),
    replicas: Math.abs(to - from),
  });
  if (own.length > 0 || lastScaleAt === undefined) {
    return {
      proposals: [],
      added: own.filter(isUp).map(timed),
      removed: own.filter((change) => !isUp(change)).map(timed),
    };
  }
  // Without a history, the last scaling is assumed to have used up all that the policies allow.
  const step = [{ at: lastScaleAt, replicas: hpa.max }];
  return { proposals: [], added: goal > context.asked ? step : [], removed: goal > context.asked ? [] : step };
}
