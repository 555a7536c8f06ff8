import { expect, it } from "vitest";
import { classifyMetricError, classifyUnschedulable, isErrorOf } from "../../src/autoscaling/messages.ts";
import { utilization } from "../diagnosis/fixtures.ts";

it.each([
  ["failed to get cpu utilization: timeout", true],
  ["failed to get memory utilization: timeout", false],
  ["no pods returned by selector", true],
])("knows whether %j is about the cpu metric", (message, expected) => {
  expect(isErrorOf(utilization(70), { reason: "FailedGetResourceMetric", message })).toBe(expected);
});

it.each([
  "unable to get metric hits: Service on shop web/unable to fetch metrics from custom metrics API: timeout",
  "unable to get metric hits on Service shop/web: unable to fetch metrics from custom metrics API: timeout",
])("finds the name of an Object metric in %j", (message) => {
  const isAbout = (name) => isErrorOf({ type: "Object", name }, { reason: "FailedGetObjectMetric", message });
  expect(["hits", "errors"].map(isAbout)).toEqual([true, false]);
});

it("knows a missing resource metrics API from a controller that looks it up in discovery", () => {
  expect(classifyMetricError("no resource metrics API (metrics.k8s.io) registered")).toBe("api-missing");
});

it.each([
  ["2 Insufficient cpu", "capacity"],
  ["SchedulingGated", "gates"],
  ["pod has unbound immediate PersistentVolumeClaims", "volumes"],
  ["2 node(s) had untolerated taint", "placement"],
])("classifies the scheduler's %j as %s", (text, obstacle) => {
  expect(classifyUnschedulable(text).obstacle).toBe(obstacle);
});
