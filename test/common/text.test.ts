import fc from "fast-check";
import { expect, it } from "vitest";
import { parseDuration } from "../../src/common/duration.ts";
import { editDistance } from "../../src/common/nearest.ts";
import { formatMilli, parseMilli } from "../../src/common/quantity.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.PARSER_CASES ?? 500) };

/** The textbook's definition, which takes exponential time. */
function reference(a, b) {
  if (a === "" || b === "") return a.length + b.length;
  const swap = a[0] === b[1] && a[1] === b[0] ? 1 + reference(a.slice(2), b.slice(2)) : Infinity;
  return Math.min(
    swap,
    Number(a[0] !== b[0]) + reference(a.slice(1), b.slice(1)),
    1 + reference(a.slice(1), b),
    1 + reference(a, b.slice(1)),
  );
}

it("counts edits as the definition does, up to its bound", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b", "c"), maxLength: 5 });
  fc.assert(
    fc.property(word, word, (a, b) => editDistance(a, b) === Math.min(3, reference(a, b))),
    RUNS,
  );
});

it("reads a duration as the sum of its parts", () => {
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = fc.array(fc.tuple(fc.nat(999), fc.constantFrom(...Object.keys(units))), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(
      parts,
      (all) =>
        parseDuration(all.flat().join("")) === all.reduce((sum, [amount, unit]) => sum + amount * units[unit], 0),
    ),
    RUNS,
  );
});

it("prints any quantity as one that reads back nearly the same", () => {
  expect(formatMilli(parseMilli("1e400"), "memory")).toBe("1e400");
  fc.assert(
    fc.property(fc.nat(99_999), fc.nat(500), fc.constantFrom("cpu", "memory"), (digits, exponent, resource) => {
      const milli = parseMilli(`${digits}e${exponent}`);
      const error = parseMilli(formatMilli(milli, resource)) - milli;
      return (error < 0n ? -error : error) * 10n <= milli || milli > 2n ** 63n * 1000n;
    }),
    RUNS,
  );
});
