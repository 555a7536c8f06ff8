// Follows the few pods that are far busier than the rest, from one read of the samples to the next.
import type { Metric, Pod } from "../../autoscaling/objects.ts";
import { isReady, isResource } from "../../autoscaling/pod-groups.ts";
import { limitOf } from "../../autoscaling/requests.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { median } from "../../common/median.ts";
import { type Facts, isConfirmed, CLEARLY_ABOVE_TARGET, previousFinding } from "../facts/facts.ts";
import { type PodLoad, podLoads } from "../facts/pod-loads.ts";
import { isAtLimit } from "../facts/throttling.ts";

export interface HotPods {
  readonly metric: Metric;
  /** `since` is the start of the unbroken run of samples that show the pod as hot. */
  readonly hot: readonly { readonly pod: Pod; readonly since: number }[];
  readonly others: readonly Pod[];
  readonly readAt: number;
}

/** How many times the typical pod's load a hot pod has. The lower factor keeps an existing finding from flapping. */
const FACTOR = { toBegin: 2.5, toStay: 2 };

/** The CPU metrics for which one pod's load could hide among the others'. */
export function cpuMetricsOverSeveralPods({ metrics, pods, hpa }: Facts): Metric[] {
  if (pods.ready.length < 2 || hpa.min === hpa.max) return [];
  return metrics.flatMap(({ metric, state, apiDown }) =>
    isResource(metric, "cpu") && state === "working" && !apiDown ? metric : [],
  );
}

export function hotPodsOf(facts: Facts): HotPods | undefined {
  const { evidence, previous } = facts.snapshot;
  const readAt = evidence.samples?.readAt ?? 0;
  const finding = previousFinding(facts, "UnevenLoad");
  const confirmed = isConfirmed(facts, "UnevenLoad");
  // After a restart, the stored finding replaces the lost memory.
  const unremembered = finding && confirmed && !previous?.memory ? Date.parse(finding.since) : readAt;

  for (const metric of cpuMetricsOverSeveralPods(facts)) {
    const loads = podLoads(facts, metric).filter(({ pod }) => isReady(pod));
    const hot = hotAmong(facts, metric, loads, confirmed);
    if (hot.size === 0) continue;
    return {
      metric,
      hot: [...hot].map((pod) => ({ pod, since: previous?.memory?.hotSince?.get(pod.name) ?? unremembered })),
      others: loads.flatMap(({ pod }) => (hot.has(pod) ? [] : pod)),
      readAt,
    };
  }
  return undefined;
}

function hotAmong({ context }: Facts, metric: Metric, loads: readonly PodLoad[], confirmed: boolean): Set<Pod> {
  // The lower of two middle values, so that one busy pod of two still stands out.
  const typical = -(median(loads.map(({ ratio }) => -ratio)) ?? 0);
  // Where most pods are above target, the average shows it and the HPA acts.
  if (isAbove(context.tolerance, typical)) return new Set();
  const isHot = ({ pod, usage, ratio }: PodLoad): boolean => {
    const throttled = isAtLimit(Number(usage), Number(limitOf(pod.spec, metric) ?? 0n));
    const farAbove = isAbove(context.tolerance, ratio) && (ratio >= CLEARLY_ABOVE_TARGET || throttled || confirmed);
    return farAbove && ratio >= (confirmed ? FACTOR.toStay : FACTOR.toBegin) * typical;
  };
  return new Set(loads.filter(isHot).map(({ pod }) => pod));
}
