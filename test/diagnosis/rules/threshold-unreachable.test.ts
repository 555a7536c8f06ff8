import { expect, it } from "vitest";
import { container, headline, MINUTE, NOW, reasonsOf, SECOND, statusOf, utilization, watch } from "../fixtures.ts";

const limitedTo = (limit, percent, level) => ({
  containers: [container("web", { cpu: "100m" }, { limits: limit ? { cpu: limit } : {} })],
  metrics: [utilization(percent)],
  levels: [level],
});

it("warns while pods run at a limit below the threshold", () => {
  expect(headline(statusOf(limitedTo("100m", 95, 100)))).toBe("Degraded/ThresholdUnreachable");
});

it("is only information while they run under it", () => {
  expect(reasonsOf(statusOf(limitedTo("100m", 95, 40)))).toEqual(["ThresholdUnreachable:info"]);
});

it("starts the grace when they reach the limit, not when it became information", () => {
  const at = (minutes, level) => ({ ...limitedTo("100m", 95, level), now: NOW + minutes * MINUTE });
  expect(watch(at(0, 40), at(10, 100), at(12, 100)).status.state).toBe("Healthy");
  expect(watch(at(0, 40), at(10, 100), at(13, 100)).status.state).toBe("Degraded");
});

it.each([
  ["a limit above the threshold", limitedTo("100m", 70, 70)],
  ["a high target with no limit", limitedTo(undefined, 500, 201)],
])("stays quiet about %s", (_, options) => {
  expect(reasonsOf(statusOf(options))).toEqual([]);
});

it("believes a reading above the threshold over the limit in the spec", () => {
  expect(reasonsOf(statusOf(limitedTo("100m", 95, 150)))).toEqual([]);
});

it("stays a warning through a short dip", () => {
  const at = (seconds, level) => ({ ...limitedTo("100m", 95, level), now: NOW + seconds * SECOND });
  expect(watch(at(0, 100), at(180, 100), at(190, 40)).status.state).toBe("Degraded");
});
