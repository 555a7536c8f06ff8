// How each reading has changed as pods were added, since it was last on target. The HPA assumes that more pods lower a
// reading, and this collects the evidence against that.
import type { Metric } from "../../autoscaling/objects.ts";
import { isPerPod, isResource } from "../../autoscaling/pod-groups.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { wasEdited } from "../facts/edits.ts";
import type { Facts } from "../facts/facts.ts";
import { type Load, ratioOf } from "../facts/load.ts";
import type { MetricFacts } from "../facts/metrics.ts";
import { ratioAtLimit } from "../facts/throttling.ts";
import type { Trend } from "../memory.ts";

/** A reading counts as flat if it hardly moved while the pods grew by this factor. */
const GROWTH_TO_TELL = 1.5;
/** Pods at their limit read the same under any load that is too much for them, so it takes more growth to tell. */
const GROWTH_AT_LIMIT = 3;
/** One thread at full speed reads the same however many pods there are, and yet more pods would share its work. */
const ONE_THREAD_MILLI = 900n;
/** A total that moves by less is steady. */
const MOVE = 1.05;
const RISES_OF_A_BACKLOG = 3;
const COUNTS_KEPT = 8;

export function trendsOf(facts: Facts): (Trend | undefined)[] {
  const { snapshot, context } = facts;
  return facts.metrics.map((metric) => {
    const before = wasEdited(snapshot, "metrics") ? undefined : previousTrend(facts, metric);
    const { load } = metric;
    if (!load) return before;
    if (!isAbove(context.tolerance, load.ratio)) return undefined;
    // Pods that the reading leaves out may still carry load, so it does not show how many pods shared the load. Pods
    // from the reading's own scale-up have no sample either, but they did not exist when it was taken.
    const { rescale } = facts.report;
    const unsampled = metric.unsampled.some(({ createdAt }) => createdAt < (rescale?.at ?? Infinity));
    const leavesPodsOut = unsampled || (!rescale && metric.sampledTooEarly === true) || facts.damped;
    return leavesPodsOut ? before : advance(facts, metric, load, before);
  });
}

/** An Object or External metric that the controller divides by the replicas. */
export function isTotal(metric: Metric): boolean {
  return !isPerPod(metric) && metric.target.type === "AverageValue";
}

function previousTrend(facts: Facts, metric: MetricFacts): Trend | undefined {
  const { previous } = facts.snapshot;
  if (previous?.memory) return previous.memory.trends?.[metric.index];
  const shape = previous?.status.metrics[metric.index]?.trend;
  return shape && { shape, levels: [], flatAtLimit: isNearLimit(facts, metric) };
}

function advance(facts: Facts, metric: MetricFacts, load: Load, before: Trend | undefined): Trend {
  const level = isTotal(metric.metric) ? load.demand : load.ratio;
  const levels = withLevel(before?.levels ?? [], load.pods, level);
  const lastMove = isTotal(metric.metric) ? lastMoveOf(facts, level, before) : undefined;
  if ((lastMove?.rises ?? 0) >= RISES_OF_A_BACKLOG) return { shape: "Growing", levels, lastMove };
  return withFlatness(facts, metric, { level, pods: load.pods }, { levels, lastMove }, before);
}

function withFlatness(
  facts: Facts,
  metric: MetricFacts,
  { level, pods }: Readonly<Record<"level" | "pods", number>>,
  readings: Trend,
  before: Trend | undefined,
): Trend {
  const saturated = isSaturated(facts, metric);
  const saturatedFrom = saturated ? Math.min(before?.saturatedFrom ?? pods, pods) : before?.saturatedFrom;
  const trend = { ...readings, saturatedFrom };
  if (before?.shape === "Flat" && (before.flatAtLimit || !saturated)) {
    const { flatAt = level, flatAtLimit } = before;
    const stays = flatAtLimit ? isNearLimit(facts, metric) : staysFlat(metric.metric, level, flatAt);
    if (stays) return { ...trend, shape: "Flat", flatAt, flatAtLimit };
  }
  // Samples lag behind the pods, so any reading looks flat for a while after new ones have started.
  const settled = facts.pods.settled.length >= pods;
  const isFlat = saturated ? pods >= GROWTH_AT_LIMIT * (saturatedFrom ?? pods) : ignoresPods(trend.levels);
  return settled && isFlat ? { ...trend, shape: "Flat", flatAt: level, flatAtLimit: saturated } : trend;
}

/**
 * A reading stays flat through noise, until it has clearly moved. If it then rises it follows the load after all,
 * unless it is a total: a stuck consumer's lag rises too.
 */
function staysFlat(metric: Metric, level: number, flatAt: number): boolean {
  return level * GROWTH_TO_TELL > flatAt && (isTotal(metric) || level < flatAt * GROWTH_TO_TELL);
}

function withLevel(levels: Trend["levels"], pods: number, level: number): Trend["levels"] {
  const { low = level, high = level } = levels.find((past) => past.pods === pods) ?? {};
  const fewer = levels.filter((past) => past.pods < pods);
  return [...fewer, { pods, low: Math.min(low, level), high: Math.max(high, level) }].slice(-COUNTS_KEPT);
}

/**
 * A shared load falls in proportion to the pods. A change of up to the fourth root of that proportion, up or down,
 * counts as noise.
 */
function ignoresPods(levels: Trend["levels"]): boolean {
  const most = levels.at(-1)?.pods ?? 0;
  return levels.some(({ pods }, index) => {
    const since = levels.slice(index);
    const spread = Math.max(...since.map(({ high }) => high)) / Math.min(...since.map(({ low }) => low));
    return most >= GROWTH_TO_TELL * pods && spread <= (most / pods) ** 0.25;
  });
}

function isSaturated({ report }: Facts, { metric, index, throttled }: MetricFacts): boolean {
  const reading = report.readings[index];
  const usage = typeof reading === "object" ? (reading.averageValue ?? 0n) : 0n;
  return isResource(metric, "cpu") && (throttled === true || usage >= ONE_THREAD_MILLI);
}

/** On a busy node a pod gets less than its limit, however much it would use. */
function isNearLimit({ report, pods, context }: Facts, { metric, index }: MetricFacts): boolean {
  const reading = report.readings[index];
  if (!isResource(metric, "cpu")) return false;
  if (typeof reading !== "object") return true;
  const limit =
    ratioAtLimit(
      pods.ready.map(({ spec }) => spec),
      metric,
      context.features,
    ) ?? Infinity;
  const ofOneThread = Number(reading.averageValue ?? 0n) / Number(ONE_THREAD_MILLI);
  return GROWTH_TO_TELL * Math.max((ratioOf(metric, reading) ?? 0) / limit, ofOneThread) > 1;
}

function lastMoveOf({ now, snapshot }: Facts, level: number, before: Trend | undefined): Trend["lastMove"] {
  const last = before?.lastMove;
  if (!last) return { at: now, level, rises: before?.shape === "Growing" ? RISES_OF_A_BACKLOG : 0 };
  const rises = now < last.at + snapshot.settings.gracePeriodMs ? last.rises : 0;
  if (level > last.level * MOVE) return { at: now, level, rises: rises + 1 };
  return level * MOVE < last.level ? { at: now, level, rises } : { ...last, rises };
}
