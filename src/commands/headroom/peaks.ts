// Each HPA's peak load, from Prometheus or from its HpaReview.
import PQueue from "p-queue";
import type { Hpa } from "../../autoscaling/objects.ts";
import { NoHistory, StoreFailure } from "../../history/period.ts";
import { type PrometheusRequest, readPrometheusHistory } from "../../history/prometheus.ts";
import { recordedPeaks } from "../../tuning/model/peak.ts";
import type { HpaResult } from "../check/check.ts";
import type { Peaks } from "./demand.ts";

export type PeakRequest = Pick<PrometheusRequest, "server" | "match" | "period" | "syncPeriodMs">;

/** These only match a reading to its count of pods, so typical values are good enough. */
const TIMING = { sampleWindowMs: 15_000, startupMs: 60_000 };
const HPAS_AT_ONCE = 4;

/** Undefined if the HpaReview has no peak for the HPA's current metrics. */
export function reviewedPeaks({ snapshot: { hpa }, review }: HpaResult): Peaks | undefined {
  const peaks = hpa.metrics.map(({ type, name, container }) => {
    const load = review?.peakLoads?.find(
      (one) => one.type === type && one.metric === name && one.container === container,
    );
    return load && Math.round(1000 * load.total);
  });
  return peaks.some((peak) => peak !== undefined) ? peaks : undefined;
}

export async function readPeaks(hpas: readonly Hpa[], request: PeakRequest): Promise<Map<Hpa, Peaks>> {
  const queue = new PQueue({ concurrency: HPAS_AT_ONCE });
  try {
    return new Map(await queue.addAll(hpas.map((hpa) => async () => [hpa, await peaksOf(hpa, request)] as const)));
  } finally {
    queue.clear();
  }
}

async function peaksOf(hpa: Hpa, request: PeakRequest): Promise<Peaks> {
  try {
    const { history } = await readPrometheusHistory(hpa, { ...request, ...TIMING, loadOnly: true });
    return recordedPeaks(history);
  } catch (error) {
    if (error instanceof NoHistory) return { lacking: error.withoutLoadFile };
    if (error instanceof StoreFailure) return { lacking: error.message };
    throw error;
  }
}
