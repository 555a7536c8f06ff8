// The requests and floors that tune advises.
import { describe, expect, it } from "vitest";
import { container, cpu, deployment, hpa, memory } from "../../e2e/harness/manifests.ts";
import { changesText } from "../../src/tuning/model/tunables.ts";
import { tune } from "../../src/tuning/tune.ts";
import { FREE, hoursOverloaded, inputOf } from "./inputs.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";

const ANY_JUMP = { type: "Pods", value: 100, periodSeconds: 60 };
const WEEK = { days: 7, syncMs: MINUTE };
const optionOf = (input, goal, constraints) => tune(input, constraints).options.find((one) => one.goal === goal);

describe("rightsized", () => {
  const MIB = 1000 * 2 ** 20;
  const small = (ms: number) => dailyWave(ms) / 12;
  const dailyWave = dailyLoad(7);
  const service = (requests = {}, settings = {}, limits?: object) => [
    deployment({ replicas: 3, containers: [container("web", { cpu: "4", memory: "1Gi", ...requests }, limits)] }),
    hpa({ min: 3, max: 6, ...settings }),
  ];
  const using = (mib: number, oomKilled: boolean | null = false) => {
    const memoryBytes = new Float64Array(7 * 1440).fill(mib * 2 ** 20);
    const use = { name: "web", peakMemoryBytes: memoryBytes[0], memoryBytes, oomKilled: oomKilled ?? undefined };
    return { ...WEEK, history: { containers: [use] } };
  };
  const sized = (objects, options = {}, constraints = {}, load = small) =>
    optionOf(inputOf(objects, load, { ...WEEK, ...options }), "rightsized", { ...FREE, ...constraints })?.candidate;

  it("at most halves the floor and each request, and holds at twice the load", () => {
    const objects = service({}, { min: 7, max: 9 });
    const candidate = sized(objects, using(300))!;
    expect(candidate).toMatchObject({ min: 4, requests: { cpu: 2000, memory: 520 * MIB } });
    expect(
      hoursOverloaded(
        inputOf(objects, (ms) => 2 * small(ms), WEEK),
        candidate,
      ),
    ).toBe(0);
  });

  it("lowers neither on less than six and a half days", () => {
    expect([6.4, 6.5].map((days) => sized(service(), { days }) !== undefined)).toEqual([false, true]);
  });

  it("at most doubles a request", () => {
    const objects = service({ cpu: "150m" }, { min: 2, max: 200 });
    expect(sized(objects, {}, {}, dailyWave)).toMatchObject({ max: 100, requests: { cpu: 300 } });
  });

  it.each([
    ["keeps a maximum that takes three times the peak", { max: 20 }, 20],
    ["raises it no further than that", { max: 8 }, 12],
    ["raises it no further than today's capacity", { max: 5 }, 10],
  ])("with smaller pods, it %s", (_, { max }, advised) => {
    // The peak needs four pods of 250m.
    const objects = service({ cpu: "500m" }, { min: 4, max, metrics: [cpu(40)] });
    expect(sized(objects, {}, { minFloor: 4 }, () => 0.4)).toMatchObject({ max: advised, requests: { cpu: 250 } });
  });

  it("makes pods no smaller where max-cap would not let them carry as much", () => {
    const objects = service({ cpu: "500m" }, { min: 4, max: 5, metrics: [cpu(40)] });
    expect(sized(objects, {}, { minFloor: 4, maxCap: 6 }, () => 0.4)?.requests?.cpu ?? 500).toBeGreaterThanOrEqual(400);
  });

  it("keeps a floor that carries a weekly batch, though fewer pods would be overloaded for only a minute", () => {
    const objects = service({ cpu: "1" }, { min: 10, max: 60, behavior: { scaleUp: { policies: [ANY_JUMP] } } });
    const batch = (cores: number) => (ms: number) => (ms >= DAY && ms < DAY + 20 * MINUTE ? cores : 0.5);
    expect([9.5, 2].map((cores) => sized(objects, {}, {}, batch(cores))?.min)).toEqual([undefined, 5]);
  });

  it.each([
    ["goes down to the peak and 15%", using(500), 580],
    ["goes up to it", using(1200), 1400],
    ["stays after an OOM kill", using(300, true), undefined],
    ["stays where nothing records OOM kills", using(300, null), undefined],
    ["stays where it would change by under 20%", using(750), undefined],
    ["stays where the peak is not known", {}, undefined],
  ])("the memory request %s", (_, options, mib) => {
    expect(sized(service(), options)!.requests!.memory).toBe(mib && mib * MIB);
  });

  it("leaves room under a memory target", () => {
    const objects = service({}, { metrics: [cpu(70), memory(60)] });
    const input = inputOf(objects, small, using(300));
    input.history.loads[1] = input.history.loads[0].map(() => 3 * 280 * MIB);
    const { candidate, score } = optionOf(input, "rightsized", FREE)!;
    expect(candidate.requests!.memory! / MIB).toBeGreaterThan(280 / 0.6);
    expect(score.hoursAtMax).toBe(0);
  });

  it("takes the memory metric out where the request cannot rise", () => {
    const input = inputOf(service({ cpu: "500m" }, { min: 2, max: 12, metrics: [cpu(70), memory(70)] }), small, {
      initial: 12,
    });
    input.history.loads[1] = input.history.loads[0].map(() => 12 * 800 * MIB);
    const constraints = { ...FREE, requests: { memory: { least: 0, most: 1024 * MIB } } };
    expect(changesText(input, optionOf(input, "rightsized", constraints)!.candidate)).toEqual(["no memory metric"]);
  });

  it("keeps to the floor and the range that it is given", () => {
    const constraints = { leastMin: 3, requests: { cpu: { least: 3000, most: Infinity } } };
    expect(sized(service(), {}, constraints)).toMatchObject({ min: 3, requests: { cpu: 3000 } });
    expect(sized(service({}, { min: 2 }), {}, { minFloor: 1, requests: {} }, () => 0.3)).toMatchObject({ min: 1 });
  });

  it.each([
    ["between its bounds", service({ cpu: "500m" }, { min: 2, max: 60 }), dailyWave],
    ["under a target above 100%", service({}, { min: 2, metrics: [cpu(200)] }, { cpu: "12" }), small],
    ["whose floor carries a sudden daily peak", service({}, { min: 2 }), (ms) => (ms % DAY < 10 * MINUTE ? 3.5 : 0.3)],
  ])("leaves the pods of an HPA %s", (_, objects, load) => {
    expect(sized(objects, {}, {}, load)).toBeUndefined();
  });

  it("lowers the floor under a target above 100% only as far as the requests cover twice the load", () => {
    const { min } = sized(
      service({ cpu: "500m" }, { min: 6, max: 30, metrics: [cpu(250)] }, { cpu: "2" }),
      {},
      { requests: {} },
      () => 1,
    )!;
    expect(min).toBe(4);
  });

  it("says when Guaranteed QoS would end", () => {
    const endsIt = (limits?: object) =>
      optionOf(inputOf(service({}, {}, limits), small, WEEK), "rightsized", FREE)!.resize!.endsGuaranteedQos;
    expect([{ cpu: "4", memory: "1Gi" }, undefined].map(endsIt)).toEqual([true, false]);
  });
});
