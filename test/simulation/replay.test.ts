import fc from "fast-check";
import { expect, it } from "vitest";
import { DEFAULT_CONTROLLER_SETTINGS as settings } from "../../src/autoscaling/controller.ts";
import { replay } from "../../src/simulation/replay.ts";
import { scoreOf } from "../../src/simulation/score.ts";
import { Simulation } from "./oracle/simulation.ts";
import { SlidingMin } from "../../src/simulation/sliding-min.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { anHpa, behavior, container, NEVER_SYNCED, QUEUE, utilization } from "../diagnosis/fixtures.ts";
import { randomFrom } from "./random.ts";

const SYNCS = 400;

/** The replicas after each sync: of the loop that keeps counts, and of the one that keeps pods. */
function bothLoops(seed: number, metric, burn?: { extraMilli: number; ms: number }) {
  const { between, integer, pick } = randomFrom(seed);
  const rules = () => ({
    stabilizationWindowSeconds: pick([0, 15, 40, 300]),
    selectPolicy: pick(["Max", "Min"]),
    policies: [
      { type: "Pods", value: integer(1, 4), periodSeconds: pick([15, 60, 200]) },
      { type: "Percent", value: pick([10, 50]), periodSeconds: 60 },
    ],
  });
  const hpa = anHpa({
    metrics: [metric],
    min: metric === QUEUE ? pick([0, 0, 1, 3]) : integer(1, 4),
    max: integer(8, 30),
    behavior: pick([undefined, behavior(rules(), rules())]),
    status: NEVER_SYNCED,
  });
  const perPod = metric === QUEUE ? 10_000 : 70;
  const levels = Array.from({ length: SYNCS / 10 + 1 }, () =>
    metric === QUEUE && between(0, 1) < 0.4 ? 0 : perPod * Math.round(between(1, 25)) + perPod / 3,
  );
  const load = (sync: number) => levels[Math.max(0, Math.floor(sync / 10))]!;
  const pod = { containers: [container("web", { cpu: "100m" }, { limits: pick([{}, { cpu: "150m" }]) })] };
  const [startupMs, initial] = [pick([0, 20_000, 70_000]), integer(1, 12)];

  const history = { start: 0, loads: [new Float64Array(SYNCS).map((_, sync) => load(sync))] };
  const fast = replay(
    replayOf({
      hpa,
      pod,
      history,
      initial,
      settings,
      startupMs,
      sampleWindowMs: 1000,
      ceilings: [],
      profile: { burn },
    }),
  );
  const revision = { name: "v1", spec: pod, startupMs };
  const simulation = new Simulation({
    start: 0,
    settings,
    hpa,
    revision,
    replicas: initial,
    sampleWindowMs: 1000,
    usageOf:
      burn && ((pod, share, now) => share + (share > 0 && now - pod.readyChangedAt! < burn.ms ? burn.extraMilli : 0)),
    load: (now) => load((now + 2000) / settings.syncPeriodMs),
  });
  const slow = Array.from({ length: SYNCS }, (_, sync) => {
    simulation.advanceTo(sync * settings.syncPeriodMs);
    simulation.sync();
    return simulation.deployment.asked;
  });
  return { fast: [...fast.replicas], slow };
}

const SEEDS = Array.from({ length: 30 }, (_, seed) => seed);

it.each(SEEDS)("gives the very replicas of the full simulation for an external metric, seed %d", (seed) => {
  const { fast, slow } = bothLoops(seed, QUEUE);
  expect(fast).toEqual(slow);
});

it("has seeds that go to zero and come back", () => {
  const comesBack = ({ fast }) => fast.some((count, sync) => count > 0 && fast[sync - 1] === 0);
  expect(SEEDS.filter((seed) => comesBack(bothLoops(seed, QUEUE))).length).toBeGreaterThan(3);
});

const sum = (values) => values.reduce((a, b) => a + b);
const errorOf = ({ fast, slow }) => sum(fast.map((count, sync) => Math.abs(count - slow[sync]))) / sum(slow);

it.each(SEEDS)("stays within 3 percent of it for CPU, seed %d", (seed) => {
  expect(errorOf(bothLoops(seed, utilization(70)))).toBeLessThan(0.03);
});

it("follows it where new pods burn CPU, as a loop without the burn does not", () => {
  const errors = SEEDS.map((seed) => {
    const burning = bothLoops(seed, utilization(70), { extraMilli: 90, ms: 120_000 });
    return [errorOf(burning), errorOf({ ...burning, fast: bothLoops(seed, utilization(70)).fast })];
  });
  const [withBurn, without] = [0, 1].map((side) => sum(errors.map((pair) => pair[side])) / SEEDS.length);
  expect(withBurn).toBeLessThan(0.01);
  expect(without).toBeGreaterThan(4 * withBurn!);
});

it.each([
  [32, 55, 7],
  [32, 54, 6],
  [33, 55, 6],
  [33, 56, 7],
  [undefined, 55, 6],
])("on 1.%s takes six pods at %d percent, with a target of 50, to %d", (serverMinor, percent, replicas) => {
  const input = {
    hpa: anHpa({ metrics: [utilization(50)], max: 10 }),
    pod: { containers: [container("web", { cpu: "100m" })] },
    history: { start: 0, loads: [new Float64Array(SYNCS).fill(6 * percent)] },
    initial: 6,
    settings,
    serverMinor,
    startupMs: 0,
    sampleWindowMs: 0,
    ceilings: [],
  };
  expect(replay(replayOf(input)).replicas.at(-1)).toBe(replicas);
});

it("scores the known stretches only, and counts no reversal across a gap", () => {
  const metrics = [{ load: Float64Array.of(1, 9, 1, NaN, 1, 1), ceiling: 2 }];
  const setup = {
    settings: { syncPeriodMs: 3_600_000 },
    limits: { max: 4 },
    metrics,
    stretches: [
      { from: 0, to: 3, replicas: 2 },
      { from: 4, to: 6, replicas: 2 },
    ],
  };
  const run = { replicas: Int32Array.of(2, 4, 3, 0, 2, 3), ready: Int32Array.of(2, 2, 3, 0, 2, 2) };
  expect(scoreOf(setup, run)).toEqual({
    replicaHours: 14,
    hoursAboveCeiling: 1,
    peakOfCeiling: 2.25,
    hoursAtMax: 1,
    reversals: 1,
  });
});

it("keeps the least of the last values", () => {
  const agrees = (size: number, values: number[]) => {
    const sliding = new SlidingMin(size);
    return values.every(
      (value, at) => sliding.push(value) === Math.min(...values.slice(Math.max(0, at + 1 - size), at + 1)),
    );
  };
  expect(
    fc.check(fc.property(fc.integer({ min: 1, max: 9 }), fc.array(fc.nat(20), { size: "large" }), agrees), { seed: 1 })
      .counterexample,
  ).toBeNull();
});
