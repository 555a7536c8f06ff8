import { expect, it } from "vitest";
import { mayHoldBack } from "../../src/capacity/demand.ts";
import { demandOf } from "../../src/commands/headroom/demand.ts";
import { diagnose } from "../../src/diagnosis/diagnose.ts";
import { factsOf } from "../../src/diagnosis/facts/facts.ts";
import { aPod, aSnapshot, container, WEB } from "../diagnosis/fixtures.ts";

it("doubts a reading while a resize of its own resource is not granted, and not for one of another", () => {
  const doubtWith = (requests) => {
    const resize = { state: "Infeasible", message: "", inForce: { containers: [WEB] } };
    const resized = aPod("web-0", { containers: [container("web", requests)], resize });
    const snapshot = aSnapshot({ selected: [resized, aPod("web-1")] });
    return demandOf(factsOf(snapshot), diagnose(snapshot), { factor: 3 }).doubt;
  };
  expect(doubtWith({ cpu: "500", memory: "100Mi" })).toContain("resize is still pending");
  expect(doubtWith({ cpu: "100m", memory: "500Gi" })).toBeUndefined();
});

it.each([
  ["before the metric asks for more", 20, true],
  ["only after the metric has asked for more", 30, false],
])("doubts a sidecar that would meet its limit %s: %d, %s", (_, limitOfTwo, expected) => {
  const tolerance = { up: 0.1, down: 0.1, asRange: true };
  const demand = { loads: [{ target: 60, request: 110, total: 129 }], asked: 2, tolerance };
  expect(mayHoldBack(demand, { name: "proxy", total: 19, limit: limitOfTwo / 2 }, 3, 6)).toBe(expected);
});
