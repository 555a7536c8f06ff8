import { describe, expect, it } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS as settings } from "../../src/autoscaling/controller.ts";
import { replay } from "../../src/simulation/replay.ts";
import { scoreOf } from "../../src/simulation/score.ts";
import { withArrivals } from "../../src/tuning/queues/arrivals.ts";
import { scheduleObstacle, scheduleOf } from "../../src/tuning/model/schedule.ts";

const SYNCS = 480;
const QUEUE = {
  serviceMs: 1000,
  maxWaitMs: 60_000,
  countsInFlight: false,
  hasValueTarget: false,
  partitions: Infinity,
  isClipped: false,
};
const KEDA = { threshold: 0, pollingMs: 30_000, cooldownMs: 300_000, idleReplicas: 0 };

/** Two hours at 15s a sync. The arrivals are messages a second. */
function worker(
  arrivals: (sync: number) => number,
  { threshold = 100, min = 1, max = 100, replicas = 1, queue = {}, others = [], ...rest }: any = {},
) {
  const load = new Float64Array(SYNCS).map((_, sync) => 1000 * arrivals(sync));
  const setup = {
    settings,
    limits: { min, max },
    metrics: [{ response: "backlog", load, target: 1000 * threshold, ceiling: Infinity }, ...others],
    startupMs: 60_000,
    sampleWindowMs: 15_000,
    stretches: [{ from: 0, to: SYNCS, replicas }],
    queue: { ...QUEUE, ...queue },
    ...rest,
  };
  const run = replay(setup);
  return { setup, run, score: scoreOf(setup, run), settled: scoreOf(setup, run, SYNCS / 2, SYNCS - 40) };
}

const oneBatch = (messages: number) => (sync: number) => (sync === 101 ? messages / 15 : 0);

describe("a backlog", () => {
  it("comes to rest at a wait of threshold × service time", () => {
    const { run, settled } = worker(() => 8);
    expect(run.replicas.at(-1)).toBe(8);
    expect(settled.waitP95Seconds! / 100).toBeCloseTo(1, 0.5);
  });

  it("swings between the bounds under a threshold far below a start-up's work", () => {
    const { settled } = worker(() => 8, { threshold: 5 });
    expect(settled.reversals).toBeGreaterThan(8);
    expect(settled.replicaHours).toBeGreaterThan(4 * worker(() => 8).settled.replicaHours);
  });

  it("is worked off first in, first out", () => {
    // One pod takes 15 of the 315 while they arrive, and has the last in hand 299 seconds later.
    const { score } = worker(oneBatch(315), { max: 1 });
    expect(score.waitP95Seconds! / 299).toBeCloseTo(1, 1);
    expect(score.hoursAboveCeiling * 3600).toBeCloseTo(299 - 60, -1.5);
  });

  it("counts the messages in flight only where the scaler does", () => {
    const slow = (countsInFlight: boolean) =>
      worker(() => 1, { threshold: 2, min: 8, replicas: 8, queue: { serviceMs: 4000, countsInFlight } });
    const busy = (countsInFlight: boolean) =>
      worker(() => 1, { threshold: 0.25, min: 8, replicas: 8, queue: { serviceMs: 4000, countsInFlight } });
    expect([slow(true), busy(false), busy(true)].map(({ run }) => run.replicas.at(-1))).toEqual([8, 8, 16]);
  });

  it("gets no work from pods beyond the partitions, and asks for none while the reading is clipped", () => {
    const [clipped, open] = [true, false].map((isClipped) => worker(() => 8, { queue: { partitions: 6, isClipped } }));
    expect([clipped, open].map(({ run }) => run.replicas.at(-1))).toEqual([6, 100]);
    expect(open!.run.waiting!.at(-1)).toBeGreaterThan(2 * 15 * (SYNCS - 1));
  });

  it("asks for a number of pods that divides the partitions, where Kafka's scaler is told to", () => {
    const queue = { partitions: 12, isClipped: true, isEven: true };
    expect([...new Set(worker((sync) => sync / 40, { queue }).run.replicas)].sort((a, b) => a - b)).toEqual([
      1, 2, 3, 4, 6, 12,
    ]);
  });

  it.each([
    [60_000, [1, 1, 2, 3, 3]],
    [10_000, [1, 2, 5, 5, 5]],
  ])("gets a StatefulSet's pods in turn, which take %d ms each", (startupMs, expected) => {
    const { run, score } = worker(oneBatch(1500), { max: 5, startupMs, startsInTurn: true });
    expect([102, 103, 106, 110, 113].map((sync) => run.ready[sync])).toEqual(expected);
    expect(score.waitP95Seconds).toBeGreaterThan(worker(oneBatch(1500), { max: 5, startupMs }).score.waitP95Seconds!);
  });

  it("drives a cpu trigger by the work that is done, and not by what waits", () => {
    const cpu = {
      response: "shared",
      load: new Float64Array(SYNCS),
      target: 50,
      request: 1000,
      ceiling: Infinity,
      cpu: { limit: Infinity, perMessage: 1000 },
    };
    const { run } = worker(() => 8, { threshold: 1e6, others: [cpu] });
    expect(run.replicas[2]).toBe(2);
    expect(Math.abs(run.replicas.at(-1)! - 16)).toBeLessThanOrEqual(1);
  });
});

describe("at zero replicas", () => {
  it("KEDA wakes a worker at its next poll, the wait has the cold start, and the cooldown ends it", () => {
    const { run, score } = worker(oneBatch(1), { replicas: 0, activation: KEDA });
    const awake = [...run.replicas.keys()].filter((sync) => run.replicas[sync]! > 0);
    // It is last seen waiting at sync 104, and the cooldown is 20 syncs.
    expect([awake[0], awake.at(-1)]).toEqual([102, 123]);
    expect(score.waitP95Seconds).toBeCloseTo(60, -0.5);
  });

  it("messages up to the activation threshold wake nothing", () => {
    const hours = [5, 6].map(
      (messages) =>
        worker(oneBatch(messages), { replicas: 0, activation: { ...KEDA, threshold: 5 } }).score.replicaHours,
    );
    expect(hours.map(Boolean)).toEqual([false, true]);
  });

  it("an idle count goes from zero straight to the minimum", () => {
    expect([...new Set(worker(oneBatch(1), { min: 3, replicas: 0, activation: KEDA }).run.replicas)]).toEqual([0, 3]);
  });

  it("a plain HPA comes back by itself", () => {
    expect([...new Set(worker(oneBatch(150), { min: 0 }).run.replicas.subarray(50))]).toEqual([0, 2, 1]);
  });

  it("a cron trigger is a floor that keeps it awake, and brings no work", () => {
    const scheduled = new Int32Array(SYNCS).fill(4, 100, 200);
    const { run, score } = worker(() => 0, { replicas: 0, activation: KEDA, scheduled });
    expect([99, 150, 260].map((sync) => run.replicas[sync])).toEqual([0, 4, 0]);
    expect(score.waitP95Seconds).toBe(0);
  });
});

describe("a schedule", () => {
  const cron = (metadata: object) => [
    { index: 0, type: "cron", metadata: { timezone: "Europe/Berlin", desiredReplicas: "5", ...metadata } },
  ];

  it("goes by its time zone, and over midnight", () => {
    const hours = scheduleOf(
      cron({ start: "0 22 * * *", end: "0 2 * * *" }),
      Date.parse("2030-01-14T00:00:00Z"),
      3_600_000,
      24,
    );
    expect([...hours.keys()].filter((hour) => hours[hour] === 5)).toEqual([0, 21, 22, 23]);
  });

  it.each([
    [{ start: "0 0/6 * * *", end: "0 1/6 * * ?", timezone: "UTC" }, [0, 6, 12, 18]],
    [{ start: "CRON_TZ=Asia/Tokyo 0 12 * * *", end: "TZ=Asia/Tokyo 0 14 * * *" }, [3, 4]],
    [{ start: "CRON_TZ=Local 0 12 * * *", end: "0 14 * * *" }, [11, 12]],
    [{ start: "0 12 * * mon-fri", end: "0 14 * * MON", timezone: "Local" }, [12, 13]],
  ])("is read as KEDA reads %j", (metadata, expected) => {
    const hours = scheduleOf(cron(metadata), Date.parse("2030-01-14T00:00:00Z"), 3_600_000, 24);
    expect([...hours.keys()].filter((hour) => hours[hour] === 5)).toEqual(expected);
  });

  it("that cannot be read is named", () => {
    expect(scheduleObstacle(cron({ start: "0 25 * * *", end: "0 2 * * *" }))?.reason).toMatch(
      /cron trigger cannot be read: .*25/,
    );
  });
});

describe("arrivals from a recording", () => {
  function inferred({ setup, run }, queue = {}, syncsInRow = 1) {
    const scraped = (values) => Float64Array.from(values, (_, sync) => values[sync - (sync % syncsInRow)]);
    const recording = { replicas: scraped(run.replicas), ready: scraped(run.ready) };
    const backlog = scraped(run.waiting).map((length) =>
      Math.min(length, setup.queue.isClipped ? setup.queue.partitions * 100 : Infinity),
    );
    const history = { start: 0, rowMs: 15_000 * syncsInRow, loads: [backlog.map(() => NaN)], recording, backlog };
    const hpa = { metrics: [{ target: { type: "AverageValue", milli: 100_000n } }] };
    const { input, notes } = withArrivals({
      hpa,
      history,
      settings,
      worker: { metric: 0, queue: { ...QUEUE, ...queue } },
    });
    const known = input.history.loads[0]!.subarray(20, 400);
    const again = {
      ...setup,
      metrics: [{ ...setup.metrics[0], load: input.history.loads[0]!.map((rate) => rate || 0) }],
    };
    const replayed = scoreOf(again, replay(again));
    return {
      mean: known.reduce((a, b) => a + b) / known.length / 1000,
      replayed,
      notes: notes.join("\n"),
      worker: input.worker,
    };
  }

  it("are exact while messages wait", () => {
    const { mean, notes } = inferred(worker(() => 8));
    expect(mean).toBeCloseTo(8, 1);
    expect(notes).not.toContain("upper bound");
  });

  it("are near the truth for a worker that swings, with a note on the time that it was empty", () => {
    const { mean, notes } = inferred(worker(() => 8, { threshold: 5 }));
    expect(mean / 8).toBeCloseTo(1, 1);
    expect(notes).toMatch(/empty for [\dh]+m, and for that time only an upper bound/);
  });

  it("are not known where the queue was always empty, and are then at most what its pods could take", () => {
    const { mean, worker: found } = inferred(worker(() => 1, { min: 10, replicas: 10 }));
    expect([mean, found.mostArrivals[100]]).toEqual([0, 10_000]);
  });

  it.each([
    ["goes to zero", { replicas: 0, activation: KEDA }, 0],
    ["has a floor", { min: 2, replicas: 2 }, 0],
    ["also has steady work", { min: 2, replicas: 2 }, 1],
  ])("are not the idle pods of a batch worker that %s", (_, options, steady) => {
    const real = worker((sync) => steady + (sync % 120 === 41 ? 100 : 0), { threshold: 150, ...options });
    for (const syncsInRow of [1, 2, 4]) {
      const { mean, replayed } = inferred(real, {}, syncsInRow);
      expect(mean / (steady + (3 * 100) / 380), `rows of ${syncsInRow}`).toBeCloseTo(1, 0.5);
      expect(replayed.replicaHours / real.score.replicaHours).toBeCloseTo(1, 0.7);
      expect(replayed.waitP95Seconds! / real.score.waitP95Seconds!).toBeCloseTo(1, 0.4);
    }
  });

  it("are those in flight where nothing waits, and the scaler counts them", () => {
    const queue = { serviceMs: 4000, countsInFlight: true };
    const { setup, run } = worker(() => 1, { min: 10, replicas: 10, queue });
    const { mean, notes } = inferred({ setup, run: { ...run, waiting: run.waiting!.map(() => 4) } }, queue);
    expect([mean, notes.includes("upper bound")]).toEqual([1, false]);
  });

  it("show Kafka's partitions where the reading stood at their limit, and only there", () => {
    const [clipped, free] = [8, 4].map((rate) =>
      inferred(
        worker(() => rate, { queue: { partitions: 6, isClipped: true } }),
        { isClipped: true },
      ),
    );
    expect([clipped, free].map(({ worker: { queue } }) => queue.partitions)).toEqual([6, Infinity]);
    expect(clipped!.notes).toContain("clipped at 6 partitions");
  });
});
