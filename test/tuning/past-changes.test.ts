// Histories in which the settings were changed. The closed loop stands in for the controller that was recorded.
import { describe, expect, it } from "vitest";
import { container, cpu, deployment, hpa } from "../../e2e/harness/manifests.ts";
import { replay } from "../../src/simulation/replay.ts";
import { replayOf } from "../../src/tuning/model/input.ts";
import { recordedOf } from "../../src/tuning/model/recording.ts";
import { pastChangesOf } from "../../src/tuning/past/changes.ts";
import { inputOf } from "./inputs.ts";
import { dailyLoad, DAY, MINUTE } from "./loads.ts";

const [DAYS, SYNC, HOUR] = [10, 30_000, 60 * MINUTE];
const load = dailyLoad(DAYS, 3, 0.3);

type Settings = { day?: number; target?: number; min?: number; max?: number; request?: number; behavior?: object };

function inputWith({ target = 55, min = 2, max = 80, request = 500, behavior }: Settings, options = {}) {
  const containers = [container("web", { cpu: `${request}m`, memory: "1Gi" })];
  const objects = [deployment({ replicas: 12, containers }), hpa({ min, max, metrics: [cpu(target)], behavior })];
  return inputOf(objects, load, { days: DAYS, syncMs: SYNC, ceilings: [100], ...options });
}

/** Each of the settings is in force from its day on. As in Prometheus, all but `behavior` is on record. */
function review(all: Settings[], { writtenAt, today = all.at(-1)!, ...more }: any = {}) {
  const [replicas, ready] = [0, 1].map(() => new Float64Array((DAYS * DAY) / SYNC));
  const periods = all.map((settings) => {
    const { day = 0, target = 55, min = 2, max = 80, request = 500 } = settings;
    const from = Math.round((day * DAY) / SYNC);
    const stretches = [{ from, to: replicas.length, replicas: replicas[from - 1] ?? 12 }];
    const run = replay({ ...replayOf(inputWith(settings)), stretches });
    replicas.set(run.replicas.subarray(from), from);
    ready.set(run.ready.subarray(from), from);
    return { from, min, max, targets: [target], requests: [request] };
  });
  const recordOf = ({ from: _from, ...rest }: any) => JSON.stringify(rest);
  const onRecord = periods.filter((one, index) => index === 0 || recordOf(one) !== recordOf(periods[index - 1]));
  const plain = inputWith(today, { history: { recording: { replicas, ready }, periods: onRecord, ...more } });
  const input = { ...plain, hpa: { ...plain.hpa, behaviorWrittenAt: writtenAt } };
  const base = replayOf(input);
  const recorded = recordedOf(input, base)!;
  const found = pastChangesOf(input, base, recorded);
  const verdicts = found.pastChanges.map(({ changes, verdict }) => `${changes.join(", ")}: ${verdict}`);
  return { ...found, verdicts, error: recorded.fit.meanError };
}

describe("a change", () => {
  it("that saves and overloads nothing has helped, by what the earlier settings would have cost", () => {
    const { pastChanges, verdicts, revert, lastChangeAt } = review([{ target: 30 }, { day: 5, target: 45 }]);
    expect(verdicts).toEqual(["cpu target 30% → 45%: Helped"]);
    const alone = (target: number) => review([{ target: 20 }, { day: 5, target }]).pastChanges[0]!.saving.cores!;
    expect(pastChanges[0]!.saving.cores).toBeCloseTo(alone(45) - alone(30), 1);
    expect(pastChanges[0]!.saving.cores).toBeGreaterThan(5);
    expect([revert, lastChangeAt, pastChanges[0]!.hours]).toEqual([undefined, 5 * DAY, 120]);
  });

  it.each([5, 9])("that puts it at risk on day %d has hurt, and the earlier settings are the way back", (day) => {
    const { pastChanges, verdicts, revert } = review([{}, { day, target: 98 }]);
    expect(verdicts).toEqual(["cpu target 55% → 98%: Hurt"]);
    expect(pastChanges[0]!.hoursAboveCeiling).toBeGreaterThan(pastChanges[0]!.earlierHoursAboveCeiling + 1);
    expect(revert).toMatchObject({ targets: [55], min: 2, max: 80 });
  });

  it("is not blamed for an overload that the earlier settings would have had too", () => {
    const { verdicts, revert } = review([{ max: 12 }, { day: 5, max: 12, min: 3 }]);
    expect([verdicts, revert]).toEqual([["minReplicas 2 → 3: NoEffect"], undefined]);
  });

  it.each([
    [{ day: 8, target: 45 }, "cpu target 55% → 45%: TooEarly"],
    [{ day: 5, min: 30 }, "minReplicas 2 → 30: NoEffect"],
  ])("to %j is not reverted", (settings, verdict) => {
    expect(review([{}, settings])).toMatchObject({ verdicts: [verdict], revert: undefined });
  });

  it("that ends a risk has helped, and the one that it undid is not reverted again", () => {
    expect(review([{}, { day: 2, max: 12 }, { day: 5 }])).toMatchObject({
      verdicts: ["maxReplicas 80 → 12: Hurt", "maxReplicas 12 → 80: Helped"],
      revert: undefined,
    });
  });

  it.each([
    ["began after it", [6, 7], { day: 5, target: 70 }, "Hurt"],
    ["came before it too", [1, 6, 7], { day: 5, target: 70 }, "Helped"],
    ["began although it added pods", [6, 7], { day: 5, min: 30 }, "NoEffect"],
  ])("is judged by OOM kills that %s", (_, days, settings, verdict) => {
    const containers = [{ name: "web", oomKillTimes: days.map((day) => day * DAY) }];
    expect(review([{}, settings], { containers }).pastChanges[0]!.verdict).toBe(verdict);
  });

  it("is not reverted where today's settings are already others", () => {
    expect(review([{}, { day: 5, max: 12 }], { today: { max: 40 } }).revert).toBeUndefined();
  });

  it("of the request is one with the HPA's that came minutes before, and is reverted with it", () => {
    const { verdicts, revert } = review([{}, { day: 5, max: 30 }, { day: 5.01, max: 30, request: 200 }]);
    expect(verdicts).toEqual(["cpu request 500m → 200m, maxReplicas 80 → 30: Hurt"]);
    expect(revert).toMatchObject({ max: 80, requests: { cpu: 500 } });
  });

  it("that was undone within the hour is none", () => {
    expect(review([{}, { day: 5, min: 9 }, { day: 5.02 }])).toMatchObject({ verdicts: [], lastChangeAt: undefined });
  });
});

describe("a change of behavior", () => {
  const slow = { scaleDown: { stabilizationWindowSeconds: 3600 } };
  const quick = { scaleDown: { stabilizationWindowSeconds: 60 } };

  it("is dated from the fit, which it then does not spoil", () => {
    const { verdicts, lastChangeAt, error } = review([{}, { day: 6, behavior: slow }]);
    expect(verdicts).toEqual([expect.stringMatching(/^scaleDown window 3600s: /)]);
    expect(Math.abs(lastChangeAt! - 6 * DAY)).toBeLessThanOrEqual(HOUR);
    expect(error).toBeLessThan(0.01);
  });

  it.each([6.31, 9.995])("on day %d is dated from the managedFields", (day) => {
    const writtenAt = Math.round((day * DAY) / SYNC) * SYNC;
    const { lastChangeAt, error } = review([{}, { day, behavior: slow }], { writtenAt });
    expect(lastChangeAt).toBe(writtenAt);
    expect(error).toBeLessThan(0.005);
  });

  it("is not dated by a later edit of something else", () => {
    const { lastChangeAt } = review([{}, { day: 3, behavior: slow }], { writtenAt: 9 * DAY });
    expect(Math.abs(lastChangeAt! - 3 * DAY)).toBeLessThanOrEqual(HOUR);
  });

  it("is found twice in one history, once with another change", () => {
    const { verdicts, error } = review([{}, { day: 3, behavior: slow }, { day: 6, target: 50, behavior: quick }]);
    expect(verdicts).toEqual([
      expect.stringMatching(/^scaleDown window 3600s: /),
      expect.stringMatching(/^cpu target 55% → 50%, scaleDown window 60s: /),
    ]);
    expect(error).toBeLessThan(0.01);
  });

  it("is not made up for an edit of something else", () => {
    expect(review([{ behavior: slow }], { writtenAt: 9 * DAY }).verdicts).toEqual([]);
  });

  it("does not excuse a controller that has another window than we were told", () => {
    const { verdicts, error } = review([{ behavior: slow }], { today: {} });
    expect(verdicts).toEqual([]);
    expect(error).toBeGreaterThan(0.1);
  });
});

it("leaves the time before the HPA's own series out of the fit", () => {
  const { error, verdicts } = review([{ min: 60 }, { day: 5 }], { hpaFrom: (5 * DAY) / SYNC });
  expect([error, verdicts]).toEqual([0, []]);
});
