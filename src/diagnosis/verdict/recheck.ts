import { isReady } from "../../autoscaling/pod-groups.ts";
import { earliest, latest } from "../../common/times.ts";
import { recentOomKills } from "../facts/crash-loops.ts";
import type { Facts } from "../facts/facts.ts";
import { readySince, unreadySince } from "../facts/pods.ts";
import type { History } from "../history/history.ts";
import { closesAt } from "../history/scale-up-series.ts";
import { settlingMs } from "../settings.ts";
import { ignoredUntil } from "./muting.ts";

/** The next moment at which time alone may change the verdict. `known` holds such moments from the other steps. */
export function recheckTime(
  facts: Facts,
  { reversals, overwrites, scaleUps, trends, dampedSince }: History,
  known: readonly (number | undefined)[],
): number | undefined {
  const { hpa, pods, statusIsCurrent, target, now, snapshot } = facts;
  const { flapWindowMs, gracePeriodMs, controller } = snapshot.settings;
  const lastReady = latest(pods.ready.map(readySince));
  const settling = settlingMs(controller);
  const moments = [
    ...known,
    ignoredUntil(hpa),
    ...facts.metrics.map(({ error, failingSince: since = 0 }) =>
      error?.kind === "no-recommendation" ? since + gracePeriodMs : undefined,
    ),
    // A total that has stopped changing no longer counts as a growing backlog.
    ...trends.map((trend) => (trend?.shape === "Growing" ? (trend.lastMove?.at ?? 0) + gracePeriodMs : undefined)),
    ...recentOomKills(snapshot, pods.live).map(({ endsAt }) => endsAt),
    dampedSince && dampedSince + gracePeriodMs,
    scaleUps && closesAt(facts, scaleUps),
    reversals[0] && reversals[0].after.startedAt + flapWindowMs + 1,
    overwrites[0] && Date.parse(overwrites[0].time) + flapWindowMs + 1,
    // By then the newest pod is in the reading, even if the reading has not changed.
    lastReady && lastReady + controller.syncPeriodMs + 1,
    // A pod that has come or gone stops blurring the reading. The reading may be up to a sync old.
    ...[lastReady, pods.recentlyReady.fewerSince].flatMap((at = -Infinity) => [
      at + settling,
      at + settling + controller.syncPeriodMs,
    ]),
    // A pod that is not Ready stops counting as one that is merely starting.
    ...pods.live.map((pod) => (isReady(pod) ? undefined : unreadySince(pod) + settling)),
    // A controller that has stopped sends no event. A ScaledObject without an HPA never gets a status.
    target && !hpa.standIn && (!statusIsCurrent || facts.report.rescale)
      ? now + controller.syncPeriodMs / 2
      : undefined,
  ];
  return earliest(moments.filter((at) => at !== undefined && at > now && at < Infinity));
}
