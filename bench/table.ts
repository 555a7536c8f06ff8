// The measurements that both sizes of cluster go through.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../e2e/harness/eventually.ts";
import { faultLatencies, relist, scrapeTimes, switchMetrics } from "./activity.ts";
import { baseline, MeasuredOperator, PATIENTLY, secondsSince } from "./programs.ts";
import { percentile, type Report } from "./report.ts";
import type { Site } from "./site.ts";

export interface Limits {
  peakMiB: number;
  latencyMs: number;
  scrapeMs: number;
  restPercent: number;
}

/** The first status of every HPA takes minutes at the default rate. This is for getting past that. */
const UNTHROTTLED = ["--request-rate=2000"];

export async function fill(site: Site) {
  const operator = new MeasuredOperator(site, UNTHROTTLED);
  await operator.allDiagnosed();
  await operator.allWritten();
  await operator.stop();
}

export async function allSampled(site: Site, readsBefore: number) {
  await eventually(() => assert(site.sampleReads() - readsBefore >= site.workloads.length), PATIENTLY);
}

/** On a cluster that has no HpaHealth yet. */
export async function measureFirstStart(site: Site, report: Report, limits: Limits) {
  const bare = await baseline(site, "bare-list");
  const operator = new MeasuredOperator(site);
  const seconds = await operator.allDiagnosed();
  report("first start: bare list", bare.seconds, "s");
  report("first start: until all are diagnosed", seconds, "s");
  report("first start: against the bare list", seconds / bare.seconds, "x", 1.25);
  await measureLatency(site, (figure, ...rest) => report(`first fill: ${figure}`, ...rest), limits);
  report("first start: peak RSS", operator.peakMiB(), "MiB", limits.peakMiB);
  await operator.stop();
}

/** On a filled cluster. The rate is lifted, so that all samples are held by the time of the re-list. */
export async function measurePeak(site: Site, report: Report, limits: Limits) {
  const readsBefore = site.sampleReads();
  const operator = new MeasuredOperator(site, UNTHROTTLED);
  await operator.allDiagnosed();
  await operator.allWritten();
  await allSampled(site, readsBefore);
  const { scrapes, stallMs } = await scrapeTimes(operator);
  report("scrape, median", percentile(scrapes, 0.5), "ms");
  report("scrape, slowest of 20", Math.max(...scrapes), "ms", limits.scrapeMs);
  report("longest event-loop stall during scrapes", stallMs, "ms", 100);

  await relist(operator);
  await scrapeTimes(operator);
  // This also leaves an episode in every status, for the restart to load.
  for (const available of [false, true]) {
    await switchMetrics(operator, available);
    await operator.allWritten();
  }
  const peakMiB = reportPeak(operator, "unthrottled", report, limits);
  await operator.stop();

  const stock = await baseline(site, "stock-informer");
  report(`stock informer: peak RSS${stock.failure ? `, failed with ${stock.failure}` : ""}`, stock.peakMiB, "MiB");
  if (!stock.failure) report("peak RSS against the stock informer", peakMiB / stock.peakMiB, "x", 0.25);
}

/** On a filled cluster. The operator is left running. */
export async function measureRestart(site: Site, report: Report) {
  const bare = await baseline(site, "bare-list");
  const [writesBefore, readsBefore] = [await site.writes(), site.sampleReads()];
  const operator = new MeasuredOperator(site);
  const seconds = await operator.allDiagnosed();
  report("restart: bare list", bare.seconds, "s");
  report("restart: until all are diagnosed", seconds, "s");
  report("restart: against the bare list", seconds / bare.seconds, "x", 1.25);
  await operator.allWritten();
  report("restart: writes", (await site.writes()) - writesBefore, "", 0);
  return { operator, readsBefore };
}

export async function measureLatency(site: Site, report: Report, limits: Limits) {
  const { latencies, changes } = await faultLatencies(site);
  report("the server's time for the faulty change alone, p99", percentile(changes, 0.99), "ms");
  report("fault to written status, median", percentile(latencies, 0.5), "ms");
  report("fault to written status, p99", percentile(latencies, 0.99), "ms", limits.latencyMs);
  report("fault to written status, slowest", Math.max(...latencies), "ms");
}

/** Ten minutes take in one whole round of routine samples. Prometheus scrapes every 30 seconds. */
export async function measureRest(operator: MeasuredOperator, seconds: number, report: Report, limits: Limits) {
  const { site } = operator;
  await operator.allWritten();
  const [start, cpu, writes, reads] = [
    performance.now(),
    operator.cpuSeconds(),
    await site.writes(),
    site.sampleReads(),
  ];
  for (let waited = 0; waited < seconds; waited += 30) await Promise.all([operator.timeOf("/metrics"), sleep(30_000)]);
  const percent = (100 * (operator.cpuSeconds() - cpu)) / secondsSince(start);
  report(`at rest for ${seconds} s: share of a core`, percent, "%", limits.restPercent);
  report("at rest: writes", (await site.writes()) - writes, "", 0);
  report("at rest: reads of samples", site.sampleReads() - reads, "");
  report("at rest: RSS", operator.rssMiB(), "MiB");
}

/** At the default rate the writes lag far behind, so each HPA holds a new verdict beside its stored one. */
export async function measureOutage(operator: MeasuredOperator, report: Report, limits: Limits) {
  await relist(operator);
  const start = performance.now();
  await switchMetrics(operator, false);
  report("outage: until the gauges show all Failing, of which 15 s to blind", secondsSince(start), "s");
  await sleep(10_000);
  reportPeak(operator, "default rate", report, limits);
  return start;
}

function reportPeak(operator: MeasuredOperator, rate: string, report: Report, limits: Limits) {
  report(`${rate}: peak RSS through start, a re-list and an outage`, operator.peakMiB(), "MiB", limits.peakMiB);
  report(`${rate}: the heap at its fullest`, 100 * operator.fullestHeap(), "%", 75);
  return operator.peakMiB();
}
