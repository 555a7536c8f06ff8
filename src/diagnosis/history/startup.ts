// Tells start-up from load: real load raises the usage of every pod, while start-up raises only that of the young ones.
import type { Pod } from "../../autoscaling/objects.ts";
import { isReady } from "../../autoscaling/pod-groups.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { median } from "../../common/median.ts";
import { earliest } from "../../common/times.ts";
import type { Facts } from "../facts/facts.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { podLoads } from "../facts/pod-loads.ts";
import { readySince, revisionOf } from "../facts/pods.ts";
import { settlingMs } from "../settings.ts";

/** How much more than the older pods a young one must use. Memory that falls from 95% to 68% is a factor of 1.4. */
const STARTUP_FACTOR = 1.3;

export interface StartupSpike {
  readonly resource: string;
  /** The older pods' own reading over the target. */
  readonly olderRatio: number;
  /** Earlier pods of the same revision have come down to the older pods' level, so the spiking ones will too. */
  readonly passes: boolean;
}

/** A reading shows the pods as they were up to this many syncs before. */
const SAMPLE_LAG_SYNCS = 2;

/** The Ready pods that were past their start-up in a reading of the given time. */
export function establishedPods({ pods, context }: Facts, at: number): Set<Pod> {
  const { newest } = pods;
  const settledBy = at - settlingMs(context.settings) - SAMPLE_LAG_SYNCS * context.settings.syncPeriodMs;
  const lastRevision = newest && revisionOf(newest);
  const rolloutBegan = earliest(
    pods.live.filter((pod) => revisionOf(pod) === lastRevision).map((pod) => pod.createdAt),
  );
  const predatesRollout = (pod: Pod): boolean =>
    revisionOf(pod) !== lastRevision && pod.createdAt < (rolloutBegan ?? 0);
  return new Set(pods.ready.filter((pod) => readySince(pod) <= settledBy || predatesRollout(pod)));
}

/** Present where the samples show young pods above target and well above the older ones. */
export function startupSpike(facts: Facts, established: ReadonlySet<Pod>): StartupSpike | undefined {
  for (const metric of facts.metrics) {
    const pods = ratiosOldestFirst(facts, metric);
    const settled = pods.filter(({ pod }) => established.has(pod));
    const older = settled.length > 0 ? settled : pods.slice(0, Math.ceil(pods.length / 3));
    const olderRatio = median(older.map(({ ratio }) => ratio));
    const olderBorn = older[Math.floor(older.length / 2)]?.born;
    if (olderRatio === undefined || olderBorn === undefined) continue;

    const spiking = pods.filter(
      ({ pod, ratio }) =>
        !established.has(pod) && isAbove(facts.context.tolerance, ratio) && ratio >= STARTUP_FACTOR * olderRatio,
    );
    if (spiking.length === 0 || spiking.some(({ born }) => born <= olderBorn)) continue;

    const firstBorn = earliest(spiking.map(({ born }) => born)) ?? 0;
    const hasCooled = (revision: string | undefined): boolean => {
      const earlier = pods.filter(({ pod, born }) => born < firstBorn && isReady(pod) && revisionOf(pod) === revision);
      return (median(earlier.map(({ ratio }) => ratio)) ?? Infinity) < STARTUP_FACTOR * olderRatio;
    };
    const revisions = new Set(spiking.map(({ pod }) => revisionOf(pod)));
    return { resource: metric.metric.name, olderRatio, passes: [...revisions].every(hasCooled) };
  }
  return undefined;
}

function ratiosOldestFirst(facts: Facts, { metric }: MetricFacts): { pod: Pod; ratio: number; born: number }[] {
  return podLoads(facts, metric)
    .map(({ pod, ratio }) => ({ pod, ratio, born: pod.startedAt ?? pod.createdAt }))
    .sort((a, b) => a.born - b.born);
}
