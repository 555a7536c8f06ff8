// When to read pod samples. Each read is a request, so they are read only where the HPA's status leaves doubt.
import { isResource } from "../../autoscaling/pod-groups.ts";
import { type Facts, previousFinding } from "../facts/facts.ts";
import { readySince } from "../facts/pods.ts";
import type { History } from "../history/history.ts";
import { closesAt, isExcess, newStep } from "../history/scale-up-series.ts";
import { type EvidenceRequirement, quickRefreshMs, SLOW_REFRESH_MS } from "./requests.ts";

export function sampleRequirements(facts: Facts, history: History): EvidenceRequirement[] {
  return [...toCountPods(facts), ...toCheckScaleUps(facts, history)];
}

function toCountPods(facts: Facts): EvidenceRequirement[] {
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

/**
 * Whether the replica count fails to follow the reading, in either direction. That is the sign of pods without a
 * sample.
 */
function leavesDoubt({ metrics, hpa, report, context: { asked }, damped }: Facts): boolean {
  const asks = metrics.flatMap(({ load }) => (load ? [load.needed] : []));
  if (asks.length === 0 || hpa.min === hpa.max) return false;
  const needed = Math.max(...asks);
  const heldOnPurpose = report.ableToScale?.reason !== "ReadyForNewScale" || report.scalingLimited?.status !== "False";
  return damped || needed > asked || (Math.max(needed, hpa.min) < asked && !heldOnPurpose);
}

/** Only the samples from the time of a scale-up show whether start-up or load caused it. */
function toCheckScaleUps(facts: Facts, { scaleUps }: History): EvidenceRequirement[] {
  if (!scaleUps || !facts.metrics.some(({ metric, load }) => load && isResource(metric))) return [];
  const maxAgeMs = facts.context.settings.syncPeriodMs;
  const step = newStep(facts);
  if (step) return [{ kind: "samples", essential: true, maxAgeMs, notBefore: step.at }];
  const undecided = !previousFinding(facts, "Overshoot") && isExcess(scaleUps.peak, scaleUps.justified);
  return undecided && facts.now < closesAt(facts, scaleUps) ? [{ kind: "samples", essential: false, maxAgeMs }] : [];
}
