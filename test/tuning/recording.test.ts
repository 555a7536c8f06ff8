import { expect, it } from "vitest";
import { lagOf, totalsOf } from "../../src/history/totals.ts";
import { followsPods, hoursAtCpuLimit } from "../../src/tuning/model/recording.ts";

const LENGTH = 2000;
const ready = new Int32Array(LENGTH).map((_, sync) => 20 - 4 * (Math.floor(sync / 50) % 4));
const base = { stretches: [{ from: 0, to: LENGTH }], settings: { syncPeriodMs: 3_600_000 }, sampleWindowMs: 0 };
const loadOf = (total) => ({ load: new Float64Array(LENGTH).map((_, sync) => total(sync)) });

it("tells a total that goes with the pods from one that falls by itself", () => {
  expect(
    followsPods(
      base,
      loadOf((sync) => 300 * ready[sync] + 500),
      { ready },
    ),
  ).toBe(true);
  expect(
    followsPods(
      base,
      loadOf((sync) => 9000 * 0.98 ** (sync % 200)),
      { ready },
    ),
  ).toBe(false);
});

it("does not take bursts that end just as a few pods go for a total that goes with them", () => {
  const bursts = loadOf((sync) => (sync % 50 >= 35 ? 9000 : 3000));
  expect(followsPods(base, bursts, { ready })).toBe(false);
});

it("counts the time at the CPU limit", () => {
  const metrics = [{ ...loadOf(() => 4000), cpu: { limit: 500 } }];
  expect(hoursAtCpuLimit({ ...base, metrics }, { ready })).toBe(LENGTH / 4);
});

it("makes no spike of a reading that is older than the count of pods", () => {
  const [means, pods] = [Float64Array.of(3, 3, 2, 2, 2, 6, 6, 7), Float64Array.of(4, 6, 6, 6, 2, 2, 2, 2)];
  for (const asked of [undefined, Float64Array.of(4, 6, 6, 6, 6, 2, 2, 2)]) {
    expect([...totalsOf(means, pods, asked, 1)].slice(0, 6)).toEqual([12, 12, 12, 12, 12, 12]);
  }
});

it("keeps the top of a peak at which a pod came, and a total of nothing", () => {
  const pods = Float64Array.of(7, 8, 8);
  expect([...totalsOf(Float64Array.of(88, 78, 74), pods, undefined, 2)]).toEqual([616, 624, 592]);
  expect([...totalsOf(Float64Array.of(0, 0, 0), pods, undefined, 2)]).toEqual([0, 0, 0]);
});

it.each([
  { sync: 3, window: 0, scrape: 1, step: 3, lag: 1 },
  { sync: 15, window: 15, scrape: 15, step: 15, lag: 3 },
  { sync: 15, window: 15, scrape: 30, step: 15, lag: 4 },
  { sync: 15, window: 15, scrape: 60, step: 15, lag: 4 },
  { sync: 15, window: 15, scrape: 30, step: 120, lag: 1 },
])("looks $lag steps of $step s back for a reading's pods, with scrapes $scrape s apart", (seconds) => {
  const { sync, window, scrape, step, lag } = seconds;
  const times = { syncPeriodMs: 1000 * sync, sampleWindowMs: 1000 * window, scrapeMs: 1000 * scrape };
  expect(lagOf({ ...times, stepMs: 1000 * step })).toBe(lag);
});
