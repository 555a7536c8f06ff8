import { expect, it } from "vitest";
import { blind, NOW, QUEUE, statusOf, storedHistory, utilization } from "./fixtures.ts";

it.each([
  ["AbleToScale", "True/ReadyForNewScale", {}],
  ["ScalingLimited", "False/DesiredWithinRange", {}],
  ["ScalingLimited", "Unknown/NotReported", { status: { scalingLimited: undefined } }],
  ["MetricsAvailable", "True/MetricsReported", {}],
  ["MetricsAvailable", "False/MetricFetchFailed", { metrics: [utilization(70), QUEUE], levels: [70] }],
  ["MetricsAvailable", "False/MetricFetchFailed", { status: blind("timeout", { since: NOW }) }],
  ["MetricsAvailable", "Unknown/NotReported", { status: { readings: [] } }],
  ["MetricsAvailable", "Unknown/NotReported", { hpa: { min: 5 } }],
  ["Flapping", "Unknown/NoHistory", {}],
  [
    "Flapping",
    "True/Flapping",
    storedHistory(
      2,
      [4, 2, 4, 2, 4].map((to, step) => [600 - 60 * step, to]),
    ),
  ],
])("gives %s as %s (case %#)", (type, expected, options) => {
  const { status, reason } = statusOf(options).conditions.find((each) => each.type === type);
  expect(`${status}/${reason}`).toBe(expected);
});
