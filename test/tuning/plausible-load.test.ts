import { expect, it } from "vitest";
import { implausibleLoad } from "../../src/tuning/model/plausible-load.ts";

const warningFor = (name: string, perPod: number | undefined, load: number[], min = 2) =>
  implausibleLoad({ min, max: 10 }, [{ name, perPod, load: Float64Array.from(load) }]);

it("warns of millicores that were read as cores", () => {
  expect(warningFor("cpu", 350, [900_000, NaN, 2_800_000])).toBe(
    'The load of "cpu" is probably in another unit: its peak of 2800 cores is 800 times the 3.5 cores that 10 pods carry at the target.',
  );
});

it("warns of MiB that were read as bytes, even where the HPA may go to zero", () => {
  expect(warningFor("memory", 1000 * 2 ** 29, [800_000], 0)).toBe(
    'The load of "memory" is probably in another unit: its peak of 800 bytes is 1/670000 of the 512Mi that 1 pod carries at the target.',
  );
});

it.each<[string, number | undefined, number[]]>([
  ["a load that fits", 350, [900, 2800]],
  ["an HPA that is capped far too low", 350, [70_000]],
  ["an idle workload", 350, [1, 2]],
  ["no load at all", 350, [0, 0]],
  ["a load that is not known", 350, [NaN]],
  ["a metric with no amount for a pod", undefined, [1e12]],
])("says nothing of %s", (_, perPod, load) => {
  expect(warningFor("cpu", perPod, load)).toBeUndefined();
});
