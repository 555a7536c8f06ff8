import { earliest, latest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import { readySince } from "../facts/pods.ts";
import type { History } from "../history/history.ts";
import { closesAt } from "../history/scale-up-series.ts";
import { ignoredUntil } from "./muting.ts";

/** The next moment at which the passing of time alone may change the verdict, given those that others know of. */
export function recheckTime(
  facts: Facts,
  { reversals, overwrites, scaleUps }: History,
  known: readonly (number | undefined)[],
): number | undefined {
  const { hpa, pods, statusIsCurrent, target, now, snapshot } = facts;
  const { flapWindowMs, controller } = snapshot.settings;
  const lastReady = latest(pods.ready.map(readySince));
  const moments = [
    ...known,
    ignoredUntil(hpa),
    scaleUps && closesAt(facts, scaleUps),
    reversals[0] && reversals[0].after.startedAt + flapWindowMs + 1,
    overwrites[0] && Date.parse(overwrites[0].time) + flapWindowMs + 1,
    // By then the newest pod is in the reading, even if the reading has not changed.
    lastReady && lastReady + controller.syncPeriodMs + 1,
    // A controller that has stopped sends no event.
    target && (!statusIsCurrent || facts.report.rescale) ? now + controller.syncPeriodMs / 2 : undefined,
  ];
  return earliest(moments.filter((at) => at !== undefined && at > now && at < Infinity));
}
