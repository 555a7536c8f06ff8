import { expect, it } from "vitest";
import { reasonsOf, statusOf, valueMetric } from "../fixtures.ts";

const beside = (rewrites, options = {}) =>
  reasonsOf(
    statusOf({
      ...options,
      companions: [{ kind: "VerticalPodAutoscaler", name: "web", rewrites: new Map(Object.entries(rewrites)) }],
    }),
  );

it.each([{ "*": ["cpu", "memory"] }, { "*": [], web: ["cpu"] }])("finds a VPA that rewrites %j", (rewrites) => {
  expect(beside(rewrites)).toEqual(["VerticalConflict:info"]);
});

it.each([{}, { "*": ["memory"] }, { "*": ["cpu"], web: [] }])("passes over one that rewrites %j", (rewrites) => {
  expect(beside(rewrites)).toEqual([]);
});

it("passes over a target that needs no request", () => {
  const metrics = [valueMetric("Resource", "cpu", "AverageValue", "70m")];
  expect(beside({ "*": ["cpu"] }, { metrics })).not.toContain("VerticalConflict:info");
});
