// Whether the load lacks replicas, and since when.
import type { Finding } from "../../api/hpa-health.ts";
import { isAbove } from "../../autoscaling/tolerance.ts";
import { wasEdited } from "../facts/edits.ts";
import { type Facts, isConfirmed, previousFinding } from "../facts/facts.ts";

/** A shortage begins where the load needs this many times the pods that it has. */
export const SHORT_FACTOR = 1.2;

/** Whether the load calls for more replicas than were asked for, and maxReplicas has room for some. */
export function isBehind({ needed, demand = 0, hpa, context }: Facts): boolean {
  const { asked, tolerance } = context;
  return needed !== undefined && Math.min(needed, hpa.max) > asked && isAbove(tolerance, demand / asked);
}

/** Whether the last sync says that `behavior` gave fewer replicas than the metrics proposed. */
export function isHeldByBehavior({ hpa, report }: Facts): boolean {
  const held = report.scalingLimited?.reason === "ScaleUpLimit" || report.ableToScale?.reason === "ScaleUpStabilized";
  return held && hpa.behavior !== undefined;
}

/** Since when the present `behavior` has kept the replicas well below what the load needs. */
export function behindSince(facts: Facts): number | undefined {
  const { snapshot, now, needed, demand = 0, context, hpa } = facts;
  if (!hpa.behavior) return undefined;
  const finding = blockageFound(facts);
  const { memory } = snapshot.previous ?? {};
  const remembered = memory ? memory.behindSince : finding && Date.parse(finding.since);
  const since = wasEdited(snapshot, "behavior") ? undefined : remembered;
  // A finding ends only when the replicas have caught up, so its start is kept for as long as it lasts.
  if (needed === undefined || (finding && since !== undefined)) return since;
  if (!isBehind(facts) || demand <= SHORT_FACTOR * context.asked) return undefined;
  return since ?? (isHeldByBehavior(facts) ? now : undefined);
}

/** The previous ScaleUpBlocked, unless it only said what would happen under more load. */
function blockageFound(facts: Facts): Finding | undefined {
  const { status, memory } = facts.snapshot.previous ?? {};
  const wasReal = memory
    ? !memory.findings.ScaleUpBlocked?.dormant
    : status?.reason === "ScaleUpBlocked" || isConfirmed(facts, "ScaleUpBlocked");
  return wasReal ? previousFinding(facts, "ScaleUpBlocked") : undefined;
}

/**
 * Since when the controller has asked for no more replicas above target, with the same pods and no missing samples to
 * explain it.
 */
export function dampedSince({ damped, needed, snapshot, steadySince, now }: Facts): number | undefined {
  if (!damped || needed === undefined) return undefined;
  const memory = snapshot.previous?.memory;
  return Math.max(steadySince, memory ? (memory.dampedSince ?? now) : steadySince);
}
