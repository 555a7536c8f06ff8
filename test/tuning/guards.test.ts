// What keeps tune's advice safe.
import { describe, expect, it } from "vitest";
import { averageValue, container, cpu, deployment, externalMetric, hpa } from "../../e2e/harness/manifests.ts";
import { replay } from "../../src/simulation/replay.ts";
import { changesText } from "../../src/tuning/model/tunables.ts";
import { beats } from "../../src/tuning/search/goals.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { tune } from "../../src/tuning/tune.ts";
import { webDeployment } from "./example.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";
import { FREE, hoursOverloaded, inputOf } from "./inputs.ts";

const SETTINGS_ONLY = { ...FREE, requests: {} };
const web = (settings = {}) => [webDeployment(), hpa({ max: 100, metrics: [cpu(50)], ...settings })];
const optionOf = (input, goal, constraints: any = SETTINGS_ONLY) =>
  tune(input, constraints).options.find((one) => one.goal === goal);
const bursts = (factor: number, everyMinutes: number) => (ms: number) =>
  ms % (everyMinutes * MINUTE) >= (everyMinutes - 2) * MINUTE ? 6 * factor : 6;

describe("the search", () => {
  it("does not see the held-out days, so what fails on them is not replaced by what fits them", () => {
    const burstsFrom = (day: number) => inputOf(web(), (ms) => (ms > day * DAY ? bursts(1.4, 120)(ms) : 6));
    expect(optionOf(burstsFrom(0), "cheaper")).toBeDefined();
    expect(tune(burstsFrom(3.1), SETTINGS_ONLY)).toMatchObject({
      options: [],
      search: { hadFinalists: true },
    });
  });

  it("offers nothing that is overloaded longer than today once the bursts are half as sharp again", () => {
    const { candidate } = optionOf(inputOf(web(), bursts(1.4, 120)), "cheaper")!;
    expect(hoursOverloaded(inputOf(web(), bursts(1.55, 120)), candidate)).toBe(0);
  });

  it("leaves a direction that is switched off, and speeds up one that is only slow", () => {
    const optionsUnder = (scaleDown: object) =>
      tune(
        inputOf(web({ behavior: { scaleDown } }), () => 6, { initial: 100 }),
        SETTINGS_ONLY,
      ).options;
    const slow = { policies: [{ type: "Pods", value: 1, periodSeconds: 1800 }] };
    expect(optionsUnder({ selectPolicy: "Disabled" })).toEqual([]);
    expect(optionsUnder(slow)[0]!.candidate.behavior!.scaleDown.policies).not.toEqual(slow.policies);
  });

  it.each([5, 15, 60])("allows for the bursts that rows of %d minutes have averaged away, and says so", (minutes) => {
    const real = bursts(1.45, 15);
    const rowMean = (row: number) =>
      Array.from({ length: minutes }, (_, n) => real((row * minutes + n) * MINUTE)).reduce((a, b) => a + b) / minutes;
    const averaged = (ms: number) => {
      const row = ms / (minutes * MINUTE);
      return rowMean(Math.floor(row)) * (1 - (row % 1)) + rowMean(Math.floor(row) + 1) * (row % 1);
    };
    const { options, search } = tune(inputOf(web(), averaged, { history: { rowMs: minutes * MINUTE } }), SETTINGS_ONLY);
    expect(search!.coarseRows!.rowMs).toBe(minutes * MINUTE);
    expect(
      options.map(({ candidate }) => hoursOverloaded(inputOf(web(), real), candidate)).filter((hours) => hours > 0.1),
    ).toEqual([]);
  });

  it("goes to 80% of the ceiling where fine rows show that there are no bursts", () => {
    expect(
      optionOf(
        inputOf(web(), () => 6, { history: { rowMs: 30_000 } }),
        "cheaper",
      )!.candidate.targets[0],
    ).toBeGreaterThan(74);
  });

  it("lets no target change ride along with a lower floor", () => {
    const input = inputOf(web({ min: 6, metrics: [cpu(70)] }), () => 0.3, { days: 7 });
    const { candidate } = tune(input, { ...SETTINGS_ONLY, minFloor: 3 }).options[0]!;
    expect(changesText(input, candidate)).toEqual(["minReplicas 6 → 3"]);
  });

  it("shows no option that another beats on every score", () => {
    const { options } = tune(inputOf(web(), dailyLoad(5, 2, 0.4)), SETTINGS_ONLY);
    expect(options.length).toBeGreaterThan(1);
    expect(options.filter((one) => options.some((other) => beats(other.score, one.score)))).toEqual([]);
  });

  it("gives a whole target to a scaler that reads no other", () => {
    const input = inputOf(web({ metrics: [externalMetric("rps", averageValue("3"))] }), () => 100, {
      ceilings: [5900],
    });
    const targetWith = (wholeTargets: number[]) =>
      optionOf(input, "cheaper", { ...SETTINGS_ONLY, wholeTargets })!.candidate.targets[0];
    expect([targetWith([])! % 1000 > 0, targetWith([0])]).toEqual([true, 4000]);
  });

  it("changes only the fields that it may", () => {
    const input = inputOf(web(), dailyLoad(5, 2, 0));
    const { options } = tune(input, { ...SETTINGS_ONLY, fields: ["target", "max"] });
    expect(options.flatMap(({ candidate }) => changesText(input, candidate)).join()).toMatch(
      /^(cpu target 50% → \d+%,?)+$/,
    );
  });
});

describe("a CPU limit", () => {
  it("bounds the reading, so that a throttled workload scales in small steps", () => {
    const limited = deployment({ replicas: 4, containers: [container("web", { cpu: "500m" }, { cpu: "500m" })] });
    const afterOneSync = (workload) =>
      replay(replayOf(inputOf([workload, hpa({ metrics: [cpu(80)] })], () => 10, { days: 0.01 }))).replicas[0];
    expect([limited, { ...limited, spec: { ...webDeployment().spec, replicas: 4 } }].map(afterOneSync)).toEqual([5, 8]);
  });

  it.each([
    ["all of the work, where nothing was recorded", undefined, 500],
    [
      "its recorded share",
      [
        { name: "web", cpuShare: 0.9 },
        { name: "proxy", cpuShare: 0.1 },
      ],
      500 / 0.9,
    ],
    [
      "no more than the request, where the proxy does much",
      [
        { name: "web", cpuShare: 0.7 },
        { name: "proxy", cpuShare: 0.3 },
      ],
      600,
    ],
  ])("of the app beside a proxy lowers the ceiling to where it does %s", (_, containers, ceiling) => {
    const pod = [container("web", { cpu: "500m" }, { cpu: "500m" }), container("proxy", { cpu: "100m" })];
    const input = inputOf([deployment({ containers: pod }), hpa()], () => 1, { days: 0.01, history: { containers } });
    expect(replayOf(input).metrics[0]!.ceiling).toBeCloseTo(ceiling);
  });
});

describe("a risk", () => {
  it("that began in the held-out days is ended all the same, and the option says that it saw them", () => {
    const { atRisk, options } = tune(
      inputOf(web({ max: 30 }), (ms) => (ms > 3.5 * DAY ? 20 : 6)),
      FREE,
    );
    expect([atRisk, options.map(({ goal, sawHeldOut }) => [goal, sawHeldOut])]).toEqual([true, [["safer", true]]]);
    expect(options[0]!.score.hoursAboveCeiling).toBeLessThan(0.1);
  });

  it("is not a cap that the pods cope with", () => {
    expect(
      tune(
        inputOf(web({ max: 16 }), () => 6),
        FREE,
      ),
    ).toMatchObject({ atRisk: false, review: { current: { hoursAtMax: expect.closeTo(108, 0) } } });
  });

  it("that no permitted setting ends is named, with no option", () => {
    const tuning = tune(
      inputOf(web({ max: 10 }), () => 6),
      { ...FREE, fields: ["target", "behavior"] },
    );
    expect(tuning).toMatchObject({
      atRisk: true,
      options: [],
      search: { fixedFields: ["min", "max", "request"] },
    });
  });
});
