import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { BUNDLE } from "../e2e/harness/operator.ts";
import { CHANGES_PER_REPLACEMENT, churnPods, paced, pick, replacePod } from "./activity.ts";
import { busy } from "./busy.ts";
import { files } from "./files.ts";
import { headroom } from "./headroom.ts";
import type { Size } from "./objects.ts";
import { baseline, MeasuredOperator, secondsSince, timed } from "./programs.ts";
import { startRealSite } from "./real-site.ts";
import { percentile, type Report, type Run } from "./report.ts";
import { repository } from "./repository.ts";
import { review } from "./review.ts";
import { StandIn } from "./stand-in.ts";
import { tenants } from "./tenants.ts";
import { tuning } from "./tuning.ts";
import * as table from "./table.ts";

/** What a part still has to watch for minutes. It needs little CPU, so those of all parts run together at the end. */
export type Soak = () => Promise<void>;

const sized = (hpas: number, podsEach: number, namespaces: number, { scale }: Run): Size => ({
  hpas: Math.ceil(hpas * scale),
  podsEach,
  namespaces,
});

async function real(run: Run): Promise<Soak> {
  const { report } = run;
  const limits = { peakMiB: 110, latencyMs: 250, scrapeMs: 30, restPercent: 1 };
  const site = await startRealSite(sized(1000, 10, 50, run));
  report(`${site.label}: HPAs, with 10 pods each`, site.workloads.length, "");
  await table.measureFirstStart(site, report, limits);
  await table.measurePeak(site, report, limits);

  const bare = await baseline(site, "bare-list");
  const check = await timed(site, [BUNDLE, "check", "-A", "-o", "json", `--kubeconfig=${site.adminKubeconfig}`]);
  assert.equal(JSON.parse(check.stdout).items.length, site.workloads.length, check.stderr);
  report("check -A", check.seconds, "s");
  report("check -A against the bare list", check.seconds / bare.seconds, "x", 2);

  const { operator, readsBefore } = await table.measureRestart(site, report);
  await table.allSampled(site, readsBefore);
  await table.measureLatency(site, report, limits);
  return async () => {
    // What the churn changed last is written up to two minutes later. This also keeps the two outages apart.
    await sleep(135_000);
    await table.measureRest(operator, run.soakSeconds, report, limits);
    await table.measureOutage(operator, report, limits);
    await site.close();
  };
}

async function large(run: Run): Promise<Soak> {
  const { report } = run;
  const limits = { peakMiB: 320, latencyMs: 1000, scrapeMs: 300, restPercent: 4 };
  const site = await new StandIn(sized(10_000, 15, 500, run), run.tls).start();
  report(`${site.label}: HPAs, with 15 pods each`, site.workloads.length, "");
  await table.measureFirstStart(site, report, limits);
  await table.measurePeak(site, report, limits);
  const { operator } = await table.measureRestart(site, report);
  return async () => {
    await table.measureRest(operator, run.soakSeconds, report, limits);
    const { events } = site.counts;
    reportOutageRequests(site, await table.measureOutage(operator, report, limits), report);
    report("outage: Events", site.counts.events - events, "", 0);
    await site.close();
  };
}

function reportOutageRequests(site: StandIn, start: number, report: Report) {
  const requests = site.times.limited.filter((at) => at > start);
  const inTenSeconds = requests.map((from) => requests.filter((at) => at >= from && at < from + 10_000).length);
  report("outage: requests a second, in the busiest 10 s", Math.max(...inTenSeconds) / 10, "/s", 50);
  const renewals = [start, ...site.times.renewals.filter((at) => at > start), performance.now()];
  const gaps = renewals.slice(1).map((at, n) => (at - renewals[n]!) / 1000);
  report("outage: longest time between renewals of the Lease", Math.max(...gaps), "s", 5);
}

async function churn(run: Run): Promise<Soak> {
  const { report } = run;
  // A slow leak shows later than anything at rest does.
  const soakSeconds = 3 * run.soakSeconds;
  const site = await new StandIn(sized(1000, 10, 50, run), run.tls).start();
  await table.fill(site);
  return async () => {
    const operator = new MeasuredOperator(site);
    await operator.allDiagnosed();
    const [rss, cpu] = [[] as number[], operator.cpuSeconds()];
    await Promise.all([
      churnPods(site, soakSeconds),
      paced(soakSeconds * 5, 5, (n) => site.recreateHpa(pick(site, n))),
      paced(soakSeconds / 30, 1 / 30, () => operator.timeOf("/metrics")),
      paced(soakSeconds, 1, async () => rss.push(operator.rssMiB())),
    ]);
    const fifth = (n: number) => percentile(rss.slice((rss.length * n) / 5, (rss.length * (n + 1)) / 5), 0.5);
    report(`${site.label}: HPAs, with 10 pods each`, site.workloads.length, "");
    for (const n of [0, 1, 2, 3, 4]) report(`median RSS in fifth ${n + 1} of ${soakSeconds} s`, fifth(n), "MiB");
    report("the last fifth against the second", fifth(4) / fifth(1), "x", 1.05);
    report("share of a core", (100 * (operator.cpuSeconds() - cpu)) / soakSeconds, "%");
    await site.close();
  };
}

/** Everything in one namespace, where an index that is missing would show. */
async function growth(run: Run): Promise<undefined> {
  const results = [];
  for (const hpas of [2500, 10_000]) {
    const site = await new StandIn(sized(hpas, 15, 1, run), run.tls).start();
    const operator = new MeasuredOperator(site);
    const result = { seconds: await operator.allDiagnosed(), peakMiB: operator.peakMiB() };
    run.report(`${site.label}, one namespace, ${site.workloads.length} HPAs: start`, result.seconds, "s");
    run.report("peak RSS", result.peakMiB, "MiB");
    results.push(result);
    await site.close();
  }
  run.report("time for four times the objects", results[1]!.seconds / results[0]!.seconds, "x", 4);
  run.report("memory for four times the objects", results[1]!.peakMiB / results[0]!.peakMiB, "x", 4);
}

async function rollout(run: Run): Promise<undefined> {
  const pods = Math.ceil(5000 * run.scale);
  const site = await new StandIn({ hpas: 1, podsEach: pods, namespaces: 1 }, run.tls).start();
  const operator = new MeasuredOperator(site);
  await operator.allDiagnosed();
  const [start, cpu, before] = [performance.now(), operator.cpuSeconds(), await operator.own("reconciles_total")];
  await paced(pods, 250, () => replacePod(site, site.workloads[0]!));
  const diagnoses = (await operator.own("reconciles_total")) - before;
  run.report(`${site.label}: pod events of one workload`, pods * CHANGES_PER_REPLACEMENT, "");
  run.report("diagnoses", diagnoses, "", (pods * CHANGES_PER_REPLACEMENT) / 100);
  run.report("share of a core", (100 * (operator.cpuSeconds() - cpu)) / secondsSince(start), "%");
  await site.close();
}

export const PARTS: Record<string, (run: Run) => Promise<Soak | undefined>> = {
  growth,
  rollout,
  tenants,
  files,
  repository,
  headroom,
  tuning,
  review,
  real,
  large,
  busy,
  churn,
};
