// A sync that stops early leaves the later parts of the status as an earlier one wrote them, for ever if need be.
// Everything else reads the HPA's status through this file, which keeps only what the last sync wrote.
import type { Hpa, Metric, MetricReading, ObjectCondition } from "./objects.ts";

export type SyncOutcome =
  | "never-synced"
  | "target-unreadable"
  | "disabled-at-zero"
  | "bounds-enforced"
  | "selector-refused"
  | "metrics-failed"
  | "decided";

export interface ControllerReport {
  readonly outcome: SyncOutcome;
  /** Each is absent where the last sync did not reach it. */
  readonly ableToScale?: ObjectCondition;
  readonly scalingActive?: ObjectCondition;
  readonly scalingLimited?: ObjectCondition;
  /** One for each metric of the spec. Absent where the last sync did not try it, or the spec has changed since. */
  readonly readings: readonly (MetricReading | "failed" | undefined)[];
  /** The change that the last sync wrote. */
  readonly rescale?: { readonly from: number; readonly to: number; readonly at: number };
}

export function reportOf(hpa: Hpa): ControllerReport {
  const { ableToScale, scalingActive, scalingLimited, currentReplicas, desiredReplicas, lastScaleAt } = hpa.status;
  const outcome = outcomeOf(hpa);
  const triedMetrics = outcome === "decided" || outcome === "metrics-failed";
  const rescaled = ableToScale?.reason === "SucceededRescale" && lastScaleAt !== undefined;
  return {
    outcome,
    ableToScale,
    scalingActive: outcome === "target-unreadable" || outcome === "bounds-enforced" ? undefined : scalingActive,
    scalingLimited: outcome === "decided" ? scalingLimited : undefined,
    readings: hpa.metrics.map((metric, index) => (triedMetrics ? readingOf(hpa, metric, index) : undefined)),
    rescale: rescaled ? { from: currentReplicas, to: desiredReplicas, at: lastScaleAt } : undefined,
  };
}

function outcomeOf({ status: { ableToScale, scalingActive, readings } }: Hpa): SyncOutcome {
  if (!ableToScale && !scalingActive) return "never-synced";
  if (ableToScale?.reason === "FailedGetScale") return "target-unreadable";
  const triedToWrite = ableToScale?.reason === "SucceededRescale" || ableToScale?.reason === "FailedUpdateScale";
  if (!scalingActive || (triedToWrite && readings.length === 0)) return "bounds-enforced";
  if (scalingActive.status === "True") return "decided";
  // GKE has two longer reasons for it.
  if (scalingActive.reason.startsWith("ScalingDisabled")) return "disabled-at-zero";
  const aboutSelector = scalingActive.reason === "InvalidSelector" || scalingActive.reason === "AmbiguousSelector";
  return aboutSelector ? "selector-refused" : "metrics-failed";
}

function readingOf({ metrics, status }: Hpa, metric: Metric, index: number): MetricReading | "failed" | undefined {
  if (status.readings.length === 0) return status.scalingActive?.status === "False" ? "failed" : undefined;
  const reading = status.readings[index];
  if (!reading || status.readings.length !== metrics.length) return undefined;
  if (reading.type === "") return "failed";
  const isOfMetric = ({ type, name, container }: MetricReading): boolean =>
    type === metric.type && name === metric.name && container === metric.container;
  // The API server may have reordered the metrics, which does not make the readings stale.
  return isOfMetric(reading) ? reading : status.readings.find(isOfMetric);
}
