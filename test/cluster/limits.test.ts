import { expect, it } from "vitest";
import { excessOf } from "../../src/cluster/limits.ts";
import { Pool } from "../../src/cluster/project/pool.ts";
import { anHpa, QUEUE, WEB } from "../diagnosis/fixtures.ts";

const spec = (containers) => ({ containers: Array.from({ length: containers }, () => WEB) });
const excess = (metrics, pods, containers, terms = 1) =>
  excessOf(anHpa({ metrics: Array(metrics).fill(QUEUE) }), Array(terms).fill({}), () =>
    Array(pods).fill(spec(containers)),
  );

it.each([
  [[65, 1, 1], "64 metrics"],
  [[1, 1, 65], "64 containers"],
  [[1, 1, 1, 65], "64 terms"],
  [[50, 50, 50], "100,000 metrics × containers"],
])("takes %j metrics, pods and containers as past %s", (sizes, limit) => {
  expect(excess(...sizes)).toContain(limit);
});

it("takes a very large workload as within the limits", () => {
  expect(excess(5, 5000, 4)).toBeUndefined();
});

it("keeps no freak in a pool", () => {
  const pool = new Pool();
  const isShared = (key) => pool.share(key, () => ({})) === pool.share(key, () => ({}));
  expect([isShared("x".repeat(1000)), isShared("x".repeat(100_000))]).toEqual([true, false]);
});
