// Whether a reading above its target is a measure of the replicas that are needed.
import { isCronTrigger } from "../../autoscaling/messages.ts";
import { isResource, usageByPod, WHOLE_POD_CPU } from "../../autoscaling/pod-groups.ts";
import { requestOf } from "../../autoscaling/requests.ts";
import { median } from "../../common/median.ts";
import { distortionOf } from "../facts/extra-pods.ts";
import type { Facts } from "../facts/facts.ts";
import { leadingMetric, type MetricFacts } from "../facts/metrics.ts";
import { valueOf } from "../snapshot.ts";
import type { History } from "./history.ts";
import { isTotal } from "./trends.ts";

/**
 * `measured`: the reading is a usable measure. `flat`: it did not fall as pods were added. `stuck`: a total that stays
 * high while the pods are idle. `backlog`: a total that may be a queue's length, which shows that pods are lacking but
 * not how many.
 */
export type DemandKind = "measured" | "flat" | "stuck" | "backlog";

/** A demand of this many times maxReplicas is assumed to be a backlog, since no rate is misjudged that badly. */
const BACKLOG_FACTOR = 10;
/** The CPU usage of an idle pod, in millicores or as a share of the request. */
const IDLE = { milli: 10, share: 0.05 };

export function demandKind(facts: Facts, { trends }: History, { metric, index, load }: MetricFacts): DemandKind {
  // A cron trigger reads a constant on idle pods, which must not be mistaken for a stuck consumer.
  if (isCronTrigger(facts.hpa, metric)) return "measured";
  const shape = trends[index]?.shape;
  if (!isTotal(metric)) return shape === "Flat" && !trends[index]?.flatAtLimit ? "flat" : "measured";
  if (facts.declared.rates?.includes(metric.name)) return "measured";

  // A steady rate of work is flat too, as any total is. What tells it from a stuck consumer is that the pods are busy.
  const huge = (load?.demand ?? 0) >= BACKLOG_FACTOR * facts.hpa.max;
  if (shape === "Flat" && (arePodsIdle(facts) ?? huge)) return "stuck";
  return shape === "Growing" || huge ? "backlog" : "measured";
}

/** What the load needs, where the leading metric is a measure of that, and no extra pods distort it. */
export function measuredNeed(facts: Facts, history: History): number | undefined {
  const leading = leadingMetric(facts.metrics);
  if (distortionOf(facts)) return undefined;
  return leading && demandKind(facts, history, leading) === "measured" ? facts.needed : undefined;
}

/**
 * The replicas that work calls for, which decides whether HpaCapacityShort fires. A backlog counts, but a flat reading
 * and a stuck consumer do not. Memory is no sign of work: most programs keep theirs when they are idle.
 */
export function neededForWork(facts: Facts, history: History): number | undefined {
  if (facts.needed === undefined) return undefined;
  const isWork = (metric: MetricFacts): boolean =>
    !isResource(metric.metric, "memory") && ["measured", "backlog"].includes(demandKind(facts, history, metric));
  return Math.max(0, ...facts.metrics.filter(isWork).map(({ load }) => load?.needed ?? 0));
}

/** Undefined without samples. */
function arePodsIdle({ snapshot, pods, context }: Facts): boolean | undefined {
  const { samples } = snapshot.evidence;
  const byPod = usageByPod(valueOf(samples) ?? [], WHOLE_POD_CPU);
  const usage = median(pods.ready.flatMap(({ name }) => byPod.get(name) ?? []).map(({ milli }) => Number(milli)));
  if (usage === undefined || !pods.typical) return undefined;
  const request = requestOf(pods.typical.spec, WHOLE_POD_CPU, context.features);
  return usage <= Math.max(IDLE.milli, request.state === "found" ? IDLE.share * Number(request.milli) : 0);
}
