// What the benchmark does to a cluster while it measures.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../e2e/harness/eventually.ts";
import { serialOf, type Workload } from "./objects.ts";
import { type MeasuredOperator, PATIENTLY } from "./programs.ts";
import type { Site } from "./site.ts";

const PODS_EXPIRED = '"resource":"pods","msg":"the watch has expired';

/** Starts `count` actions at a steady pace, whether or not the earlier ones have ended. */
export async function paced(count: number, perSecond: number, action: (n: number) => Promise<unknown>) {
  const start = performance.now();
  const actions = [];
  for (let n = 0; n < count; n++) {
    const waitMs = start + (n * 1000) / perSecond - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    actions.push(action(n));
  }
  await Promise.all(actions);
}

export const CHANGES_PER_REPLACEMENT = 3;
let nextSerial = 0x10000000;

/** A new pod comes, turns Ready a second later, and the oldest goes. */
export async function replacePod(site: Site, workload: Workload) {
  const serials = site.serials[workload.index]!;
  const serial = serialOf(nextSerial++);
  await site.createPod(workload, serial);
  await sleep(1000);
  serials.push(serial);
  await site.startPod(workload, serial);
  await site.deletePod(workload, serials.shift()!);
}

/** A prime step spreads the picks over all workloads before it repeats one. */
export const pick = ({ workloads }: Site, n: number) => workloads[(n * 7919) % workloads.length]!;

/** 100 pod changes a second, all over the cluster. */
export function churnPods(site: Site, seconds: number) {
  const perSecond = 100 / CHANGES_PER_REPLACEMENT;
  return paced(seconds * perSecond, perSecond, (n) => replacePod(site, pick(site, n)));
}

/**
 * Breaks 200 HPAs under pod churn. Gives the milliseconds from sending each change until its verdict was stored, and
 * until the server had answered the change itself.
 */
export async function faultLatencies(site: Site) {
  const [count, perSecond, leadInSeconds] = [Math.min(200, site.workloads.length), 5, 5];
  const brokenAt = new Map<string, number>();
  const latencies: number[] = [];
  const changes: number[] = [];
  site.onHealth = ({ metadata: { name }, status }) => {
    if (!status?.findings.some(({ reason }: { reason: string }) => reason === "MissingRequest")) return;
    if (brokenAt.has(name)) latencies.push(performance.now() - brokenAt.get(name)!);
    brokenAt.delete(name);
  };
  const victim = (n: number) => site.workloads[Math.floor((n * site.workloads.length) / count)]!;
  const churn = churnPods(site, leadInSeconds + count / perSecond);
  await sleep(leadInSeconds * 1000);
  await paced(count, perSecond, async (n) => {
    const start = performance.now();
    brokenAt.set(victim(n).name, start);
    await site.setHpa(victim(n), "faulty");
    changes.push(performance.now() - start);
  });
  await churn;
  await eventually(() => assert.equal(latencies.length, count));
  await paced(count, 200, (n) => site.setHpa(victim(n), "mended"));
  return { latencies, changes };
}

/** Times 20 scrapes. The slowest answer of /healthz meanwhile is a bound on any stall of the event loop. */
export async function scrapeTimes(operator: MeasuredOperator) {
  const scrapes: number[] = [];
  let stallMs = 0;
  const probing = (async () => {
    for (; scrapes.length < 20; await sleep(5)) stallMs = Math.max(stallMs, await operator.timeOf("/healthz"));
  })();
  for (; scrapes.length < 20; await sleep(100)) scrapes.push(await operator.timeOf("/metrics"));
  await probing;
  return { scrapes, stallMs };
}

/** Takes the metrics API away or brings it back, and waits until every HPA's gauges show that. */
export async function switchMetrics(operator: MeasuredOperator, available: boolean) {
  const { site } = operator;
  const { length } = site.workloads;
  await site.setMetricsApi(available);
  // The controller reaches every HPA within one sync period.
  await paced(length, length / 15, (n) => site.setHpa(site.workloads[n]!, available ? "healthy" : "blind"));
  const state = available ? "Healthy" : "Failing";
  await eventually(async () => assert.equal(await operator.countInState(state), length), {
    ...PATIENTLY,
    intervalMs: 500,
  });
}

export async function relist(operator: MeasuredOperator) {
  const [timesCurrent, expiries] = ["caches are current", PODS_EXPIRED].map(operator.timesLogged);
  await operator.site.forceRelist();
  await eventually(() => assert(operator.timesLogged("caches are current") > timesCurrent!), PATIENTLY);
  assert(operator.timesLogged(PODS_EXPIRED) > expiries!, "the pods were not listed again");
}
