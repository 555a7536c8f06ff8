// The highest load of each HPA in a stretch of its past.
import PQueue from "p-queue";
import type { Hpa } from "../../autoscaling/objects.ts";
import { NoHistory, StoreFailure } from "../../history/period.ts";
import { type PrometheusRequest, readPrometheusHistory } from "../../history/prometheus.ts";
import type { Peaks } from "./demand.ts";

export type PeakRequest = Pick<PrometheusRequest, "server" | "match" | "period" | "syncPeriodMs">;

/** They only say which count of pods a reading belongs to, so the usual ones will do. */
const TIMING = { sampleWindowMs: 15_000, startupMs: 60_000 };
const HPAS_AT_ONCE = 4;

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
    const { loads, recording } = (await readPrometheusHistory(hpa, { ...request, ...TIMING, loadOnly: true })).history;
    // Where the replicas are not known, the HPA was blind or the store in doubt.
    const isKnown = (sync: number): boolean => !Number.isNaN(recording?.replicas[sync]);
    return loads.map((load) => load.reduce((peak, value, sync) => (value > peak && isKnown(sync) ? value : peak), 0));
  } catch (error) {
    if (!(error instanceof NoHistory || error instanceof StoreFailure)) throw error;
    // This command has no such flag.
    return { lacking: error.message.replace(/[,;] (or )?give the load with --load/, "") };
  }
}
