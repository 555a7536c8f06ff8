// When to read pod samples. A healthy, steady HPA costs no request: they are read only where its status leaves doubt.
import { isResource } from "../../autoscaling/pod-groups.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { readySince } from "../facts/pods.ts";
import { type Need, quickRefreshMs, SLOW_REFRESH_MS } from "./requests.ts";

export function sampleNeeds(facts: Facts): Need[] {
  const { metrics, hpa, pods, snapshot } = facts;
  if (!metrics.some(({ metric, state, apiDown }) => isResource(metric) && state === "working" && !apiDown)) return [];
  const lacking =
    metrics.some(({ unsampled, sampledTooEarly }) => unsampled.length > 0 || sampledTooEarly) ||
    previousFinding(facts, "PodMetricsMissing");
  if (!lacking && !leavesDoubt(facts)) return [];

  const readAt = snapshot.evidence.samples?.readAt ?? 0;
  return lacking || facts.damped || pods.ready.some((pod) => readySince(pod) >= readAt)
    ? [{ kind: "samples", essential: true, maxAgeMs: quickRefreshMs(snapshot.settings), notBefore: hpa.changedAt }]
    : [{ kind: "samples", essential: true, maxAgeMs: SLOW_REFRESH_MS }];
}

/** Pods without a sample show as a replica count that does not follow the reading, in either direction. */
function leavesDoubt({ metrics, hpa, report, context: { asked }, damped }: Facts): boolean {
  const asks = metrics.flatMap(({ load }) => (load ? [load.needed] : []));
  if (asks.length === 0 || hpa.min === hpa.max) return false;
  const needed = Math.max(...asks);
  const heldOnPurpose = report.ableToScale?.reason !== "ReadyForNewScale" || report.scalingLimited?.status !== "False";
  return damped || needed > asked || (Math.max(needed, hpa.min) < asked && !heldOnPurpose);
}
