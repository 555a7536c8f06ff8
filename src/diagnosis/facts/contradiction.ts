// The HPA's status has no heartbeat, but the controller rewrites it whenever a reading changes. So if the samples
// disagree with a status that does not change, nothing is syncing the HPA.
import type { Hpa, Metric } from "../../autoscaling/objects.ts";
import { isResource, usageByPod } from "../../autoscaling/pod-groups.ts";
import { type Pass, proposeFromSamples, replicasFor, type ScalingContext } from "../../autoscaling/proposal.ts";
import type { ControllerReport } from "../../autoscaling/report.ts";
import { settlingMs } from "../settings.ts";
import type { Snapshot } from "../snapshot.ts";
import { levelOf, ratioOf } from "./load.ts";
import { isImplausibleUsage } from "./plausibility.ts";
import type { PodFacts } from "./pods.ts";

export interface Contradiction {
  readonly metric: Metric;
  /** The value in the status: a percentage, or milli-units. */
  readonly reported: number | bigint;
  readonly samplesAre: "higher" | "lower";
  readonly since: number;
  /** Samples read more than a sync later still disagree, so this is not just a change of load between two syncs. */
  readonly outlastedSync: boolean;
  /** The disagreement has also outlasted the grace period, so the status is known to be frozen. */
  readonly frozen: boolean;
}

/** How far the status trails the cluster in normal operation. */
export function statusLagMs({ settings }: ScalingContext): number {
  return 1.5 * settings.syncPeriodMs;
}

/** The smallest disagreement that counts, as a share of the target or of the reading, whichever is higher. */
const LEAST_GAP = 0.1;

export function contradictionOf(
  snapshot: Snapshot,
  { readings }: ControllerReport,
  pods: PodFacts,
  context: ScalingContext,
): Contradiction | undefined {
  const { hpa, evidence, now } = snapshot;
  const { samples } = evidence;
  const { changedAt = Infinity } = hpa;
  if (samples?.state !== "found") return undefined;
  // A single check reads the HPA first and only once, and may get to the samples much later.
  const watched = snapshot.source === "watch";
  const readAt = watched ? samples.readAt : Math.min(samples.readAt, now);
  if (readAt < changedAt + (watched ? statusLagMs(context) : settlingMs(context.settings))) return undefined;

  return hpa.metrics.flatMap((metric, index): Contradiction | [] => {
    const reading = readings[index];
    if (!isResource(metric) || typeof reading !== "object") return [];
    // An absurd sample overflows the controller's integers, so even a current status would disagree with it.
    if ([...usageByPod(samples.value, metric).values()].some(({ milli }) => isImplausibleUsage(metric.name, milli)))
      return [];
    const [reported, ratio] = [levelOf(metric, reading), ratioOf(metric, reading)];
    const sampled = proposeFromSamples(metric, pods.selected, samples.value, context);
    if (reported === undefined || ratio === undefined || sampled.failure) return [];
    const remembered = rememberedSince(snapshot, reported) ?? 0;
    const since = remembered > changedAt ? remembered : now;
    const outlastedSync = readAt >= since + statusLagMs(context);
    const frozen = outlastedSync && now >= since + snapshot.settings.gracePeriodMs;
    const gap = sampled.first.ratio - ratio;
    // Once the status is known to be frozen, any gap keeps it so.
    if (frozen ? gap === 0 : !matters(hpa, context, ratio, sampled.first)) return [];
    return { metric, reported, samplesAre: gap > 0 ? "higher" : "lower", since, outlastedSync, frozen };
  })[0];
}

/** After a restart, the stored finding replaces the lost memory. */
function rememberedSince({ previous }: Snapshot, reported: Contradiction["reported"]): number | undefined {
  const { contradiction } = previous?.memory ?? {};
  if (previous?.memory) return contradiction?.reported === reported ? contradiction.since : undefined;
  const finding = previous?.status.findings.find(({ reason }) => reason === "ControllerStalled");
  return finding && Date.parse(finding.since);
}

/** Whether the samples clearly differ from the reading, and call for a different replica count. */
function matters({ min }: Hpa, context: ScalingContext, reported: number, sampled: Pass): boolean {
  const calledFor = (ratio: number): number => Math.max(min, replicasFor({ ratio, pods: sampled.pods }, context));
  const clear = Math.abs(sampled.ratio - reported) > LEAST_GAP * Math.max(1, reported);
  return clear && calledFor(sampled.ratio) !== calledFor(reported);
}
