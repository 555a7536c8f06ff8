// What `tune` may advise for a queue.
import { describe, expect, it } from "vitest";
import { averageValue, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { withArrivals } from "../../src/tuning/queues/arrivals.ts";
import { causeOfPoorFit } from "../../src/tuning/queues/queue.ts";
import { tune } from "../../src/tuning/tune.ts";
import { webDeployment } from "./example.ts";
import { FREE, inputOf } from "./inputs.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";

const QUEUE = { serviceMs: 1000, partitions: Infinity };
const daily = dailyLoad(8);
/** For ten minutes each night, far more arrive than the most pods can take. */
const withBatch = (ms: number) => daily(ms) + (ms % DAY > 120 * MINUTE && ms % DAY <= 130 * MINUTE ? 90 : 0);

function workerOn(load: typeof daily, { threshold = "20", min = 1, max = 30, ...worker }: any = {}) {
  const autoscaler = hpa({ min, max, metrics: [externalMetric("jobs", averageValue(threshold))] });
  return inputOf([webDeployment(), autoscaler], load, { days: 7, worker: { metric: 0, queue: QUEUE, ...worker } });
}

/** The same with a recording of what it did. */
function recorded(input: any, { hasArrivals = false, serviceMs = QUEUE.serviceMs } = {}) {
  const run = replay(replayOf(input));
  const recording = { replicas: Float64Array.from(run.replicas), ready: Float64Array.from(run.ready) };
  const loads = hasArrivals ? input.history.loads : [run.waiting!.map(() => NaN)];
  const history = { start: 0, loads, recording, backlog: run.waiting };
  return withArrivals({ ...input, history, worker: { metric: 0, queue: { ...QUEUE, serviceMs } } }).input;
}

describe("a queue with a nightly batch", () => {
  it("keeps its median wait, though the batch alone decides the 95th percentile", () => {
    const { review, options } = tune(workerOn(withBatch), FREE);
    const { current } = review!;
    expect([current!.waitMedianSeconds! < 1, current!.waitP95Seconds! > 500]).toEqual([true, true]);
    expect(options.map(({ score }) => score.waitMedianSeconds! <= 10)).toEqual([true]);
  });

  it("may lose that where its owner has said how long a message can wait", () => {
    const [{ score }] = tune(workerOn(withBatch, { maxWaitMs: 60 * MINUTE }), FREE).options;
    expect(score!.waitMedianSeconds).toBeGreaterThan(60);
  });
});

it("keeps a floor whose pods may be busy, though the backlog never shows their messages", () => {
  const input = recorded(workerOn(() => 8, { min: 10, threshold: "100" }));
  expect(tune(input, { ...FREE, minFloor: 1 })).toMatchObject({ outcome: "KeepAsIs", options: [] });
});

it("lowers a floor only as far as half as many arrivals again would allow", () => {
  const input = workerOn(() => 8, { min: 30, max: 40, threshold: "100", maxWaitMs: 5000 });
  const [{ candidate }] = tune(input, { ...FREE, fields: ["min"], minFloor: 1 }).options;
  expect(candidate!.min).toBeLessThan(30);
  expect(candidate!.min).toBeGreaterThanOrEqual(12);
});

it("tries only whole thresholds, as most scalers demand", () => {
  const [{ candidate }] = tune(workerOn(daily, { threshold: "2", maxWaitMs: 90_000 }), FREE).options;
  expect([candidate!.targets[0] > 2000, candidate!.targets[0] % 1000]).toEqual([true, 0]);
});

it("raises a late queue's maximum no further than its cap", () => {
  const late = workerOn(daily, { max: 5, maxWaitMs: 2 * MINUTE });
  const maxOf = (maxCap?: number) => tune(late, { ...FREE, maxCap }).options[0]!.candidate.max;
  expect([maxOf() > 8, maxOf(8)]).toEqual([true, 8]);
});

describe("a poor fit", () => {
  const real = workerOn(daily, { threshold: "100" });

  it.each([250, 4000])("is put down to a service time of %d ms, where the arrivals show one of 1s", (serviceMs) => {
    expect(causeOfPoorFit(recorded(real, { hasArrivals: true, serviceMs }))).toMatch(/likely cause.* about 1s /);
  });

  it("is put down to a service time under which an empty queue would have grown", () => {
    const idle = workerOn(daily, { min: 20 });
    expect(causeOfPoorFit(recorded(idle, { hasArrivals: true, serviceMs: 9000 }))).toMatch(/likely cause.* at most 3/);
  });

  it.each([
    ["the right one", { hasArrivals: true }],
    ["one that the arrivals were worked out from", { serviceMs: 500 }],
  ])("is not put down to %s", (_, options) => {
    expect(causeOfPoorFit(recorded(real, options))).not.toContain("likely cause");
  });
});
