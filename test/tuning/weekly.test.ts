// The recommended option, applied each week and never read, on services with habits that tune is not told of.
import { expect, it } from "vitest";
import { averageValue, container, cpu, deployment, hpa, podsMetric } from "../../e2e/harness/manifests.ts";
import { changesText } from "../../src/tuning/model/tunables.ts";
import { tune } from "../../src/tuning/tune.ts";
import { randomFrom } from "../simulation/random.ts";
import { FREE, inputOf } from "./inputs.ts";
import { CONTROLLER, type Habits, Lived, type Settings, WEEK } from "./lived.ts";
import { dailyLoad, MINUTE } from "./loads.ts";

const WEEKS = 6;
const MILLI_PER_MIB = 1000 * 2 ** 20;
const SEEDS = (process.env.WEEKLY_SEEDS ?? "1").split(",");

/** `batch` is in cores, once a week. `hourly` multiplies the load for ten minutes of each hour. */
type Service = [Partial<Habits> & { meanCores: number; batch?: number; hourly?: number }, Partial<Settings>];

const SERVICES: Record<string, Service> = {
  "is only oversized": [{ meanCores: 0.6 }, { min: 10, cpu: 1000 }],
  "has a cautious target": [{ meanCores: 6 }, { cpu: 500, target: 40 }],
  "cannot pass one core": [
    { meanCores: 4, threads: 1 },
    { cpu: 2000, target: 35 },
  ],
  "cannot pass one core, and idles on its floor": [
    { meanCores: 1.2, threads: 1 },
    { min: 8, cpu: 4000 },
  ],
  "holds memory for each session": [
    { meanCores: 1, memoryMib: (milli) => 200 + 2.2 * milli },
    { min: 12, cpu: 1000 },
  ],
  "burns CPU when it starts": [
    { meanCores: 0.4, burn: { milli: 900, minutes: 2 } },
    { min: 3, max: 15, cpu: 2000 },
  ],
  "has a floor for a weekly batch": [
    { meanCores: 0.5, batch: 8 },
    { min: 10, cpu: 1000 },
  ],
  "is at risk under its maximum": [{ meanCores: 6 }, { cpu: 500, max: 13 }],
  "is at risk on requests a second": [
    { meanCores: 6, hourly: 1.8, rpsPerCore: 50 },
    { cpu: 500, target: 20 },
  ],
  "is at risk at its one core": [
    { meanCores: 2.2, threads: 1 },
    { min: 2, cpu: 2000, target: 70 },
  ],
};

function generated(
  [{ meanCores, batch = 0, hourly = 1, ...habits }, settings]: Service,
  seed: string,
): [Habits, Settings] {
  const { between, integer } = randomFrom(seed);
  const [scale, load] = [(between(0.85, 1.15) * meanCores) / 6, dailyLoad(7 * WEEKS, seed, between(0.05, 0.25))];
  const batchAt = integer(0, WEEK - 30);
  const isInBatch = (minute: number) => minute % WEEK >= batchAt && minute % WEEK < batchAt + 20;
  const demand = Float64Array.from(
    { length: WEEKS * WEEK },
    (_, minute) =>
      1000 * (scale * (minute % 60 >= 50 ? hourly : 1) * load(minute * MINUTE) + (isInBatch(minute) ? batch : 0)),
  );
  return [
    { demand: (minute) => demand[minute]!, threads: 16, memoryMib: () => 300, memoryLimitMib: 1024, ...habits },
    { min: 2, max: 60, target: 70, cpu: 1000, memoryMib: 1024, ...settings },
  ];
}

/** The manifests of today, and the last two weeks as the reader of a Prometheus gives them. */
function inputFor(lived: Lived, { rpsPerCore, memoryLimitMib }: Habits) {
  const { settings, now, recorded } = lived;
  const from = Math.max(0, now - 2 * WEEK);
  const series = (name: string) => Float64Array.from(recorded[name]!.slice(from));
  const requests = { cpu: `${settings.cpu}m`, memory: `${settings.memoryMib}Mi` };
  const metric = rpsPerCore ? podsMetric("rps", averageValue(String(settings.target))) : cpu(settings.target);
  const { min, max, behavior } = settings;
  const objects = [
    deployment({ containers: [container("web", requests, { memory: `${memoryLimitMib}Mi` })] }),
    hpa({ min, max, behavior, metrics: [metric] }),
  ];
  const inForce = lived.changes.filter((_, index) => (lived.changes[index + 1]?.minute ?? Infinity) > from);
  const memoryBytes = series("memoryBytes");
  const history = {
    start: from * MINUTE,
    rowMs: MINUTE,
    loads: [series(rpsPerCore ? "rps" : "cpu")],
    cpu: series("cpu"),
    recording: { replicas: series("replicas"), ready: series("ready") },
    periods: inForce.map(({ minute, settings: then }) => ({
      from: Math.max(0, minute - from),
      min: then.min,
      max: then.max,
      targets: [rpsPerCore ? 1000 * then.target : then.target],
      requests: [rpsPerCore ? undefined : then.cpu],
    })),
    podStarts: lived.podStarts.filter(({ readyAt }) => readyAt >= from * MINUTE).slice(-50),
    containers: [
      {
        name: "web",
        memoryBytes,
        peakMemoryBytes: memoryBytes.reduce((most, bytes) => Math.max(most, bytes)),
        oomKilled: lived.oomKills.some((minute) => minute >= from),
      },
    ],
  };
  return inputOf(objects, () => 0, { days: 0, history, settings: CONTROLLER, sampleWindowMs: 0 });
}

function liveThrough(habits: Habits, first: Settings) {
  const [tuned, untouched] = [new Lived(habits, first), new Lived(habits, first)];
  const constraints = { ...FREE, requests: { ...FREE.requests, memory: { least: 0, most: 1024 * MILLI_PER_MIB } } };
  return Array.from({ length: WEEKS }, () => {
    const week = { tuned: tuned.liveWeek(), untouched: untouched.liveWeek() };
    const input = inputFor(tuned, habits);
    const { options, recommended, atRisk, obstacle } = tune(input, constraints);
    const candidate = options.find(({ goal }) => goal === recommended)?.candidate;
    if (candidate) {
      const { min, max, behavior, targets, requests } = candidate;
      tuned.apply({
        min,
        max,
        behavior,
        target: targets[0]! / (habits.rpsPerCore ? 1000 : 1),
        cpu: requests?.cpu ?? tuned.settings.cpu,
        memoryMib: requests?.memory ? requests.memory / MILLI_PER_MIB : tuned.settings.memoryMib,
      });
    }
    return {
      ...week,
      atRisk,
      cannotTell: obstacle?.cause,
      advice: candidate && `${recommended}: ${changesText(input, candidate).join("; ")}`,
    };
  });
}

it("sends pods that burn to the maximum in a rollout, once their request is too small", () => {
  const [habits, settings] = generated(SERVICES["burns CPU when it starts"]!, "any");
  const rolloutsToMax = (cpu: number) => new Lived(habits, { ...settings, cpu }).liveWeek().rolloutsToMax;
  expect([rolloutsToMax(2000), rolloutsToMax(400) > 0]).toEqual([0, true]);
});

const CASES = SEEDS.flatMap((seed) => Object.keys(SERVICES).map((name) => [name, seed] as const));

it.each(CASES)("harms no service that %s, and comes to rest (seed %s)", (name, seed) => {
  const weeks = liveThrough(...generated(SERVICES[name]!, `${name}/${seed}`));
  const story = weeks.map((week) => JSON.stringify(week)).join("\n");
  for (const { tuned, untouched } of weeks) {
    expect(tuned.overloadedMinutes, story).toBeLessThanOrEqual(1.1 * untouched.overloadedMinutes + 6);
    expect(tuned.depth, story).toBeLessThanOrEqual(1.25 * Math.max(1, untouched.depth));
    expect([tuned.kills, tuned.rolloutsToMax], story).toEqual([0, 0]);
  }
  const last = weeks.at(-1)!;
  expect(weeks[0]!.atRisk, story).toBe(name.includes("at risk"));
  expect(last.tuned.overloadedMinutes / WEEK, story).toBeLessThan(0.01);
  expect(
    weeks.slice(4).map(({ advice, cannotTell, atRisk }) => [advice, cannotTell, atRisk]),
    story,
  ).toEqual([
    [undefined, undefined, false],
    [undefined, undefined, false],
  ]);
});
