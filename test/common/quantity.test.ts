import { expect, it } from "vitest";
import fc from "fast-check";
import { formatMilli, parseMilli } from "../../src/common/quantity.ts";

it.each([
  ["100m", 100n],
  ["0", 0n],
  ["0.1", 100n],
  [0.5, 500n],
  [1e21, 10n ** 24n],
  [" 2 ", 2000n],
  [".5", 500n],
  ["5.", 5000n],
  ["+1", 1000n],
  ["1.G", 10n ** 12n],
  ["1n", 1n],
  ["1000001n", 2n],
  ["1500u", 2n],
  ["-1n", -1n],
  ["1k", 10n ** 6n],
  ["1E", 10n ** 21n],
  ["1E3", 10n ** 6n],
  ["1e-3", 1n],
  ["1Ki", 1_024_000n],
  ["1.5Gi", 1536n * 1024n ** 2n * 1000n],
  ["100Ei", (2n ** 63n - 1n) * 1000n],
  ["9007199254740993m", 9007199254740993n],
  ["1e-999999999", 1n],
])("reads %j as %s milli-units", (quantity, milli) => {
  expect(parseMilli(quantity)).toBe(milli);
});

it.each(["", ".", "m", "1K", "1ki", "1mi", "1MB", "1 m", "1e1.5", "0x10", "1,5"])("rejects %j", (text) => {
  expect(parseMilli(text)).toBeUndefined();
});

it("prints what it can read back", () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }), (milli) => parseMilli(formatMilli(milli)) === milli),
    { seed: 1 },
  );
});

it.each([
  ["512", "512"],
  ["100Mi", "100Mi"],
  ["1536Mi", "1.5Gi"],
  ["821922264615m", "783.8Mi"],
  ["0", "0"],
])("prints memory of %s as %s", (quantity, text) => {
  expect(formatMilli(parseMilli(quantity), "memory")).toBe(text);
});
