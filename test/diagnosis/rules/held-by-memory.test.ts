import { expect, it } from "vitest";
import { CAPPED, fixOf, LONG_AGO, MINUTE, NOW, pods, reasonsOf, statusOf, utilization } from "../fixtures.ts";
import { crashingPod } from "../kubelet-fixtures.ts";

const metrics = [utilization(70), utilization(70, "memory")];

it.each([
  ["within tolerance", 8, 68],
  ["by rounding", 6, 60],
])("sees memory hold the count %s", (_, asked, memory) => {
  expect(statusOf({ asked, metrics, levels: [3, memory] })).toMatchObject({
    state: "Degraded",
    message: `memory holds ${asked} replicas; "cpu" alone would need 2`,
  });
});

it("outranks the cap that memory runs into, whose fix is then not a higher maximum", () => {
  const status = statusOf({ asked: 10, metrics, levels: [3, 80], status: CAPPED });
  expect(reasonsOf(status)).toEqual(["HeldByMemory:warning", "CappedAtMax:warning"]);
  expect(fixOf(status, "CappedAtMax")).toContain("will not help");
});

it.each([
  ["at the minimum", { levels: [3, 68] }],
  ["while cpu is busy too", { asked: 8, levels: [60, 68] }],
  ["while memory lets it shrink", { asked: 8, levels: [3, 30] }],
  ["with memory as the only metric", { asked: 8, metrics: [metrics[1]], levels: [68] }],
])("stays quiet %s", (_, options) => {
  expect(reasonsOf(statusOf({ metrics, ...options }))).toEqual([]);
});

it("does not say to remove the metric while pods run out of memory", () => {
  const selected = [...pods(7), crashingPod("killed", NOW, { born: LONG_AGO, runMs: 50 * MINUTE })];
  expect(fixOf(statusOf({ asked: 8, selected, metrics, levels: [3, 68] }))).toContain("Keep the metric");
});
