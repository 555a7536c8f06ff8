// Targets and readings that are mistakes, and from which no replica count may be drawn.
import type { Metric, MetricReading, PodSpec } from "../../autoscaling/objects.ts";
import { isResource } from "../../autoscaling/pod-groups.ts";

const MIB = 2n ** 20n * 1000n;
const CORE = 1000n;

/** No process runs in less. */
const LEAST_MEMORY_TARGET = MIB;
/**
 * A target of this many cores per pod is a percentage or millicores without the unit, unless the pods request about as
 * many.
 */
const SUSPECT_CPU_TARGET = 50n * CORE;
/** Well above the largest machine. */
const MOST_USAGE: Readonly<Record<string, bigint>> = { cpu: 4096n * CORE, memory: 2n ** 28n * MIB };
/** The controller counts replicas and percentages in 32 bits. */
const MOST_REPLICAS = 2 ** 31 - 1;
/** It clamps a sum to 2^63 - 1 milli-units, and then divides that by the replicas. */
const NEARLY_MAX_INT64 = 9n * 10n ** 18n;

/** What the author of a target that lacks its unit probably meant. Undefined for a plausible target. */
export function likelyTarget(metric: Metric, specs: readonly PodSpec[]): string | undefined {
  const { target } = metric;
  if (target.type !== "AverageValue") return undefined;
  if (isResource(metric, "memory") && target.milli < LEAST_MEMORY_TARGET) {
    // 500m is half a byte, and 200k is 200,000 bytes.
    const [amount = 0n] = [1_000_000n, 1024_000n, 1000n, 1n].flatMap((unit) =>
      target.milli % unit === 0n ? target.milli / unit : [],
    );
    return `${amount}${amount <= 16n ? "Gi" : "Mi"}`;
  }
  if (!isResource(metric, "cpu") || target.milli < SUSPECT_CPU_TARGET) return undefined;
  const asksAsMuch = specs.some(({ containers }) =>
    containers.some(({ requests, limits }) => 4n * (limits.cpu ?? requests.cpu ?? 0n) >= target.milli),
  );
  return asksAsMuch ? undefined : `${target.milli / CORE}m`;
}

export function isImplausibleUsage(resource: string, milli: bigint): boolean {
  return milli < 0n || (Object.hasOwn(MOST_USAGE, resource) && milli > (MOST_USAGE[resource] ?? 0n));
}

/** `replicas` is the number that a total was divided by. */
export function isImplausibleReading(metric: Metric, reading: MetricReading, replicas: number): boolean {
  const { target } = metric;
  const { utilization = 0, value, averageValue } = reading;
  const milli = (target.type === "Value" ? value : averageValue) ?? 0n;
  if (utilization < 0 || milli < 0n || (isResource(metric) && isImplausibleUsage(metric.name, milli))) return true;
  if (target.type === "Utilization") return utilization >= MOST_REPLICAS;
  const total = target.type === "Value" ? milli : milli * BigInt(replicas);
  return total >= NEARLY_MAX_INT64 || total / target.milli > MOST_REPLICAS;
}
