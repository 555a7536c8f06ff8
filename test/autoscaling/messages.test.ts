import { expect, it } from "vitest";
import { classifyUnschedulable, isErrorOf } from "../../src/autoscaling/messages.ts";
import { utilization } from "../diagnosis/fixtures.ts";

it.each([
  ["failed to get cpu utilization: timeout", true],
  ["failed to get memory utilization: timeout", false],
  ["no pods returned by selector", true],
])("knows whether %j is about the cpu metric", (message, expected) => {
  expect(isErrorOf(utilization(70), { reason: "FailedGetResourceMetric", message })).toBe(expected);
});

it.each([
  ["2 Insufficient cpu", "capacity"],
  ["SchedulingGated", "gates"],
  ["pod has unbound immediate PersistentVolumeClaims", "volumes"],
  ["2 node(s) had untolerated taint", "placement"],
])("classifies the scheduler's %j as %s", (text, obstacle) => {
  expect(classifyUnschedulable(text).obstacle).toBe(obstacle);
});
