import type { DisruptionBudget } from "./companions.ts";

/**
 * How many pods a PodDisruptionBudget lets be evicted. Infinity if it sets no limit, or depends on other workloads'
 * pods.
 */
export function evictable({ minAvailable, maxUnavailable, shared }: DisruptionBudget, replicas: number): number {
  const written = minAvailable ?? maxUnavailable ?? "";
  if (!/^\d+%?$/.test(written)) return Infinity;
  // The disruption controller rounds either percentage up.
  const pods = written.endsWith("%") ? Math.ceil((parseInt(written) * replicas) / 100) : Number(written);
  if (minAvailable === undefined) return pods;
  return shared && written !== "100%" ? Infinity : replicas - pods;
}
