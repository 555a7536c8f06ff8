import { expect, it } from "vitest";
import { reportOf } from "../../src/autoscaling/report.ts";
import { NEVER_SYNCED, QUEUE, anHpa, blind, condition, rescaled, utilization } from "../diagnosis/fixtures.ts";

const inactive = (reason) => ({
  readings: [],
  ableToScale: condition("True", "SucceededGetScale"),
  scalingActive: condition("False", reason),
});

it.each([
  ["never-synced", NEVER_SYNCED, []],
  ["target-unreadable", { ableToScale: condition("False", "FailedGetScale") }, ["ableToScale"]],
  ["disabled-at-zero", inactive("ScalingDisabled"), ["ableToScale", "scalingActive"]],
  ["bounds-enforced", { ...rescaled(1, 2), readings: [] }, ["ableToScale"]],
  ["selector-refused", inactive("AmbiguousSelector"), ["ableToScale", "scalingActive"]],
  ["metrics-failed", blind("timeout"), ["ableToScale", "scalingActive"]],
  ["decided", {}, ["ableToScale", "scalingActive", "scalingLimited"]],
])("after %s, keeps only the conditions that the sync reached", (outcome, status, trusted) => {
  const report = reportOf(anHpa({ status }));
  expect(report.outcome).toBe(outcome);
  expect(["ableToScale", "scalingActive", "scalingLimited"].filter((key) => report[key])).toEqual(trusted);
});

it("drops the old reading of a target that has gone", () => {
  expect(reportOf(anHpa({ status: { ableToScale: condition("False", "FailedGetScale") } })).readings).toEqual([
    undefined,
  ]);
});

it("drops readings that a spec edit has put out of step", () => {
  expect(reportOf(anHpa({ metrics: [QUEUE, utilization(70)], status: anHpa().status })).readings).toEqual([
    undefined,
    undefined,
  ]);
});

it.each([
  ["the number of metrics", [utilization(70), QUEUE]],
  ["the metric's type", [{ ...utilization(70), type: "Pods" }]],
])("drops a reading in the right place after %s has changed", (_, metrics) => {
  expect(reportOf(anHpa({ metrics, status: anHpa().status })).readings[0]).toBeUndefined();
});

it("drops the reading of another container", () => {
  const { status } = anHpa({ metrics: [utilization(70, "cpu", "web")] });
  expect(reportOf(anHpa({ metrics: [utilization(70, "cpu", "app")], status })).readings).toEqual([undefined]);
});

it("takes every metric for failed where a failed sync left no readings", () => {
  expect(reportOf(anHpa({ status: blind("timeout", { readings: [] }) })).readings).toEqual(["failed"]);
});

it.each([
  ["selector-refused", inactive("InvalidSelector")],
  ["bounds-enforced", { scalingActive: undefined }],
  ["bounds-enforced", { readings: [], ableToScale: condition("False", "FailedUpdateScale") }],
])("knows %s (case %#)", (outcome, status) => {
  expect(reportOf(anHpa({ status })).outcome).toBe(outcome);
});
