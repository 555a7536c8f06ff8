// What is learned of a pod, and the ceiling and the guards that follow from it.
import { describe, expect, it } from "vitest";
import { averageValue, container, cpu, deployment, hpa, podsMetric } from "../../e2e/harness/manifests.ts";
import { replayOf, todayOf } from "../../src/tuning/model/input.ts";
import { presentLoadFrom } from "../../src/tuning/model/present-load.ts";
import { memoryAt } from "../../src/tuning/model/profile.ts";
import { burnOf } from "../../src/tuning/profile/burn.ts";
import { guardsOf } from "../../src/tuning/services/guards.ts";
import { inputOf } from "./inputs.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";

const MIB = 2 ** 20;
const series = (valueAt: (ms: number) => number, days = 1) =>
  new Float64Array(days * 1440).map((_, minute) => valueAt(minute * MINUTE));
const wave = (ms: number) => 0.75 + 0.25 * Math.sin((2 * Math.PI * ms) / DAY);

/** Four pods that were recorded with this many cores each. */
function recorded(
  perPod: (ms: number) => number,
  { requests = {}, limits, history, ceilings = [], ...settings }: any = {},
) {
  const objects = [
    deployment({ containers: [container("web", { cpu: "2", ...requests }, limits)] }),
    hpa({ min: 4, max: 60, metrics: [cpu(80)], ...settings }),
  ];
  const recording = { replicas: series(() => 4), ready: series(() => 4) };
  return inputOf(objects, (ms) => 4 * perPod(ms), {
    days: 1,
    syncMs: MINUTE,
    ceilings,
    history: { recording, ...history },
  });
}

describe("the ceiling", () => {
  const peaking = (cores: number) => (ms: number) => cores * wave(ms);
  const pinned = (ms: number) => Math.min(1, 1.4 * wave(ms));
  const thread = (peakCpuMilli: number) => ({ history: { containers: [{ name: "web", peakCpuMilli }] } });

  it.each([
    ["is one core for a pod that never used more", peaking(0.7), {}, 1000],
    ["is what was seen, where that is a little more", peaking(1.15), {}, 1150],
    ["is two cores once a pod has used more than that", peaking(1.3), {}, 2000],
    ["is two cores where any one pod has", peaking(0.7), thread(1300), 2000],
    ["is not raised by one reading", (ms) => (ms === 600 * MINUTE ? 1.6 : 0.5), {}, 1000],
    ["is below the plateau of pods that stop at one core", pinned, {}, 950],
    ["is not below a use that the target holds steady", () => 1, { metrics: [cpu(50)] }, 1000],
    ["is no more than the request", peaking(0.3), { requests: { cpu: "500m" } }, 500],
    ["is the request whatever the target", peaking(0.3), { requests: { cpu: "500m" }, metrics: [cpu(100)] }, 500],
    [
      "is just under the limit for a target above 100%",
      peaking(0.3),
      { requests: { cpu: "200m" }, limits: { cpu: "800m" }, metrics: [cpu(150)] },
      760,
    ],
    ["is as declared, whatever was seen", peaking(0.7), { ceilings: [90] }, 1800],
    ["is 1.25 × the target of another metric", () => 15, { metrics: [podsMetric("rps", averageValue("20"))] }, 25_000],
  ])("%s", (_, perPod, options, milli) => {
    expect(replayOf(recorded(perPod, options)).metrics[0]!.ceiling).toBeCloseTo(milli, -1);
  });

  it("is not raised, where nothing was recorded, by a manifest that starts with too few pods", () => {
    const objects = [
      deployment({ replicas: 1, containers: [container("web", { cpu: "2" })] }),
      hpa({ min: 1, metrics: [cpu(35)] }),
    ];
    expect(replayOf(inputOf(objects, () => 5, { days: 0.1 })).metrics[0]!.ceiling).toBe(1000);
  });
});

const start = (cpuAt: (step: number) => number, olderAt: (step: number) => number, length = 30) => ({
  readyAt: 0,
  stepMs: 30_000,
  cpu: Array.from({ length }, (_, step) => cpuAt(step)),
  cpuOfOlderPods: Array.from({ length }, (_, step) => olderAt(step)),
});
const warmingUp = (step: number) => (step < 4 ? 900 : 100);

describe("the burn of new pods", () => {
  const [burn, none] = [
    { milli: 900, extraMilli: 800, ms: 120_000 },
    { milli: 0, extraMilli: 0, ms: 0 },
  ];

  it.each([
    ["is what they use beyond the older ones", [start(warmingUp, () => 100)], burn],
    ["is measured against their own later use after a rollout", [start(warmingUp, () => NaN)], burn],
    ["is not a burst that all pods share", [start(warmingUp, warmingUp)], none],
    [
      "is not one pod's bad start",
      [
        start(warmingUp, () => 100),
        ...Array(2).fill(
          start(
            () => 100,
            () => 100,
          ),
        ),
      ],
      none,
    ],
    ["is unknown where they all ended early and alone", [start(warmingUp, () => NaN, 6)], undefined],
  ])("%s", (_, starts, expected) => {
    expect(burnOf(starts)).toEqual(expected);
  });

  const allows = (changes: object, podStarts = [start(warmingUp, () => 100)]) => {
    const input = recorded(() => 0.1, { metrics: [cpu(70)], history: { podStarts } });
    return guardsOf(input, replayOf(input))({ ...todayOf(input), ...changes });
  };

  it("keeps what a pod uses on target above it", () => {
    expect([1500, 1250].map((milli) => allows({ requests: { cpu: milli } }))).toEqual([true, false]);
    expect(
      allows({ requests: { cpu: 1250 } }, [
        start(
          () => 100,
          () => 100,
        ),
      ]),
    ).toBe(true);
  });

  it("is replayed in a rollout, which must not newly end at the maximum", () => {
    const allowsUnder = (podStarts) => {
      const scaleUp = { stabilizationWindowSeconds: 300 };
      const settings = { requests: { cpu: "400m" }, max: 12, behavior: { scaleUp }, history: { podStarts } };
      const input = recorded(() => 0.1, settings);
      return guardsOf(input, replayOf(input))({ ...todayOf(input), behavior: undefined });
    };
    expect([[start(warmingUp, () => 100)], []].map(allowsUnder)).toEqual([false, true]);
  });
});

describe("memory", () => {
  const using = (mibAt: (cores: number) => number, perPod = (ms: number) => 0.2 * wave(ms), oomKilled = false) => {
    const memoryBytes = series((ms) => MIB * mibAt(perPod(ms)));
    const containers = [{ name: "web", memoryBytes, peakMemoryBytes: Math.max(...memoryBytes), oomKilled }];
    return recorded(perPod, { limits: { memory: "1Gi" }, history: { containers } });
  };
  const sessions = (cores: number) => 200 + 1500 * cores;

  it.each([
    ["that follows the load is carried on in a line", using(sessions), 800],
    ["that stays the same is taken to do so", using(() => 500), 500],
    [
      "under a load that never varied may all be for that load",
      using(
        () => 500,
        () => 0.2,
      ),
      1000,
    ],
  ])("%s", (_, { profile }, mibAtTwiceTheLoad) => {
    expect(memoryAt(profile.memory, 400) / MIB).toBeCloseTo(mibAtTwiceTheLoad, -1);
  });

  it.each([
    ["keeps enough pods to stay under the limit", using(sessions), [true, false]],
    ["keeps them all after an OOM kill", using(sessions, undefined, true), [false, false]],
    ["keeps none where it does not follow the load", using(() => 900), [true, true]],
  ])("%s", (_, input, allowed) => {
    const allows = guardsOf(input, replayOf(input));
    expect([3, 2].map((min) => allows({ ...todayOf(input), min }))).toEqual(allowed);
  });
});

describe("the present load", () => {
  const daily = dailyLoad(14);
  const isWeekend = (ms: number) => Math.floor(ms / DAY) % 7 >= 5;

  it.each([
    ["begins after a release that multiplied it", (ms) => (ms > 9.5 * DAY ? 4 : 1), 10],
    ["begins within two days of a lasting fall", (ms) => (ms > 7.5 * DAY ? 0.25 : 1), 9],
    ["does not begin with a quiet weekend", (ms) => (isWeekend(ms) ? 0.3 : 1), 0],
    ["does not begin with a day's peak that has passed", (ms) => (ms > 9 * DAY && ms < 10 * DAY ? 4 : 1), 0],
  ])("%s", (_, factorAt, day) => {
    const objects = [deployment(), hpa()];
    const input = inputOf(objects, (ms) => factorAt(ms) * daily(ms), { days: 14, syncMs: 5 * MINUTE });
    expect(presentLoadFrom(replayOf(input)) / 288).toBe(day);
  });
});
